"""Matchers on the same features, and what each stranger rate costs.

python -m benchmarks.matchers DATA
"""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.data import frames_of, people_of, takes_of
from edge.deciding.method import WINDOW, unit
from edge.deciding.snapshot import Snapshot
from edge.gallery.records import Person
from edge.model import Model
from edge.packs.pack import Pack
from edge.picture import Picture
from edge.subspaces.matcher import Matcher

SIZES = 1, 2, 5, 20, 200, 1000
SAME_CAMERA = "nuaa_live", "pointing04", "essex", "muct"
SOURCES = *SAME_CAMERA, "lfw_sets", "lfw_strangers"
SPLITS = 10
TWINS = "m247", "m248"


class Sitter(NamedTuple):
    source: str
    name: str
    enrolled: np.ndarray
    visits: list[np.ndarray]


def read(model: Model, data: Path, sources: Sequence[str] = SOURCES) -> list[Sitter]:
    """Everyone's first take to enrol, and their later ones as visits."""

    def vectors(take: Path) -> np.ndarray:
        views = []
        for picture in map(Picture, frames_of(take)):
            middle = complex(picture.width, picture.height) / 2
            faces = [f for f in model.finder.search(picture) if abs(f.turn) < 0.35]
            if faces:
                face = min(faces, key=lambda f: abs(f.placement.centre - middle) / f.box[2])
                views.append(model.view(picture, face).vector)
        return np.array(views)

    sitters = []
    for source in sources:
        for person in people_of(data / source):
            first, *later = map(vectors, takes_of(person))
            length = 1 if source == "lfw_sets" else WINDOW
            visits = [t[at : at + length] for t in later for at in range(0, len(t), length)]
            if len(first):
                sitters.append(Sitter(source, person.name, first, visits))
    return sitters


def matchers(model: Model, gallery: list[Sitter]) -> dict[str, Callable[[np.ndarray], np.ndarray]]:
    method = model.method
    references = [method.reference(sitter.enrolled) for sitter in gallery]
    means = np.array([unit(sitter.enrolled.mean(axis=0)) for sitter in gallery])

    def by_angles(matcher: Matcher) -> Callable[[np.ndarray], np.ndarray]:
        return lambda visit: np.sqrt(matcher.scores(input_of(model, visit)))

    return {
        "Averaged": lambda visit: means @ unit(visit.mean(axis=0)),
        "MSM": by_angles(Matcher(None, references)),
        "Multiple CMSM, prior": by_angles(method.matcher(method.constraints, references)),
        "Multiple CMSM, relearnt": by_angles(
            method.matcher(method.relearnt(references), references)
        ),
    }


def input_of(model: Model, visit: np.ndarray) -> np.ndarray:
    views = model.method.new_input()
    for vector in visit:
        views.add(vector)
    return views.basis


