"""The timed jobs, all through `Recognizer` on synthetic 640x480 frames."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from edge.model import Model
from edge.synthetic.clips import arriving, posing
from edge.synthetic.scene import render
from facespan.bench.crowd import add_crowd
from facespan.bench.timing import cpu_ms
from facespan.demo import RESIDENTS
from facespan.recognizer import Recognizer
from firmware_host.recognition.packs import open_pack

SIZE, FPS, ROUNDS = (640, 480), 15, 10


class Timing(NamedTuple):
    work: str
    times_ms: Sequence[float]
    remark: str = ""


def timings(home: Path, pack: Path | None, people: int) -> Iterator[Timing]:
    """`home` is empty. The residents are among the `people`."""
    cv2.setNumThreads(1)
    add_crowd(home, Model(open_pack(home, pack)), people - len(RESIDENTS))
    visits = {
        name: [cv2.resize(frame, SIZE) for frame in arriving([seed], light=0.3)]
        for name, seed in RESIDENTS.items()
    }
    with Recognizer(home, pack=pack) as recognizer:
        recognizer.warm_up()
        takes = {name: list(posing(seed)) for name, seed in RESIDENTS.items()}
        enrolments_ms = [cpu_ms(recognizer.enroll, *take) for take in takes.items()]
        yield Timing("Enrolling from 9 frames", enrolments_ms)
        recognizer.warm_up()
        empty = [render([], SIZE, noise_seed) for noise_seed in range(FPS)]
        second_ms = np.reshape(played(recognizer, empty * 2 * ROUNDS)[0], (ROUNDS, -1))
        yield Timing("A frame of an empty scene, on average", second_ms.mean(axis=1).tolist())
        yield from _visits(recognizer, visits, "")
    with Recognizer(home, pack=pack, liveness=True) as recognizer:
        recognizer.warm_up()
        yield next(_visits(recognizer, visits, " with passive liveness"))


def _visits(
    recognizer: Recognizer, visits: dict[str, list[np.ndarray]], how: str
) -> Iterator[Timing]:
    frames_ms, right = [], 0
    for name, clip in [*visits.items()] * ROUNDS:
        times_ms, names = played(recognizer, clip)
        frames_ms.append(times_ms)
        right += names == {name}
    named = f"{right} of {len(frames_ms)} rightly named"
    yield Timing(f"A 15-frame visit{how}", [sum(each) for each in frames_ms], named)
    yield Timing("Its slowest frame", [max(each) for each in frames_ms])


def played(recognizer: Recognizer, clip: list[np.ndarray]) -> tuple[list[float], set[str]]:
    """Each frame's time, and every name given."""
    names = set[str]()

    def see(number: int) -> None:
        names.update(t.name for t in recognizer.process(clip[number], number / FPS) if t.name)

    recognizer.end_tracks()
    return [cpu_ms(see, number) for number in range(len(clip))], names
