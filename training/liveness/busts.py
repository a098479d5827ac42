"""People with their surroundings, and rough mattes that lift them off their backgrounds."""

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from tqdm import tqdm

from edge.finding.face import Placement, as_pairs
from edge.finding.finder import Finder
from edge.liveness.surroundings import CENTRE, SIDE
from edge.packs.pack import Pack
from training.data import sets

CANVAS = 128
ON_CANVAS = Placement.square(CENTRE, SIDE, CANVAS).inverse()  # From the template's pixels.
MOST_TURN = 0.5
PHOTO_SIZE, MATTE_SIZE = 224, 64
# Half outlines from the crown downwards, as offsets from the midline and heights in the template.
SURELY_PERSON = (5j, 26 + 20j, 33 + 60j, 20 + 110j, 25 + 150j, 45 + 200j)
LIKELY_PERSON = (-18j, 36 - 5j, 52 + 45j, 42 + 100j, 38 + 122j, 100 + 150j, 118 + 200j)
MAYBE_PERSON = (-42j, 55 - 25j, 76 + 45j, 78 + 105j, 125 + 125j, 130 + 200j)


class Busts(NamedTuple):
    """Stacks of uint8 canvases."""

    photos: np.ndarray
    mattes: np.ndarray
    seen: np.ndarray  # Zero beyond the photo's edge.


def fill(canvas: np.ndarray, outline: np.ndarray, value: float) -> np.ndarray:
    """Fill a polygon that is given in the template's pixels."""
    corners = (as_pairs(ON_CANVAS.place(outline)) * 16).astype(np.int32)
    return cv2.fillPoly(canvas, [corners], (value,), cv2.LINE_8, 4)


def _matte(photo: np.ndarray) -> np.ndarray:
    labels: np.ndarray = np.full((CANVAS, CANVAS), cv2.GC_BGD, np.uint8)
    for half, label in (
        (MAYBE_PERSON, cv2.GC_PR_BGD),
        (LIKELY_PERSON, cv2.GC_PR_FGD),
        (SURELY_PERSON, cv2.GC_FGD),
    ):
        fill(labels, CENTRE.real + np.r_[half, -np.conj(half)[::-1]], label)
    small = cv2.resize(photo, (MATTE_SIZE, MATTE_SIZE), interpolation=cv2.INTER_AREA)
    labels = cv2.resize(labels, (MATTE_SIZE, MATTE_SIZE), interpolation=cv2.INTER_NEAREST)
    behind, person = np.zeros((2, 1, 65))  # OpenCV's colour models.
    cv2.grabCut(small, labels, (0, 0, 0, 0), behind, person, 1, cv2.GC_INIT_WITH_MASK)
    matte = cv2.medianBlur(np.isin(labels, (cv2.GC_FGD, cv2.GC_PR_FGD)) * np.uint8(255), 5)
    return cv2.resize(matte, (CANVAS, CANVAS))


def _bust(finder: Finder, path: Path) -> tuple[np.ndarray, np.ndarray, np.ndarray] | None:
    photo = sets.read_image(path, cv2.IMREAD_REDUCED_COLOR_2)
    photo = cv2.resize(photo, (PHOTO_SIZE, PHOTO_SIZE), interpolation=cv2.INTER_AREA)
    grey, middle = cv2.cvtColor(photo, cv2.COLOR_BGR2GRAY), len(photo) * (0.5 + 0.5j)
    faces = [f for f in finder.find(grey) if abs(f.placement.centre - middle) < len(photo) / 8]
    if not faces or abs(faces[0].turn) > MOST_TURN:
        return None
    # FairFace pads with black, which would pass for a bezel.
    black = cv2.morphologyEx((grey < 2).astype(np.uint8), cv2.MORPH_OPEN, np.ones((5, 5)))
    inside = 1 - cv2.dilate(black, np.ones((5, 5)))
    matrix, size = faces[0].placement.inverse().within(ON_CANVAS).matrix(), (CANVAS, CANVAS)
    photo = cv2.warpAffine(cv2.blur(photo, (2, 2)), matrix, size, borderMode=cv2.BORDER_REFLECT)
    seen = cv2.warpAffine(inside, matrix, size, flags=cv2.INTER_NEAREST)
    if seen.mean() < 0.6:
        return None
    return cv2.cvtColor(photo, cv2.COLOR_BGR2GRAY), _matte(photo), seen


def busts(paths: list[Path], saved: Path) -> Busts:
    if not saved.exists():
        finder = Finder(Pack.load())
        found = (_bust(finder, path) for path in tqdm(paths, saved.stem, mininterval=20))
        np.save(saved, np.stack([bust for bust in found if bust is not None], axis=1))
    return Busts(*np.load(saved))
