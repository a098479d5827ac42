"""Times the feature network beside onnxruntime and the core's peak: python -m benchmarks.network"""

from collections.abc import Iterator
from functools import partial

import cv2
import numpy as np

from benchmarks import peak
from benchmarks.onnx_graph import feed_of, sessions
from benchmarks.table import Row, in_turns, print_table
from edge.deciding.method import unit
from edge.features.network import INPUT_SIZE
from edge.networks import Network
from edge.packs.pack import Pack
from edge.synthetic.people import DISTINCT
from edge.synthetic.scene import Figure, render
from kernels.dots import best_dot
from kernels.warp import level

PEAK_SHARE_TARGET = 0.6


def face_crops() -> Iterator[np.ndarray]:
    for seed in DISTINCT:
        figure = Figure(seed, INPUT_SIZE / 2, INPUT_SIZE / 2, INPUT_SIZE)
        crop = cv2.cvtColor(render([figure], (INPUT_SIZE, INPUT_SIZE)), cv2.COLOR_BGR2GRAY)
        level(crop, crop)
        yield crop


def rows() -> Iterator[Row | str]:
    pack, crops = Pack.load(), list(face_crops())
    network, feed = Network(pack, "features", INPUT_SIZE, INPUT_SIZE), feed_of(crops[0])
    network.input[:] = crops[0]
    forms = {form: partial(s.run, None, feed) for form, s in sessions(pack, "features", crops)}
    for form, run in forms.items():
        if not (cosine := unit(run()[0].ravel()) @ unit(network.run().ravel())) > 0.98:
            raise SystemExit(f"as {form} it is another network: the outputs' cosine is {cosine}")
    ours, spins, *theirs = in_turns(network.run, peak.spin, *forms.values(), calls=20)

    times_ms = dict(zip(forms, theirs, strict=True))
    best = min(times_ms, key=lambda form: np.median(times_ms[form]))
    work = f"Our feature network, {network.multiply_adds / 1e6:.0f} million multiply-adds"
    yield Row(work, "The same in onnxruntime, at its best precision", ours, times_ms[best], 1.2)
    medians = "; ".join(f"{form} {np.median(each):.3g}" for form, each in times_ms.items())
    yield f"onnxruntime's medians in ms: {medians}."
    rate, top = network.multiply_adds / np.median(ours), peak.MULTIPLY_ADDS / np.median(spins)
    yield (
        f"Our network does {rate / 1e6:.0f} billion multiply-adds a second with {best_dot().name}: "
        f"{rate / top:.0%} of the {top / 1e6:.0f} that the core does on registers alone "
        f"(target {PEAK_SHARE_TARGET:.0%})."
    )


if __name__ == "__main__":
    print_table(rows())
