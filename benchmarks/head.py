"""A robot's head: pose errors, names learnt from tracks, and what it adds to a frame's cost.

python -m benchmarks.head DATA
"""

import argparse
import itertools
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

import facespan
from benchmarks.data import frames_of, people_of, takes_of
from benchmarks.planner import PANS, TILTS, Pose, photo
from benchmarks.table import cpu_ms, heading, line

FPS = 10


@contextmanager
def empty_box() -> Iterator[facespan.Recognizer]:
    with tempfile.TemporaryDirectory() as home, facespan.Recognizer(home) as box:
        yield box


def pose_readings(people: Sequence[Path], poses: Sequence[Pose]) -> np.ndarray:
    """For each face found, the yaw and pitch that were asked of the sitter, then those read."""
    rows = []
    with empty_box() as box:
        head = box.head()
        for person, series, pose in itertools.product(people, ["series1", "series2"], poses):
            box.end_tracks()
            for target in head.see(photo(person / series, pose), 0).targets[:1]:
                rows.append((-pose[0], pose[1], target.yaw_deg, target.pitch_deg))
    return np.array(rows)


def learn(box: facespan.Recognizer, frames: Sequence[np.ndarray]) -> str:
    """Give a name to the last face seen, once it has gone. Returns the reason."""
    box.end_tracks()
    head = box.head(in_background=False)
    reports = [head.see(frame, n / FPS) for n, frame in enumerate(frames)]
    head.enroll([target.id for report in reports for target in report.targets][-1], "learnt")
    return head.events(30)[-1].enrolment.reason


def is_named(box: facespan.Recognizer, frames: Sequence[np.ndarray]) -> bool:
    box.end_tracks()
    return any(
        track.name for n, frame in enumerate(frames) for track in box.process(frame, n / FPS)
    )


def print_learning(data: Path) -> None:
    sweeps = [
        [photo(series, (pan, 0)) for pan in PANS for _ in range(2)]
        for person in people_of(data / "pointing04")
        for series in takes_of(person)
    ]
    still = (frames_of(takes_of(person)[0])[:30] for person in people_of(data / "nuaa_live"))
    sitters = people_of(data / "essex")[:60]
    with empty_box() as box:
        for what, clips in ("Turning from profile to profile", sweeps), ("Keeping still", still):
            reasons = Counter[str]()
            for frames in clips:
                reasons[learn(box, frames)] += 1
                if box.people():
                    box.remove("learnt")
            print(f"{what}: {dict(reasons)}")
        counts = Counter[str]()
        for first, second in itertools.pairwise(sitters):
            counts[learn(box, frames_of(first / "first") + frames_of(second / "first"))] += 1
            counts["second named"] += is_named(box, frames_of(second / "second")[:3])
            counts["first named"] += is_named(box, frames_of(first / "second")[:3])
            if box.people():
                box.remove("learnt")
        print(f"One person replacing another in the same spot: {dict(counts)}")


def print_cost(data: Path) -> None:
    frames = frames_of(takes_of(people_of(data / "nuaa_live")[0])[0])
    with empty_box() as box:
        box.enroll("Ada", frames[::10])
        times_ms: dict[str, list[float]] = {"process": [], "see": []}
        for look in [box.process, box.head().see] * 5:
            box.end_tracks()
            each_ms = [cpu_ms(look, frame, n / FPS) for n, frame in enumerate(frames)]
            times_ms[look.__name__].append(float(np.mean(each_ms)))
    for name, means_ms in times_ms.items():
        print(f"{name}: {np.median(means_ms):.2f} ms a frame, with one face at 640x480")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    readings = pose_readings(people_of(data / "pointing04"), list(itertools.product(PANS, TILTS)))
    print(heading("Yaw up to", "Faces", "Yaw error", "Pitch error", "Yaw gain", "Pitch gain"))
    for most_deg in 15, 45, 90:
        asked, read = np.hsplit(readings[abs(readings[:, 0]) <= most_deg], 2)
        errors = [f"{error:.1f}" for error in abs(read - asked).mean(axis=0)]
        gains = [f"{gain:.2f}" for gain in (read * asked).sum(axis=0) / (asked**2).sum(axis=0)]
        print(line(most_deg, len(asked), *errors, *gains))

    print_learning(data)
    print_cost(data)


if __name__ == "__main__":
    main()
