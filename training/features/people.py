"""People for the prior and the thresholds, seen through the box's own finder and features."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from tqdm import tqdm

from edge.deciding.calibrate import Population, Subject
from edge.deciding.sitter import Sitter
from training.data import sets
from training.data.label import Labels

SAME_PERSON = 0.55  # FairFace shows some people twice. The teacher's cosine finds them.
CHILDREN = ("0-2", "3-9")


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
        p: sitter.subject(sets.read_image(wide / p.path.name), rng)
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
    london = sets.images(data / "london" / "neutral_front")
    studio = [sitter.subject(sets.read_image(path), rng) for path in london]
    everyone = [subject for group in groups.values() for subject in group]
    return [list(groups.values()), [[subject for subject in studio if subject]], [everyone]]
