"""How commands and the API grow with their input. It needs no data, and takes a few minutes.

python -m benchmarks.scale [PART...]
"""

import benchmarks.one_core  # noqa: F401

# isort: split
import argparse
import itertools
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from edge.gallery.gallery import Gallery
from edge.model import Model
from edge.packs.pack import Pack
from edge.synthetic.clips import arriving, posing
from edge.synthetic.people import DISTINCT
from edge.synthetic.scene import Figure, render
from facespan import Recognizer
from facespan.bench.crowd import add_crowd
from facespan.bench.jobs import FPS, played
from facespan.bench.timing import cpu_ms, heading, line
from firmware_host.audit.records import Kind, Record
from firmware_host.audit.store import Store

ADA, BEN = DISTINCT[:2]
GALLERIES = 1, 100, 1000, 10_000
FRAME_SIZES = (320, 240), (640, 480), (1280, 720), (1920, 1080)
# A child's peak memory starts at its parent's, so a small process starts and measures the command.
_MEASURER = """
import resource, subprocess, sys
status = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
sys.exit(status)
"""


class Cost(NamedTuple):
    cpu_s: float
    peak_kb: float

    def __str__(self) -> str:
        return f"{self.cpu_s:.2f} s, {self.peak_kb / 1024:.0f} MB"


def command(home: Path, *words: object, **variables: str) -> Cost:
    facespan = [sys.executable, "-m", "facespan", "--home", str(home), *map(str, words)]
    done = subprocess.run(
        [sys.executable, "-c", _MEASURER, *facespan],
        env=os.environ | variables,
        input="the passphrase of a backup\n",
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise SystemExit(f"{' '.join(facespan)} failed: {done.stderr}")
    return Cost(*map(float, done.stdout.split()))


def photos(folder: Path, seed: int) -> list[Path]:
    paths = [folder / f"{seed}-{number}.jpg" for number in range(5)]
    for path, frame in zip(paths, posing(seed, len(paths)), strict=True):
        cv2.imwrite(str(path), cv2.resize(frame, (640, 480)))
    return paths


def home_of(folder: Path, people: int) -> Path:
    """Ada and a crowd."""
    home = folder / f"home-{people}"
    add_crowd(home, Model(Pack.load()), people - 1)
    with Recognizer(home) as recognizer:
        recognizer.warm_up()
        recognizer.detect(next(posing(ADA)))  # So that no timed command has to compile.
        recognizer.enroll("Ada", posing(ADA))
    return home


def start(folder: Path) -> Iterator[str]:
    home, photo = home_of(folder, 1), photos(folder, ADA)[2]
    command(home, "identify", photo)  # Python, too, compiles on its first run.
    yield heading("Starting", "Cost", "Target")
    yield line("`--help`", command(home, "--help"), "0.3 s")
    cold = command(home, "identify", "--liveness", photo, NUMBA_CACHE_DIR=str(folder / "empty"))
    yield line("The very first `identify`, which compiles the kernels", cold, "60 s")


def _gallery_costs(folder: Path, people: int) -> Iterator[tuple[str, object]]:
    home, photo = home_of(folder, people), photos(folder, ADA)[2]
    yield "`people` (target 0.3 s)", command(home, "people")
    yield "`identify`, one photo (1.5 s at 1,000)", command(home, "identify", photo)
    yield "`people remove`", command(home, "people", "remove", "Ada")
    yield (
        "`enroll`, five photos (1 s at 1,000)",
        command(home, "enroll", "Ada", *photos(folder, ADA)),
    )
    yield "`people check`", command(home, "people", "check")
    yield "`rights`", command(home, "rights")
    table = folder / "rights.csv"
    table.write_text(
        "name,schedule\nAda,always\n" + "".join(f"Crowd {n},always\n" for n in range(1, people))
    )
    yield "`rights import`, a row each", command(home, "rights", "import", table)
    yield "`backup`", command(home, "backup", backup := folder / f"{people}.backup")
    yield "`restore`", command(folder / f"restored-{people}", "restore", backup)
    clip, take = list(arriving([ADA], light=0.3)), list(posing(BEN))
    with Recognizer(home) as recognizer:
        yield "API: `warm_up`", f"{cpu_ms(recognizer.warm_up):.0f} ms"
        visits_ms = [sum(played(recognizer, clip)[0]) for _ in range(5)]
        yield "API: a 15-frame visit, 320x240", f"{np.median(visits_ms):.1f} ms"
        for work, change, *arguments in (
            ("rename", recognizer.rename, "Ada", "Eve"),
            ("remove", recognizer.remove, "Eve"),
            ("enroll", recognizer.enroll, "Ben", take),
        ):
            times_ms = cpu_ms(change, *arguments), played(recognizer, clip[:1])[0][0]
            yield f"API: `{work}`, then the next frame", "{:.0f} + {:.0f} ms".format(*times_ms)


def people(folder: Path) -> Iterator[str]:
    columns = [dict(_gallery_costs(folder, count)) for count in GALLERIES]
    yield heading("People enrolled", *(f"{count:,}" for count in GALLERIES))
    for work in columns[0]:
        yield line(work, *(column[work] for column in columns))


def _group(faces: int, size: tuple[int, int]) -> list[np.ndarray]:
    """Two seconds of people who sway, in two rows of four."""
    width, height = size
    frames = [
        render(
            [
                Figure(
                    seed,
                    width * (at % 4 + 0.5) / 4 + n,
                    height * (at // 4 + 0.45) / 2,
                    width / 7,
                    turn_deg=4 * n,
                )
                for at, seed in enumerate(DISTINCT[:faces])
            ],
            size,
            noise_seed=n,
        )
        for n in range(3)
    ]
    return list(itertools.islice(itertools.cycle([*frames, frames[1]]), 2 * FPS))


def frames(folder: Path) -> Iterator[str]:
    yield heading("A frame's mean / slowest ms, 100 people", *(f"{w}x{h}" for w, h in FRAME_SIZES))
    with Recognizer(home_of(folder, 100)) as recognizer:
        for faces in 0, 1, 4, 8:
            cells = []
            for clip in (_group(faces, size) for size in FRAME_SIZES):
                if (found := len(recognizer.detect(clip[0]))) != faces:
                    raise SystemExit(f"{found} of {faces} faces were found")
                times_ms = np.median([played(recognizer, clip)[0] for _ in range(3)], axis=0)
                cells.append(f"{times_ms.mean():.2f} / {times_ms.max():.1f}")
            yield line(f"Faces: {faces}", *cells)


def photo(folder: Path) -> Iterator[str]:
    home, paths = home_of(folder, 1), {}
    for size in (2000, 1500), (4000, 3000), (8000, 6000):
        paths[f"{size[0] * size[1] // 10**6} megapixels"] = path = folder / f"{size[0]}.jpg"
        cv2.imwrite(str(path), cv2.resize(render([Figure(ADA)]), size))
    yield heading("One JPEG", *paths)
    for words in ["detect"], ["identify"], ["enroll", "Ada"]:
        yield line(f"`{words[0]}`", *(command(home, *words, path) for path in paths.values()))


def video(folder: Path) -> Iterator[str]:
    """Someone comes every ten seconds, and stays for three."""
    home, fps, paths = home_of(folder, 100), 10, {}
    scene = [*arriving([ADA], 0.3, 3 * fps), *(render([], noise_seed=n) for n in range(7 * fps))]
    for minutes in 6, 60:
        paths[f"{minutes} minutes"] = path = folder / f"{minutes}.mp4"
        writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), fps, (320, 240))
        for frame in itertools.islice(itertools.cycle(scene), minutes * 60 * fps):
            writer.write(frame)
        writer.release()
    yield heading(f"A 320x240 video at {fps} frames a second", *paths)
    for words in ["identify"], ["enroll", "Ada"]:
        yield line(f"`{words[0]}`", *(command(home, *words, path) for path in paths.values()))


