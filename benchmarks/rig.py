"""MUCT's five simultaneous cameras, each alone and pooled as one rig, at one false-accept rate.

python -m benchmarks.rig DATA
"""

import argparse
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

import facespan
from benchmarks.data import frames_of, people_of, takes_of
from edge.model import Model
from edge.packs.pack import Pack
from edge.tracking.tracker import Scene
from facespan.bench.timing import heading, line

CAMERAS = "abcde"
RIG = [f"rig {camera}" for camera in CAMERAS]
TWIN = "m248"  # Of m247. Twins pass as each other, which would set every threshold.
FALSE_ACCEPTS = 1e-3, 1e-4, 0.0  # Shares of the comparisons between two people.
LEAD_RATE = 1e-4
# How many of a person's first five photos are enrolled, and whether the visits are spoilt.
CONDITIONS = {"Five photos": (5, False), "One photo": (1, False), "Five, far and dim": (5, True)}


class Answer(NamedTuple):
    scores: np.ndarray  # With everyone enrolled.
    own: np.ndarray  # Which of those is the visitor.
    name: str | None
    signature: np.ndarray | None


def far_and_dim(frame: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Two fifths of the size, half the light, and a sensor's noise."""
    small = cv2.resize(frame, None, fx=0.4, fy=0.4, interpolation=cv2.INTER_AREA)
    return np.asarray(rng.normal(small / 2, 6).clip(0, 255), np.uint8)


def answer(scenes: Sequence[Scene], visitor: str) -> Answer:
    """That of the track which pooled most cameras, and then of the largest face."""
    snapshot, visits = scenes[0].snapshot, [visit for scene in scenes for visit in scene.visits]
    own = np.array([person.name == visitor for person in snapshot.people])
    if not visits:
        return Answer(np.zeros(len(own)), own, None, None)
    visit = max(visits, key=lambda each: (each.cameras, each.face.placement.width))
    return Answer(snapshot.scores(visit.basis), own, visit.track("").name, visit.signature)


def sitting(box: facespan.Recognizer, frames: Sequence[np.ndarray], visitor: str) -> list[Answer]:
    """Each camera's answer alone, and then the rig's, from one frame a camera."""

    def scenes(cameras: Sequence[str]) -> list[Scene]:
        return [box.observe(f, 0, camera=c) for f, c in zip(frames, cameras, strict=True)]

    box.end_tracks()
    alone = [answer([scene], visitor) for scene in scenes(CAMERAS)]
    box.end_tracks()
    scenes(RIG)  # A camera learns what later ones saw at its next frame, which here is the same.
    return [*alone, answer(scenes(RIG), visitor)]


def sittings(people: list[Path], photos: int, spoilt: bool) -> Iterator[tuple[str, list[Answer]]]:
    """Each later lighting of each person, once while enrolled and once as a stranger."""
    rng = np.random.default_rng(0)
    for half in people[::2], people[1::2]:
        with tempfile.TemporaryDirectory() as home, facespan.Recognizer(home, rigs=[RIG]) as box:
            for person in half:
                box.enroll(person.name, frames_of(takes_of(person)[0])[:photos])
            for person, take in [(p, take) for p in people for take in takes_of(p)[1:]]:
                frames = [far_and_dim(f, rng) if spoilt else f for f in frames_of(take)]
                yield person.name, sitting(box, frames, person.name)


def leads(answers: Sequence[Answer], rate: float) -> np.ndarray:
    """How far each own visit's cosine lies above the one that `rate` of all others exceed."""
    cosines = np.sqrt(np.hstack([each.scores for each in answers]))
    own = np.hstack([each.own for each in answers])
    return np.asarray(cosines[own] - np.quantile(cosines[~own], 1 - rate, method="higher"))


def poolable_pairs(visitors: Sequence[str], columns: Sequence[Sequence[Answer]]) -> str:
    """Two people at two cameras would be pooled, were each alone there and this alike."""
    seen = [
        (visitor, camera, each.signature)
        for camera, answers in enumerate(columns)
        for visitor, each in zip(visitors[: len(visitors) // 2], answers, strict=False)
        if each.signature is not None
    ]
    who, where, signatures = map(np.array, zip(*seen, strict=True))
    links = (signatures @ signatures.T)[(who[:, None] != who) & (where[:, None] < where)]
    return f"{(links >= Model(Pack.load()).pooled).sum()} of {len(links)}"


def main(data: Path) -> None:
    people, remarks = [person for person in people_of(data / "muct") if person.name != TWIN], []
    print(heading("Enrolled from", "Visits", *CAMERAS, "Pooled"))
    for condition, (photos, spoilt) in CONDITIONS.items():
        visitors, results = zip(*sittings(people, photos, spoilt), strict=True)
        columns = list(zip(*results, strict=True))
        for rate in FALSE_ACCEPTS:
            label = f"Accepted at a false-accept rate of {rate:g}"
            print(
                line(condition, label, *((leads(answers, rate) > 0).sum() for answers in columns))
            )
        lowest = (f"{np.quantile(leads(answers, LEAD_RATE), 0.1):+.3f}" for answers in columns)
        print(line(condition, f"Lead at the lowest tenth, at {LEAD_RATE:g}", *lowest))
        named = [[a.name == v for a, v in zip(c, visitors, strict=True) if a.name] for c in columns]
        print(line(condition, "Named, by default", *(each.count(True) for each in named)))
        print(line(condition, "Wrongly named", *(each.count(False) for each in named)), flush=True)
        own = sum(each.own.any() for each in columns[0])
        remarks.append(
            f"- {condition}: {own} own and {len(visitors) - own} strangers' visits. Views of two "
            f"people alike enough to pool: {poolable_pairs(visitors, columns[:-1])} pairs."
        )
    print("", *remarks, sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the measurement sets (docs/accuracy.md)")
    main(**vars(parser.parse_args()))