def compare(model: Model, sitters: list[Sitter], source: str) -> None:
    """Genuine visits over the threshold that 1 in 1,000 same-source comparisons pass.

    With that, how far the cosine of the visit at the lowest tenth lies above the threshold.
    """
    rng, mates = np.random.default_rng(0), [s for s in sitters if s.source == source]
    others = [sitter for sitter in sitters if sitter.source != source]
    visits = [(s, visit) for s in mates for visit in s.visits or np.array_split(s.enrolled, 4)]
    print(f"\n| {source}: people enrolled | {' | '.join(matchers(model, mates))} |")
    for size in SIZES:
        genuine, impostor = [], []
        for start in range(0, len(mates), taken := min(size, len(mates) // 2 + 1)):
            enrolled = mates[start : start + taken]
            filler = [others[at] for at in rng.permutation(len(others))[: size - len(enrolled)]]
            scorers = matchers(model, enrolled + filler).values()
            for sitter, visit in visits:
                scores = np.array([score(visit)[: len(enrolled)] for score in scorers]).T
                names = [each.name for each in enrolled]
                if sitter.name not in names:
                    impostor += list(scores)
                elif sitter.visits:
                    genuine.append(scores[names.index(sitter.name)])
        passed = (np.array(genuine) > np.quantile(impostor, 0.999, axis=0)).sum(axis=0)
        leads = np.quantile(genuine, 0.1, axis=0) - np.quantile(impostor, 0.999, axis=0)
        cells = (f"{n}/{len(genuine)}, {lead:+.2f}" for n, lead in zip(passed, leads, strict=True))
        print(f"| {size} | {' | '.join(cells)} |")


def decide(model: Model, sitters: list[Sitter], source: str) -> None:
    """A random half of one set's people are enrolled and all visit, SPLITS times over."""
    mates = [sitter for sitter in sitters if sitter.source == source and sitter.name != TWINS[1]]
    counts, rng, confused = np.zeros((2, 3), int), np.random.default_rng(0), set()
    for _ in range(SPLITS):
        enrolled = [mates[at] for at in rng.permutation(len(mates))[: len(mates) // 2]]
        snapshot = snapshot_of(model, enrolled)
        for sitter in mates:
            known = any(each is sitter for each in enrolled)
            for visit in sitter.visits if known else [sitter.enrolled[:WINDOW], *sitter.visits]:
                name, granted = verdict(model, snapshot, visit)
                right = name == sitter.name if known else name is not None
                counts[int(not known)] += 1, right, right and granted
                if name not in (None, sitter.name):
                    confused.add(frozenset((name, sitter.name)))
    print("", source, len(mates) // 2, *counts.ravel(), len(confused), "", sep=" | ")


def small_galleries(model: Model, sitters: list[Sitter], source: str) -> None:
    """One set's people are dealt into small galleries, and everyone else visits each once."""
    mates = [s for s in sitters if s.source == source and s.name != TWINS[1] and s.visits]
    rng, cells = np.random.default_rng(0), []
    for size in SIZES[:4]:
        order, named = rng.permutation(len(mates)), list[bool]()
        for start in range(0, len(mates) - size + 1, size):
            enrolled = order[start : start + size]
            snapshot = snapshot_of(model, [mates[at] for at in enrolled])
            visits = (s.visits[0] for at, s in enumerate(mates) if at not in enrolled)
            named += [verdict(model, snapshot, visit)[0] is not None for visit in visits]
        cells.append(f"{sum(named)} of {len(named):,}")
    print(f"| {source} | {' | '.join(cells)} |")


def snapshot_of(model: Model, enrolled: list[Sitter]) -> Snapshot:
    people = [Person(number, sitter.name, 1, 1) for number, sitter in enumerate(enrolled)]
    return Snapshot(model, people, [model.method.reference(s.enrolled) for s in enrolled], 1e-3)


def verdict(model: Model, snapshot: Snapshot, visit: np.ndarray) -> tuple[str | None, bool]:
    """The first name given as the views come in, and whether the door's level is ever reached."""
    views, name, granted = model.method.new_input(), None, False
    for tries, vector in enumerate(visit, 1):
        views.add(vector)
        if person := snapshot.judge(views.basis, tries).person:
            name = name or person.name
            granted |= snapshot.proves(person.id, views.basis, vector, tries, alone=False)
    return name, granted


def main(data: Path) -> None:
    model = Model(Pack.load())
    sitters = read(model, data)
    for source in "nuaa_live", "lfw_sets":
        compare(model, sitters, source)
    print("\n| Set | Enrolled | Own visits | named | door | Strangers | named | door | Pairs |")
    for source in *SAME_CAMERA, "lfw_sets":
        decide(model, sitters, source)
    print(f"\n| Strangers named, by people enrolled | {' | '.join(map(str, SIZES[:4]))} |")
    for source in "essex", "muct":
        small_galleries(model, sitters, source)
    twins = [sitter for sitter in sitters if sitter.name in TWINS]
    for enrolled in twins[:1], twins[1:], twins:
        snapshot = snapshot_of(model, enrolled)
        seen = {t.name: [verdict(model, snapshot, visit) for visit in t.visits] for t in twins}
        print(f"twins enrolled {[twin.name for twin in enrolled]}: (name, door level) {seen}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the measurement sets (docs/accuracy.md)")
    main(**vars(parser.parse_args()))
