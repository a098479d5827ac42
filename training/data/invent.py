"""Invents people by blending and reshaping real faces, and has the teacher label them."""

from pathlib import Path

import cv2
import numpy as np

from edge.finding.face import EYE_SPAN, Face, as_complex, as_pairs
from training.data import sets
from training.data.label import Labels, missing_chunks
from training.data.synthesis import GRID, expose, smooth_noise
from training.data.teacher import Teacher

LEAST_SCORE = 0.75
POSE_CELL_PX = 4.0  # Faces are blended when their aligned nose tips share a cell this wide.


def nose_offsets(labels: Labels, rows: np.ndarray) -> np.ndarray:
    """How far each aligned nose tip lies from the template's: a stand-in for yaw and pitch."""
    turns = [Face(points, 1.0).turn for points in as_complex(labels.points[rows])]
    return as_pairs(np.array(turns) * EYE_SPAN)


def usable_faces(data: Path, labels: Labels) -> tuple[np.ndarray, np.ndarray]:
    """The rows to train on, and how often to draw each.

    Men and women are drawn equally. Profiles, children and blurred faces are drawn less often,
    since the box meets or accepts few of them.
    """
    portraits = sets.portraits(data)
    held_out = np.array([portrait.held_out for portrait in portraits])
    rows = np.flatnonzero((labels.faces[:, 14] > LEAST_SCORE) & ~held_out)
    men = np.array([portraits[row].gender == "Male" for row in rows])
    weights = np.where(men, (~men).sum() / men.sum(), 1.0)
    weights[[portraits[row].age == "3-9" for row in rows]] *= 0.3
    weights[np.abs(nose_offsets(labels, rows)[:, 0]) > 16] *= 0.4
    detail = np.array([cv2.Laplacian(labels.crops[row, 32:100, 24:88], 3).std() for row in rows])
    weights[detail < np.quantile(detail, 0.2)] *= 0.5
    return rows, weights / weights.sum()


def _blend(rng: np.random.Generator, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Take regions from each face, with the second relit like the first so that no seam shows."""
    field = smooth_noise(rng, int(rng.integers(3, 7)))
    field = field + field[:, ::-1]  # Both eyes should come from one person.
    field -= np.median(field[36:100:4, 28:84:4])
    share = 1 / (1 + np.exp(-rng.uniform(1, 4) * field))
    light = cv2.blur(first + 8, (35, 35)) / cv2.blur(second + 8, (35, 35))
    return np.asarray(first * share + second * light * (1 - share))


def _reshape(rng: np.random.Generator, face: np.ndarray) -> np.ndarray:
    across, down = smooth_noise(rng, 6), smooth_noise(rng, 6)
    strength = rng.uniform(0.15, 0.9)
    x, y = (
        GRID[0] + strength * (across - across[:, ::-1]),
        GRID[1] + strength * (down + down[:, ::-1]),
    )
    return cv2.remap(face, x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)


def invent_faces(data: Path, models: Path, work: Path, count: int, seed: int) -> None:
    teacher, real = Teacher(models), Labels.load(work / "portraits")
    rows, weights = usable_faces(data, real)
    offsets = nose_offsets(real, rows)
    mirrored = offsets[:, 0] < 0
    cells = np.floor(np.c_[np.abs(offsets[:, 0]), offsets[:, 1]] / POSE_CELL_PX) @ [1, 1000]
    alike = {cell: np.flatnonzero(cells == cell) for cell in np.unique(cells)}

    def face(at: int) -> np.ndarray:
        return expose(real.crops[rows[at], :, :: -1 if mirrored[at] else 1].astype(np.float32))

    for chunk, labels in missing_chunks(work / "invented", count):
        rng = np.random.default_rng([seed, chunk.start])
        for at, first in enumerate(rng.choice(len(rows), len(chunk), p=weights)):
            blend = _blend(rng, face(first), face(rng.choice(alike[cells[first]])))
            crop = _reshape(rng, blend).clip(0, 255).astype(np.uint8)[:, :: rng.choice([-1, 1])]
            labels.crops[at], labels.embeddings[at] = crop, teacher.embed(crop)
