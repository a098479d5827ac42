"""People for the prior and the thresholds, seen through the box's own finder and features."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from edge.deciding.calibrate import Population, Subject
from edge.deciding.method import unit
from edge.features.kinds import Features
from edge.finding.face import Face
from edge.finding.finder import Finder
from edge.picture import Picture
from edge.quality import TO_ENROL, Glance
from training.data import sets
from training.data.label import Labels
from training.data.synthesis import photograph, smooth_noise

ENROLLED_VIEWS, VISIT_VIEWS = 3, 4
SAME_PERSON = 0.55  # FairFace shows some people twice. The teacher's cosine finds them.
CHILDREN = ("0-2", "3-9")
SIDE = 288  # Photos are shrunk to this, which leaves faces as large as a door camera sees them.


class Sitter:
    """Turns one photo into as many views as wanted, each with its own light and camera."""

    def __init__(self, finder: Finder, features: Features) -> None:
        self._finder, self._features = finder, features

    def views(self, path: Path, count: int, rng: np.random.Generator) -> np.ndarray | None:
        """Unit vectors, the untouched photo's first. None if the face would not be enrolled."""
        grey = sets.read_image(path, cv2.IMREAD_GRAYSCALE)
        picture = Picture(cv2.resize(grey, (SIDE, SIDE), interpolation=cv2.INTER_AREA))
        middle = SIDE * (0.5 + 0.5j)
        faces = [
            f for f in self._finder.search(picture) if abs(f.placement.centre - middle) < SIDE / 6
        ]
        if not faces or Glance(picture, faces[0]).fault(TO_ENROL):
            return None
        shots = [(picture, faces[0])]
        for _ in range(count - 1):
            light = np.exp(0.2 * smooth_noise(rng, 6, SIDE))
            shake = rng.normal(0, 0.012 * faces[0].placement.width, (7, 2)) @ [1, 1j]
            shots.append(
                (
                    Picture(photograph(rng, picture.level(0) * light)),
                    Face(faces[0].points + shake, 1.0),
                )
            )
        return np.array([unit(self._features(*shot)) for shot in shots])

    def subject(self, path: Path, rng: np.random.Generator) -> Subject | None:
        if (views := self.views(path, ENROLLED_VIEWS + VISIT_VIEWS - 1, rng)) is None:
            return None
        return Subject(views[:ENROLLED_VIEWS], np.vstack([views[:1], views[ENROLLED_VIEWS:]]))


def _held_out(data: Path, work: Path) -> Iterator[sets.Portrait]:
    """Each held-out person once."""
    portraits, embeddings = sets.portraits(data), Labels.load(work / "portraits").embeddings
    rows = [
        row for row, portrait in enumerate(portraits) if portrait.held_out and embeddings[row].any()
    ]
    repeated = np.tril(embeddings[rows] @ embeddings[rows].T, -1).max(axis=1) > SAME_PERSON
    return (portraits[row] for row, again in zip(rows, repeated, strict=True) if not again)


def strangers(sitter: Sitter, data: Path, work: Path, seed: int) -> dict[sets.Portrait, Subject]:
    """The held-out people who could be enrolled, infants aside."""
    rng, wide = np.random.default_rng(seed), data / "fairface" / "val_wide"
    portraits = [portrait for portrait in _held_out(data, work) if portrait.age != CHILDREN[0]]
    subjects = {
        p: sitter.subject(wide / p.path.name, rng)
        for p in tqdm(portraits, "strangers", mininterval=10)
    }
    return {portrait: subject for portrait, subject in subjects.items() if subject}


def populations(
    people: dict[sets.Portrait, Subject], sitter: Sitter, data: Path, seed: int
) -> list[Population]:
    """Look-alikes of one gender and race; people before one studio camera; and everyone."""
    rng, groups = np.random.default_rng(seed), defaultdict(list)
    for portrait, subject in people.items():
        if portrait.age not in CHILDREN:
            groups[portrait.gender, portrait.race].append(subject)
    studio = [sitter.subject(path, rng) for path in sets.images(data / "london" / "neutral_front")]
    everyone = [subject for group in groups.values() for subject in group]
    return [list(groups.values()), [[subject for subject in studio if subject]], [everyone]]
