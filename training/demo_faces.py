"""The model behind `edge.synthetic`: principal components of the London Set's shapes and skin.

    python -m training.demo_faces DATA

Only the leading components are kept, and not where any real person lies among them.
"""

import argparse
from pathlib import Path

import cv2
import numpy as np

from edge.finding.face import Placement, as_complex, as_pairs
from edge.packs.pack import write_pack
from edge.synthetic.people import FACE_AREA, FOLDER, GRID, SHEET, SHEET_SIZE
from training.data import sets
from training.data.synthesis import head_depth

COMPONENTS = 40
SHRINK = 4  # The photos are decoded this much smaller, which is still finer than the model.
OUTLINE = [*range(134, 145), 112, 113, 114, *range(133, 124, -1), 111, 110, 109]
INNER = [*range(109), *range(158, 183)]  # Not the ears, hair or neck, which are drawn.
SHAPE_CELL, TINT_CELL = 5, 4  # Both vary slowly, so one value serves this many pixels a side.
BROW_ROWS = 72, 82  # From the forehead to the top of the brows, on the sheet.
LOOSENESS = 1e-3  # Lets the spline miss a mark a little.
SHARES = {"shade": 1.0, "tint": 0.3, "shape": 1.0}  # Each field's say in the components.


def _aligned(file: Path) -> tuple[np.ndarray, Placement]:
    """A face's marks on the sheet, and the way from the sheet to its shrunk photo."""
    marks = as_complex((np.loadtxt(file, skiprows=1, max_rows=189) + 0.5) / SHRINK - 0.5)
    five = np.r_[marks[:2], marks[[53, 54, 59, 60]].mean(), marks[[87, 93]]]
    placement = SHEET.within(Placement.of(five))
    return placement.inverse().place(marks), placement


def _spline(knots: np.ndarray, places: np.ndarray) -> np.ndarray:
    """The matrix that spreads values at the knots over `places`, fading far from the face."""

    def kernel(points: np.ndarray) -> np.ndarray:
        apart = np.abs(points[:, None] - knots) / 20
        return np.asarray((1 + apart) * np.exp(-apart))

    fit = np.linalg.inv(kernel(knots) + LOOSENESS * np.eye(len(knots)))
    return np.asarray(kernel(places) @ fit)


def _coarse(field: np.ndarray, cell: int) -> np.ndarray:
    return cv2.resize(field, None, fx=1 / cell, fy=1 / cell, interpolation=cv2.INTER_AREA)


def _mask(outline: np.ndarray) -> np.ndarray:
    """Opaque inside the face, with an edge that is softest at the hairline."""
    inside = np.zeros(GRID.shape[1:], np.uint8)
    cv2.fillPoly(inside, [as_pairs(outline).round().astype(np.int32)], (1,))
    rounded = (cv2.GaussianBlur(inside.astype(np.float32), (0, 0), 3) > 0.5).astype(np.uint8)
    inset = cv2.distanceTransform(rounded, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    softness = np.interp(GRID[1], [70, 100], [5, 2.5])
    return np.asarray(((inset - 0.5) / softness).clip(0, 1)[FACE_AREA])


def _without_hair(faces: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Each person gets the usual forehead and edges in their own tone, as fringes would ghost."""
    usual = np.median(faces, axis=0)
    tones = np.median((faces - usual)[:, mask == 1], axis=1)[:, None, None]
    inside = (2 * cv2.GaussianBlur(mask, (0, 0), 3) - 1).clip(0, 1)
    own = inside * np.interp(GRID[1][FACE_AREA], BROW_ROWS, [0, 1])
    return np.asarray(usual + tones + own[..., None] * (faces - usual - tones))


def _components(fields: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """One set of weights drives every field, so that shape and skin suit each other."""
    centred = {name: field - field.mean(axis=0) for name, field in fields.items()}
    rows = [SHARES[n] * f.reshape(len(f), -1) / np.linalg.norm(f) for n, f in centred.items()]
    people = np.linalg.eigh(sum(row @ row.T for row in rows))[1][:, ::-1][:, :COMPONENTS].T
    people *= np.sign(np.sum(people**3, axis=1, keepdims=True))  # A sign that any LAPACK agrees on.
    weights = people * np.sqrt(people.shape[1])
    arrays = {"range": np.quantile(weights, [0.02, 0.98], axis=1).round(1)}
    for name, field in centred.items():
        modes = np.tensordot(weights, field, 1) / len(field)
        steps = np.abs(modes).reshape(COMPONENTS, -1).max(axis=1) / 127
        arrays[f"{name}.mean"] = fields[name].mean(axis=0).astype(np.float32)
        arrays[f"{name}.modes"] = (modes.T / steps).T.round().astype(np.int8)
        arrays[f"{name}.steps"] = steps
    return arrays


def _depth() -> np.ndarray:
    head = head_depth()
    sheet = cv2.warpAffine(
        head - head.min(), SHEET.inverse().matrix(), SHEET_SIZE, borderMode=cv2.BORDER_REPLICATE
    )
    sheet *= np.interp(GRID[1], [10, 50, 160, 185], [0, 1, 1, 0])  # The shoulders do not turn.
    return np.asarray(cv2.GaussianBlur(sheet, (0, 0), 2.5), np.float16)


def face_model(data: Path) -> dict[str, np.ndarray]:
    photos = sets.images(data / "london" / "neutral_front")
    shapes, placements = zip(*(_aligned(p.with_suffix(".tem")) for p in photos), strict=True)
    mean, used, grid = np.mean(shapes, axis=0), INNER + OUTLINE, GRID[0] + 1j * GRID[1]
    spread, mask = _spline(mean[used], grid.ravel()), _mask(mean[OUTLINE])
    faces, shifts = [], []
    for path, shape, placement in zip(photos, shapes, placements, strict=True):
        shift = as_complex(spread @ as_pairs((shape - mean)[used])).reshape(grid.shape)
        source = as_pairs(placement.place(grid + shift)[FACE_AREA]).astype(np.float32)
        photo = sets.read_image(path, cv2.IMREAD_REDUCED_COLOR_4).astype(np.float32)
        faces.append(cv2.remap(photo, source[..., 0], source[..., 1], cv2.INTER_CUBIC))
        shifts.append(_coarse(as_pairs(shift), SHAPE_CELL))
    # In logarithms, where a darker skin is an offset and not a loss of contrast.
    skins = _without_hair(np.log(np.clip(faces, 12, 255)), mask)
    shades = skins.mean(axis=3)
    tints = np.array([_coarse(tint, TINT_CELL) for tint in skins - shades[..., None]])
    arrays = _components({"shade": shades, "tint": tints, "shape": np.array(shifts)})
    return arrays | {"mask": (255 * mask).round().astype(np.uint8), "depth": _depth()}


def write_face_model(data: Path, folder: Path = FOLDER) -> None:
    credit = "Face Research Lab London Set, DeBruine and Jones 2017, CC BY 4.0"
    write_pack(folder, {"learnt_from": credit}, face_model(data))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Rebuild the demo's face model.")
    parser.add_argument("data", type=Path, help="the training data, of which london/ is read")
    write_face_model(parser.parse_args().data)
