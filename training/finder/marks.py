"""Pupil and nostril labels for FairFace, and the pattern subspaces that find them.

The teacher gives neither. The London Set's makers marked both, which is enough for first
patterns. Those find clear spots near the teacher's points in FairFace, and the clear spots give
better patterns. All the FairFace points are therefore model-labelled.
"""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from edge.finding.face import EYE_SPAN, MIRRORED, NOSTRILS, PUPILS, Face, Placement, as_complex
from edge.finding.locator import Locator
from edge.finding.pyramid import Pyramid
from edge.finding.spots import KINDS, RADII, SpotFinder
from edge.subspaces.basis import subspace_of
from training.data import sets
from training.data.label import PORTRAIT_SIZE, Labels, read_portrait
from training.finder.scenes import SCENE_SIDE, SURE_SCORE, Scene

PATTERN_DIMENSIONS = 10
TEACHER_REACH, LOCATOR_REACH = 0.2, 0.1  # How far off each one's guess may be, in eye spans.
CLEAR_SHARE = {"pupil": 0.7, "nostril": 0.55}
LONDON_SIZE = 1350
LONDON_PUPILS, LONDON_NOSTRIL_ENDS = [0, 1], [[65, 179], [182, 70]]
KEPT_SIZE = 128
KEPT = Placement.square(56 + 70j, 150, KEPT_SIZE)
MOST_PORTRAITS, PATTERN_PORTRAITS = 36_000, 3000

Sample = tuple[Pyramid, np.ndarray]  # An image and its points.


def _patterns(samples: list[Sample], clear: np.ndarray) -> dict[str, np.ndarray]:
    patches: dict[str, list[np.ndarray]] = {kind: [] for kind in RADII}
    cutter = SpotFinder({})
    for (pyramid, points), usable in zip(samples, clear, strict=True):
        for index, kind in KINDS.items():
            if usable[index]:
                patch = cutter.patch(pyramid, Face(points, 1.0), index).astype(np.float32)
                patches[kind].append((patch - patch.mean()) / (patch.std() + 1))
    return {
        kind: subspace_of(np.array(rows), PATTERN_DIMENSIONS).basis
        for kind, rows in patches.items()
    }


def _nostril_rule(points: np.ndarray) -> np.ndarray:
    """Weights that guess both nostrils from the teacher's five points, whatever the pose."""
    centred = points - points[:, :5].mean(axis=1, keepdims=True)
    centred /= np.array([Placement.of(row).step for row in points])[:, None]
    stacked = np.vstack([centred.real, centred.imag])
    ridge = stacked[:, :5].T @ stacked[:, :5] + 2.0 * len(points) * np.eye(5)
    weights = np.linalg.solve(ridge, stacked[:, :5].T @ stacked[:, NOSTRILS])
    return np.asarray(weights + (1 - weights.sum(axis=0)) / 5)


def _with_nostrils(samples: list[Sample], rule: np.ndarray) -> list[Sample]:
    return [(pyramid, np.r_[five, five @ rule]) for pyramid, five in samples]


