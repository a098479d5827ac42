"""The shipped constraints for the 210-value pattern.

The training data has one photo a person, so each person's set is synthesised: their head is lit
from many sides and turned a little. Bagging then runs with the second paper's parameters.
"""

from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from edge.features.patterns import NOSTRIL_DROP, PATTERNS
from edge.finding.face import EYE_SPAN, PUPILS, TEMPLATE, as_pairs
from edge.subspaces.basis import subspace_of
from edge.subspaces.constraints import Cut, bagging
from training.data.heads import Head, london_heads
from training.data.synthesis import GRID

DIMENSIONS, ROWS, CONSTRAINTS, BAG_SIZE = 30, 170, 10, 8
FRAMES = 100
ASYMMETRY_WEIGHT = (
    0.25  # The best of 1, 0.75, 0.5 and 0.25 on synthetic heads kept out of training.
)
STANCE_SPREAD, TURN_SPREAD = np.radians(4), np.radians(2)  # Between people, and within a set.
FRAMING_SPREAD, POINT_SPREAD = 0.7, 0.25  # The same for the found points, in template pixels.
NOSE_SPREAD = 1.5  # Noses differ in length, which shows when the nostrils are hidden.


def _lamps(rng: np.random.Generator, count: int) -> np.ndarray:
    """Directions from anywhere in front to a little behind, and more often high than low."""
    side, rise = np.radians(rng.uniform([-115, -45], [115, 70], (count, 2))).T
    return np.column_stack(
        [np.sin(side) * np.cos(rise), -np.sin(rise), np.cos(side) * np.cos(rise)]
    )


def synthetic_set(rng: np.random.Generator, head: Head) -> np.ndarray:
    """One head's patterns, each under one lamp and the faint light that the room sends back."""
    gloss, stance = rng.uniform(10, 60), rng.normal(0, STANCE_SPREAD, 2)
    nose = TEMPLATE[PUPILS].mean() + 1j * rng.normal(NOSTRIL_DROP * EYE_SPAN, NOSE_SPREAD)
    points = rng.normal(as_pairs(np.r_[TEMPLATE[PUPILS], nose]), FRAMING_SPREAD)
    direct = np.array([head.shading(lamp, gloss) for lamp in _lamps(rng, FRAMES)])
    patterns = []
    for lit in direct:
        room = rng.choice(direct, 4).mean(axis=0) * np.exp(rng.uniform(np.log(0.05), np.log(0.5)))
        x, y = GRID - head.depth * rng.normal(stance, TURN_SPREAD).astype(np.float32)[:, None, None]
        turned = cv2.remap((lit + room).astype(np.float32), x, y, cv2.INTER_LINEAR)
        grey = (0.8 * turned + rng.normal(2, 1, turned.shape)).clip(0, 255).astype(np.uint8)
        found = rng.normal(points, POINT_SPREAD)
        patterns.append(PATTERNS["gradient"].from_points(grey, found[:2], found[2:]))
    return np.array(patterns)


def _damp_asymmetry(constraints: np.ndarray) -> np.ndarray:
    """Weight down what differs between the two halves of a pattern.

    Faces are nearly symmetric and side light is not. This holds for real faces too, whereas the
    exact shadows that Bagging removes are only as true as the heads.
    """
    pictures = constraints.reshape(*constraints.shape[:2], *PATTERNS["gradient"].shape)
    symmetric = (pictures + pictures[..., ::-1]) / 2
    damped = symmetric + ASYMMETRY_WEIGHT * (pictures - symmetric)
    return np.asarray(damped.reshape(constraints.shape))


def pattern_constraints(data: Path, seed: int = 0) -> np.ndarray:
    """The pack's `pattern.constraints`: float32 (10, 170, 210)."""
    rng, bases = np.random.default_rng(seed), []
    for number, head in enumerate(tqdm(list(london_heads(rng, data)), "constraints")):
        either = head.mirrored() if number % 2 else head
        bases.append(subspace_of(synthetic_set(rng, either), DIMENSIONS).basis)
    return _damp_asymmetry(bagging(bases, Cut(ROWS), CONSTRAINTS, BAG_SIZE, rng))