def _log_costs(folder: Path, rows: int) -> Iterator[tuple[str, Cost]]:
    home, kinds = folder / f"log-{rows}", (Kind.ALLOWED, Kind.REFUSED, Kind.STARTED)
    add_crowd(home, Model(Pack.load()), 100)
    first_s = time.time() - 10 * rows
    with Gallery(home) as gallery:
        records = (
            Record(kinds[n % 3], "match", float(n), first_s + 10 * n, None, 1 + n % 100)
            for n in range(rows)
        )
        Store(gallery).fill(records, {})
    yield "`log`", command(home, "log")
    yield "`log --on yesterday`", command(home, "log", "--on", "yesterday")
    yield "`log --person`", command(home, "log", "--person", "Crowd 7")
    yield "`log --csv`", command(home, "log", "--csv")
    yield "A change, which prunes the log to its limit", command(home, "clock", "zone", "UTC")
    yield "`people remove`, which erases from it", command(home, "people", "remove", "Crowd 7")


def log(folder: Path) -> Iterator[str]:
    sizes = 10_000, 1_000_000
    columns = [dict(_log_costs(folder, rows)) for rows in sizes]
    yield heading("Log rows", *(f"{rows:,}" for rows in sizes))
    for work in columns[0]:
        yield line(work, *(column[work] for column in columns))


PARTS = {part.__name__: part for part in (start, people, frames, photo, video, log)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}")
    names = parser.parse_args().parts or PARTS
    if unknown := set(names) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}")
    cv2.setNumThreads(1)
    for name in names:
        with tempfile.TemporaryDirectory() as scratch:
            print(*PARTS[name](Path(scratch)), "", sep="\n", flush=True)
