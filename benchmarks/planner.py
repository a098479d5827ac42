"""View planning in a closed loop, on Pointing'04.

python -m benchmarks.planner DATA [--design] [--galleries N]

The planner was designed on the first four people. By default only the other four are reported.
It exits with 1 if the planner misses its targets.
"""

import argparse
import itertools
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from random import Random
from typing import NamedTuple

import cv2
import numpy as np

import facespan
from benchmarks.data import people_of
from benchmarks.table import heading, line
from edge.planning.hints import Hint
from training.data.sets import read_image

STEP_DEG, STEP_S, MOST_STEPS = 15, 0.4, 20
PANS, TILTS = range(-90, 91, STEP_DEG), range(-30, 31, STEP_DEG)  # A pan is to their own right.
ENROLLED_PANS = range(-45, 46, STEP_DEG)
HARD = [(pan, tilt) for pan in PANS for tilt in TILTS if abs(pan) >= 60]
STARTS, STRANGERS_STARTS = 6, 1  # For each person and gallery.
MOVES = {
    Hint.TURN_LEFT: (-STEP_DEG, 0),
    Hint.TURN_RIGHT: (STEP_DEG, 0),
    Hint.LOOK_UP: (0, STEP_DEG),
    Hint.LOOK_DOWN: (0, -STEP_DEG),
}
ASKED = {hint.prompt: hint for hint in Hint}

Pose = tuple[int, int]
Policy = Callable[[facespan.Track | None, Random], Hint | None]

POLICIES: dict[str, Policy] = {
    # With no face there is no prompt, and all that anyone can do is call out.
    "planner": lambda track, _: ASKED.get(track.prompt or "") if track else Hint.FACE_CAMERA,
    "frontal": lambda _, __: Hint.FACE_CAMERA,
    "random walk": lambda _, random: random.choice(list(MOVES)),
}


class Trial(NamedTuple):
    steps: int  # MOST_STEPS if no name came.
    name: str | None
    right_name: str | None


class Outcome(NamedTuple):
    starts: int
    mean_steps: float  # Of the enrolled, with MOST_STEPS for anyone not rightly named.
    never_named: int
    wrong_names: int  # Strangers' included.
    strangers: int

    @classmethod
    def of(cls, trials: Sequence[Trial]) -> "Outcome":
        known = [trial for trial in trials if trial.right_name]
        return cls(
            len(known),
            float(np.mean([t.steps if t.name == t.right_name else MOST_STEPS for t in known])),
            sum(trial.name is None for trial in known),
            sum(trial.name not in (None, trial.right_name) for trial in trials),
            len(trials) - len(known),
        )


@cache
def photo(series: Path, pose: Pose) -> np.ndarray:
    (path,) = series.glob(f"*_tilt{pose[1]:+}_pan{pose[0]:+}.jpg")
    return read_image(path, cv2.IMREAD_GRAYSCALE)


def obey(pose: Pose, hint: Hint | None) -> Pose:
    """One step along one axis. Hints about light or distance move no head."""
    pan, tilt = pose
    if hint is Hint.FACE_CAMERA and any(pose):
        sideways = Hint.TURN_LEFT if pan > 0 else Hint.TURN_RIGHT
        nod = Hint.LOOK_DOWN if tilt > 0 else Hint.LOOK_UP
        hint = sideways if abs(pan) >= abs(tilt) else nod
    across, up = MOVES.get(hint or Hint.HOLD_STILL, (0, 0))
    return (pan + across, tilt + up) if pan + across in PANS and tilt + up in TILTS else pose


def _look(box: facespan.Recognizer, series: Path, pose: Pose, step: int) -> facespan.Track | None:
    return next(iter(box.process(photo(series, pose), step * STEP_S)), None)


def _steer(
    box: facespan.Recognizer, series: Path, pose: Pose, policy: Policy, random: Random
) -> tuple[int, str | None]:
    box.end_tracks()
    for step in range(MOST_STEPS + 1):
        track = _look(box, series, pose, step)
        if track and track.name:
            return step, track.name
        pose = obey(pose, policy(track, random))
    return MOST_STEPS, None


def _hard_starts(box: facespan.Recognizer, series: Path, random: Random) -> Iterator[Pose]:
    """Far turns in which the face is found but not named."""
    for pose in random.sample(HARD, len(HARD)):
        box.end_tracks()
        if (track := _look(box, series, pose, 0)) and not track.name:
            yield pose


def simulate(
    everyone: Sequence[Path], visitors: Sequence[Path], galleries: int
) -> dict[str, list[Trial]]:
    """In each gallery one visitor is a stranger, and the rest have three photos around any pose.

    Visits come from the other series. Every policy has the same galleries and starts.
    """
    trials = defaultdict(list)
    for number in range(galleries):
        random, stranger = Random(number), visitors[number % len(visitors)]
        enrolled, visiting = random.sample(["series1", "series2"], 2)
        with tempfile.TemporaryDirectory() as home, facespan.Recognizer(home) as box:
            for person in everyone:
                pan, tilt = random.choice(ENROLLED_PANS), random.choice(TILTS)
                poses = [(pan + turn, tilt) for turn in (-STEP_DEG, 0, STEP_DEG)]
                if person != stranger:
                    box.enroll(person.name, [photo(person / enrolled, pose) for pose in poses])
            names = {person.name for person in box.people()}
            for person in visitors:
                series, name = person / visiting, person.name if person.name in names else None
                hard = _hard_starts(box, series, Random(f"{number} {person.name}"))
                starts = list(itertools.islice(hard, STARTS if name else STRANGERS_STARTS))
                for start, (word, policy) in itertools.product(starts, POLICIES.items()):
                    luck = Random(f"{number} {person.name} {start}")
                    trials[word].append(Trial(*_steer(box, series, start, policy, luck), name))
    return trials


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--design", action="store_true", help="report the first four people")
    parser.add_argument("--galleries", type=int, default=24)
    args = parser.parse_args()
    everyone = people_of(args.data / "pointing04")
    visitors = everyone[:4] if args.design else everyone[4:]

    trials = simulate(everyone, visitors, args.galleries)
    named = np.all([[t.name is not None for t in each] for each in trials.values()], axis=0)
    columns = "Starts", "Mean steps", "Never named", "Wrong names", "Strangers' starts"
    print(heading("Policy", *columns, f"Steps in the {named.sum()} that all named"))
    for word, each in trials.items():
        shared_steps = np.mean([trial.steps for trial in itertools.compress(each, named)])
        print(line(word, *(round(cell, 2) for cell in (*Outcome.of(each), shared_steps))))
    ours, frontal, walk = map(Outcome.of, trials.values())
    if not (
        ours.mean_steps <= walk.mean_steps / 2
        and ours.mean_steps < frontal.mean_steps
        and ours.never_named <= min(frontal.never_named, walk.never_named)
        and ours.wrong_names <= min(frontal.wrong_names, walk.wrong_names)
    ):
        raise SystemExit("the planner missed its targets")


if __name__ == "__main__":
    main()