def _mark(
    samples: list[Sample], patterns: dict[str, np.ndarray], reach: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each face's seven points, and which of them are clear spots."""
    finder = SpotFinder(patterns)
    guesses = np.array([points for _, points in samples])
    points, strength = guesses.copy(), np.zeros(guesses.shape)
    for row, (pyramid, _) in enumerate(tqdm(samples, "marks", mininterval=10)):
        face = Face(guesses[row], 1.0)
        for index in KINDS:
            spot = finder.find(pyramid, face, index, reach)
            points[row, index], strength[row, index] = (
                spot.point,
                spot.separability * spot.similarity**2,
            )
    clear = np.zeros(points.shape, bool)
    for kind, pair, tolerance in ("pupil", PUPILS, 0.22), ("nostril", NOSTRILS, 0.4):
        # Two spots that lie to each other as the guesses do are seldom a brow or a shadow.
        plausible = np.abs(np.diff(points[:, pair]) / np.diff(guesses[:, pair]) - 1) < tolerance
        least = np.quantile(strength[:, pair], 1 - CLEAR_SHARE[kind])
        clear[:, pair] = plausible & (strength[:, pair] > least)
    return np.where(clear, points, guesses), clear


def _kept(grey: np.ndarray, points: np.ndarray) -> Sample:
    crop, placement = np.empty((KEPT_SIZE, KEPT_SIZE), np.uint8), KEPT.within(Placement.of(points))
    Pyramid(grey).cut(placement, crop)
    return Pyramid(crop), placement.inverse().place(points)


def _london(portraits: list[sets.Portrait], labels: Labels) -> tuple[list[Sample], np.ndarray]:
    """The faces with their makers' points, and the rule that those give for nostrils."""
    samples, pairs = [], []
    for portrait, five in zip(portraits, as_complex(labels.points), strict=True):
        if (file := portrait.path.with_suffix(".tem")).exists() and five.any():
            marks = as_complex(np.loadtxt(file, skiprows=1, max_rows=189))
            five = (five + 0.5 + 0.5j) * LONDON_SIZE / PORTRAIT_SIZE
            nostrils = marks[LONDON_NOSTRIL_ENDS].mean(axis=1)
            grey = sets.read_image(portrait.path, cv2.IMREAD_GRAYSCALE)
            samples.append(_kept(grey, np.r_[marks[LONDON_PUPILS], five[2:], nostrils]))
            pairs.append(np.r_[five, nostrils])
    return samples, _nostril_rule(np.array(pairs))


def _fairface(data: Path, labels: Labels, scenes: list[Scene]) -> Iterator[Sample]:
    """The faces with surroundings first, then tight portraits."""
    for path, scene in zip(sets.scenes(data), scenes, strict=True):
        grey = sets.read_image(path, cv2.IMREAD_GRAYSCALE)
        for face, placement in zip(
            scene.faces[scene.sure], np.array(scene.placements)[scene.sure], strict=True
        ):
            if abs(placement[0]) * EYE_SPAN > 15:
                five = as_complex(face[4:14].reshape(5, 2)) + 0.5 + 0.5j
                yield _kept(grey, five * len(grey) / SCENE_SIDE - 0.5 - 0.5j)
    rows = zip(
        sets.portraits(data)[:MOST_PORTRAITS], labels.faces, as_complex(labels.points), strict=False
    )
    for portrait, face, five in rows:
        if face[14] > SURE_SCORE:
            yield _kept(read_portrait(portrait.path, cv2.IMREAD_GRAYSCALE), five)


def make_marks(data: Path, work: Path, scenes: list[Scene]) -> dict[str, np.ndarray]:
    """`crops`, their `points` and which are `clear`, and the `pupil` and `nostril` patterns."""
    if not (saved := work / "marks.npz").exists():
        labels = Labels.load(work / "portraits")
        london, rule = _london(sets.portraits(data), labels)
        patterns = _patterns(london, np.ones((len(london), 7), bool))
        samples = list(_fairface(data, labels, scenes))
        some = samples[-PATTERN_PORTRAITS:]
        for _ in range(2):
            points, clear = _mark(_with_nostrils(some, rule), patterns, TEACHER_REACH)
            patterns = _patterns([(s[0], row) for s, row in zip(some, points, strict=True)], clear)
            pairs = np.c_[[five for _, five in some], points[:, NOSTRILS]]
            rule = _nostril_rule(pairs[clear[:, NOSTRILS].all(axis=1)])
        points, clear = _mark(_with_nostrils(samples, rule), patterns, TEACHER_REACH)
        crops = np.array([pyramid.level(0) for pyramid, _ in samples])
        np.savez(saved, crops=crops, points=points, clear=clear, allow_pickle=False, **patterns)
    with np.load(saved) as file:
        return dict(file)


def mark_again(marks: dict[str, np.ndarray], locator: Locator) -> dict[str, np.ndarray]:
    """Better marks and patterns from a first locator, which averages out the teacher's noise."""
    samples = []
    for crop, points in zip(marks["crops"], marks["points"], strict=True):
        placement, views = Placement.of(points), []
        mirror = Placement.of((KEPT_SIZE - 1 - points.conj())[MIRRORED])
        for image, guess in (crop, placement), (crop[:, ::-1], mirror):
            views.append(locator.locate(Pyramid(image), guess).points)
        samples.append(
            (Pyramid(crop), (views[0] + (KEPT_SIZE - 1 - views[1].conj())[MIRRORED]) / 2)
        )
    points, clear = _mark(samples, marks, LOCATOR_REACH)
    some = [(s[0], row) for s, row in zip(samples[:PATTERN_PORTRAITS], points, strict=False)]
    return {**marks, "points": points, "clear": clear, **_patterns(some, clear[:PATTERN_PORTRAITS])}
