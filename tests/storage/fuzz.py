"""Fuzzes our readers with files whose checksums are right, and whose contents are not.

python -m tests.storage.fuzz CASES [pack|backup|recording]... [--first SEED]
"""

import argparse
import io
import json
import logging
import math
import random
import sys
import tempfile
import warnings
from collections import Counter
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from tests.storage import forgeries
from tests.storage.apart import capped, prepare_to_fork
from tests.storage.forgeries import GONE, at, network, npy, npy_claiming, with_value
from tests.tools.media import png_claiming

NUMBERS = [0, 1, -1, 2, 7, 300, 2**31, 2**63, 10**400, 0.5, -1e9, 1e-300, 1e15, 1e300]
TEXTS = ["", "x", "..", "a/b", "\0\n", "\ud800", "00", "x" * 5000, "0001-01-01", "9999-12-31"]
WORDS = ["watch", "gradient", "onnx", "frame", "people", "person", "crop", "setup", "removed"]
OTHERS = [None, True, math.nan, math.inf, [], [[]], [0], ["x"], {}, {"x": 1}, GONE]
DTYPES = ["i1", "u1", "i4", ">i4", "i8", "f2", "f4", ">f4", "f8", "c8", "?", "S4", "M8[s]"]
HEADERS = [
    *(f"{{'descr':'<f4','fortran_order':False,'shape':({n},{n})}}" for n in (-1, 2**31, 2**70)),
    "{'descr':'V0','fortran_order':False,'shape':(9999999,9999999)}",
    "{'descr':'|O','fortran_order':False,'shape':(1,)}",
    "{'descr':(),'fortran_order':False,'shape':(1,)}",
    *("{'descr':", "(" * 5000, "{[]:1}", "-" * 9000 + "1"),
]


def places(parts, path=()):
    inside = {dict: dict.keys, list: lambda items: range(len(items))}.get(type(parts))
    for key in inside(parts) if inside else ():
        yield (*path, key)
        yield from places(parts[key], (*path, key))


def odd_array(array, chance):
    poked = array.copy()
    odd = [0, -1, 3, 17, 127] if array.dtype == np.int8 else [0, -1, 3, 17, 2**30]
    poked.flat[chance.randrange(array.size)] = chance.choice(odd)
    fill = chance.choice([0, 1e-30, 1, 1e4, 1e20, 3e38, math.nan]) if array.dtype.kind == "f" else 0
    choices = [array[:0], array[:1], array[..., :-1], array[None], array.ravel(), array.flat[0]]
    choices += [poked, np.asfortranarray(array), np.full_like(array, fill), npy(array)[:-1]]
    choices += [array * np.array(fill, array.dtype), array.astype(chance.choice(DTYPES))]
    return chance.choice([*choices, npy_claiming(chance.choice(HEADERS)), GONE])


def odd_bytes(data, chance):
    before = data[: max(data.find(b"\x89PNG"), 0)]
    shape = chance.choice([(1, 1), (2, 2), (160, 160, 4), (160, 160), (3, 9000), (240, 320, 3)])
    picture = cv2.imencode(".png", np.zeros(shape, chance.choice(["u1", "u2"])))[1].tobytes()
    points = np.full(14, chance.choice([0, math.nan, math.inf, 1e30]), "<f4")
    points *= np.arange(1, 15) ** chance.randrange(2)
    choices = [b"", data[: len(data) // 2], b"[" * 100_000, before + picture]
    choices += [before + png_claiming(*[chance.choice([10_000, 30_000])] * 2)]
    return chance.choice([*choices, data[:4] + points.tobytes() + data[60:], GONE])


def odd_network(chance):
    pick = chance.choice
    layers = [[pick([16, 32, 1 << 14]), pick([4, 8, 64]), pick([1, 2, 8, 2**30]), pick([0, 1]), 0]]
    for _ in range(pick([0, 1, 3]) if layers[0][0] < 100 else 0):
        layers += [[16, pick([1, 3, 3]), pick([1, 1, 2]), pick([0, 1, 1]), pick([0, 0, 1])]]
    layers += [[16, 1, 1, pick([0, 1]), 0]] * pick([0, 0, 0, 3000]) * (layers[0][0] < 100)
    layers[0][1] = 4 if layers[0][0] > 100 else layers[0][1]
    return network(pick(["scanner", "locator", "features"]), layers, pick([0, 0.01, 9, 1e37]))


def forged(parts, chance):
    """Other parts, and how they differ."""
    if isinstance(parts, dict) and chance.random() < 0.2:
        arrays = odd_network(chance)
        name, layers = next(iter(arrays.items()))
        changed = with_value(parts, ["arrays"], parts["arrays"] | arrays)
        return changed, f"{name} {len(layers)} {layers[:4].tolist()}"
    paths = [path for path in places(parts) if len(path) > 1 or isinstance(parts, list)]
    if chance.random() < 0.3:  # There are few of these among all the numbers.
        paths = [path for path in paths if isinstance(at(parts, path), bytes | np.ndarray)]
    shapes = {tuple(key for key in path if isinstance(key, str)): [] for path in paths}
    for path in paths:  # A long list counts no more than a short one.
        shapes[tuple(key for key in path if isinstance(key, str))].append(path)
    old = at(parts, path := chance.choice(chance.choice(list(shapes.values()))))
    if isinstance(old, np.ndarray):
        new = odd_array(old, chance)
    elif isinstance(old, bytes):
        new = odd_bytes(old, chance)
    else:
        alike = TEXTS + WORDS if isinstance(old, str) else NUMBERS
        alike = [old * 2, old[1:], old[::-1]] if isinstance(old, list) else alike
        new = chance.choice(chance.choice([alike, alike, NUMBERS + TEXTS, OTHERS]))
    return with_value(parts, path, new), f"{path} {new!r:.60}"


def fuzz(kind, seeds):
    outcomes = Counter()
    with tempfile.TemporaryDirectory() as work:
        forger = getattr(forgeries, f"{kind.title()}Forger")(Path(work))
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            forger.use(forger.parts, Path(work))  # which warms this process
        option = {"backup": "on_its_own_box", "recording": "show"}.get(kind)
        for seed in seeds:
            parts, change = forged(forger.parts, random.Random(seed))
            options = {option: seed % 3 == 0} if option else {}
            if kind == "recording" and seed % 2 and parts[:1] == forger.parts[:1]:
                parts = with_value(parts, [0, 1, "mode"], "watch")
            with tempfile.TemporaryDirectory() as folder:
                outcome = capped(partial(forger.use, parts, Path(folder), **options))
            outcomes[outcome.partition(":")[0]] += 1
            if outcome.startswith("fault"):
                print(kind, seed, " ".join(change.split()), "->", outcome, flush=True)
    return outcomes


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=int)
    parser.add_argument("kinds", nargs="*", default=["pack", "backup", "recording"])
    parser.add_argument("--first", type=int, default=0)
    args = parser.parse_args()
    prepare_to_fork()
    logging.disable()
    warnings.simplefilter("ignore")
    found = {kind: fuzz(kind, range(args.first, args.first + args.cases)) for kind in args.kinds}
    print(json.dumps(found))
    return any("fault" in outcomes for outcomes in found.values())


if __name__ == "__main__":
    sys.exit(main())
