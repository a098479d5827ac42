"""What the liveness checks stop and whom they pass.

python -m benchmarks.liveness recorded DATA
python -m benchmarks.liveness sheets TRAINING_DATA [--held-out] [--clips N]
python -m benchmarks.liveness props TRAINING_DATA WORK
"""

import argparse
import itertools
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from benchmarks.data import people_of, takes_of
from edge.finding.face import Face
from edge.finding.finder import Finder
from edge.liveness import passive
from edge.liveness.signs import LEAST_SWAY, Look
from edge.liveness.solid import Turning
from edge.liveness.surroundings import NAME, SIZE
from edge.liveness.weights import liveness_pack
from edge.liveness.yaw import Yaw
from edge.networks import Network
from edge.packs.pack import Pack
from edge.picture import Picture
from firmware_host.sources.source import open_source
from training.data import sets
from training.liveness.attacks import KINDS, attack

Clip = list[tuple[Picture, Face]]
CHALLENGE_YAWS_DEG = np.array([0, 15, 30])


@cache
def _finder() -> Finder:
    return Finder(Pack.load())


def followed(frames: Iterable[np.ndarray]) -> Clip:
    """The largest face as one track, whatever happens to it. Frames without one are left out."""
    clip: Clip = []
    for picture in map(Picture, frames):
        face = _finder().follow(picture, clip[-1][1].placement) if clip else None
        face = face or max(_finder().search(picture), key=lambda f: f.box[2], default=None)
        if face:
            clip.append((picture, face))
    return clip


def verdicts(clip: Clip, fps: float = 5) -> list[bool | None]:
    evidence, said = passive.Liveness().new_evidence(), []
    for number, (picture, face) in enumerate(clip):
        evidence.add(picture, face, number / fps)
        said.append(evidence.live)
    return said


def turning(clip: Clip) -> Turning:
    """The state at its widest."""
    state, widest = Turning(), Turning()
    for picture, face in clip:
        state.add(picture, face)
        widest.turned = max(widest.turned, state.turned)
    return widest


def to_and_fro(clip: Clip, frames: int = 40) -> Clip:
    return list(itertools.islice(itertools.cycle(clip + clip[-2:0:-1]), frames))


def takes(folder: Path) -> list[Path]:
    return [take for person in people_of(folder) for take in takes_of(person)]


def first_frames(take: Path, count: int = 20) -> Clip:
    return followed(sets.read_image(path) for path in sorted(take.iterdir())[:count])


def pans(series: Path, pans_deg: Iterable[int]) -> Clip:
    """Level views from a Pointing'04 series."""
    paths = (next(series.glob(f"*tilt+0_pan{pan:+}.jpg")) for pan in pans_deg)
    return followed(map(sets.read_image, paths))


def attacked(rng: np.random.Generator, still: tuple[Picture, Face], kind: str, frames: int) -> Clip:
    return followed(attack(rng, still[0].level(0), still[1], kind, frames))


def turned_print(rng: np.random.Generator, still: tuple[Picture, Face], kind: str) -> Clip:
    yaws = CHALLENGE_YAWS_DEG * rng.choice([-1, 1])
    return followed(attack(rng, still[0].level(0), still[1], kind, len(yaws), yaws))


class Table:
    def __init__(self) -> None:
        self._rows: dict[str, Counter[str]] = defaultdict(Counter)

    def count(self, row: str, **facts: object) -> None:
        self._rows[row].update(of=1, **{name: int(bool(fact)) for name, fact in facts.items()})

    def judge(self, row: str, said: list[bool | None]) -> None:
        self.count(row, ever_live=True in said, live=said[-1], spoof=said[-1] is False)

    def show(self) -> None:
        for row, counts in self._rows.items():
            print(f"{row:32}", ", ".join(f"{name} {count}" for name, count in counts.items()))


def _time_frames(clip: Clip, fps: float) -> float:
    """Milliseconds of processor time a frame, with the pyramids already made by the finder."""
    evidence, start = passive.Liveness().new_evidence(), time.process_time()
    for number, (picture, face) in enumerate(clip):
        evidence.add(picture, face, number / fps)
    return 1000 * (time.process_time() - start) / len(clip)


def recorded(data: Path) -> None:
    table, rng = Table(), np.random.default_rng(0)
    people = [first_frames(take) for take in takes(data / "nuaa_live")]
    lapses: dict[str, list[float]] = defaultdict(list)
    for number, take in enumerate(takes(data / "nuaa_prints")):
        table.judge("prints", verdicts(to_and_fro(clip := first_frames(take))))
        table.count("prints, challenge", solid=turning(clip).solid)
        table.judge("swap to a print", verdicts(people[number % len(people)] + clip)[20:])
    for series in takes(data / "pointing04"):
        table.judge("turning people", verdicts(to_and_fro(pans(series, range(-45, 46, 15)))))
        for side, reach in itertools.product((-15, 15), (1, 2, 3)):
            clip = pans(series, range(0, side * (reach + 1), side))
            table.count(f"turn of {15 * reach} degrees", solid=turning(clip).solid)
        for kind in KINDS[1:]:
            table.count("its still, turned", solid=turning(turned_print(rng, clip[0], kind)).solid)
    for clip in people:
        table.judge("still people", said := verdicts(to_and_fro(clip)))
        for kind in KINDS:
            fake = attacked(rng, clip[-1], kind, 20)
            table.judge(f"their stills, {kind}", verdicts(to_and_fro(fake)))
            if said[len(clip) - 1]:
                lapses[kind].append(verdicts(clip + fake)[len(clip) :].count(True) / 5)
    for video in sorted((data / "videos").glob("*.mpg")):
        clip = followed(frame.image for frame in open_source(str(video), 25).frames())
        table.judge("talking heads, 25 a second", verdicts(clip, 25))
    table.show()
    print("longest seconds live after a swap to the last frame:")
    print({kind: max(seconds) for kind, seconds in lapses.items()})
    for fps in (5, 10, 30):
        spent = np.mean([_time_frames(to_and_fro(clip, 60), fps) for clip in people])
        print(f"{fps} frames a second: {spent:.2f} ms a frame")


def _stills(rng: np.random.Generator, data: Path, held_out: bool) -> Iterator[tuple[Picture, Face]]:
    """Nearly frontal faces from 50 to 150 pixels wide, some of them dim."""
    paths = sets.scenes(data)
    for path in sorted(set(sets.images(paths[0].parent)) - set(paths)) if held_out else paths:
        grey, scale = sets.read_image(path, cv2.IMREAD_GRAYSCALE), rng.uniform(0.35, 1)
        grey = cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        for still in followed([cv2.convertScaleAbs(grey, alpha=rng.uniform(0.4, 1.1))]):
            if abs(still[1].turn) < 0.25 and still[1].box[2] >= passive.LEAST_WIDTH:
                yield still


def _reached(clip: Clip) -> tuple[float, float]:
    """The most turn and sway votes in any pair of looks."""
    yaw = Yaw(liveness_pack())
    looks = [Look.of(yaw, picture, face, 0) for picture, face in clip]
    pairs = [pair for gap in (1, 3, 7) for pair in zip(looks[gap:], looks, strict=False)]
    votes = [a.outline.votes_since(b.outline) for a, b in pairs if a.distance(b) >= LEAST_SWAY]
    return (
        max((a.pose.turn_since(b.pose) for a, b in itertools.combinations(looks, 2)), default=0),
        max((each.for_sway for each in votes), default=0),
    )


def sheets(data: Path, held_out: bool, clips: int) -> None:
    table, rng, reached = Table(), np.random.default_rng(int(held_out)), defaultdict(list)
    stills = itertools.islice(_stills(rng, data, held_out), clips * len(KINDS))
    for still, kind in zip(stills, itertools.cycle(KINDS)):
        clip = attacked(rng, still, kind, 20)
        table.judge(kind, verdicts(clip) or [None])
        reached[kind].append(_reached(clip))
        table.count(f"{kind}, challenge", solid=turning(turned_print(rng, still, kind)).solid)
    table.show()
    print("turn and sway votes: the clips' median, 99th percentile and most")
    for kind, rows in reached.items():
        print(f"{kind:8}", *np.quantile(rows, [0.5, 0.99, 1], axis=0).T.round(3))


def props(data: Path, work: Path, count: int = 1000) -> None:
    from training.liveness import surroundings  # Only this part needs torch.

    source, rng = surroundings.props(data, work, held_out=True), np.random.default_rng(2)
    network, table = Network(liveness_pack(), NAME, SIZE, SIZE), Table()
    for kind in ("person", *surroundings.KINDS):
        for _ in range(count):
            view, logits = np.array(source.view(rng, kind)), []
            for _ in range(passive.LEAST_LOOKS):
                network.input[:] = surroundings.filmed(rng, view)
                logits.append(network.run()[0, 0, 0])
            held = np.mean(logits)
            table.count(kind, surely_free=held < passive.SURELY_FREE, spoof=held > passive.SUSPECT)
    table.show()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["recorded", "sheets", "props"])
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path, nargs="?", default=Path())
    parser.add_argument("--held-out", action="store_true", help="faces that set no limit")
    parser.add_argument("--clips", type=int, default=100, help="of each kind")
    args = parser.parse_args()
    if args.part == "recorded":
        recorded(args.data)
    elif args.part == "sheets":
        sheets(args.data, args.held_out, args.clips)
    else:
        props(args.data, args.work)
