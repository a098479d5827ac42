"""How well the finder places the four points, and how often it sees a face where there is none.

python -m benchmarks.finder DATA [--empty PHOTO...]
"""

import argparse
import csv
from pathlib import Path

import cv2
import numpy as np

from edge.finding.face import NOSTRILS, PUPILS, as_complex
from edge.finding.finder import Finder
from edge.finding.pyramid import Pyramid
from edge.packs.pack import Pack
from training.data.sets import read_image

TOLERANCE = 0.1  # Of the distance between the marked pupils.


def point_counts(finder: Finder, muct: Path, step: int = 1) -> tuple[int, int, np.ndarray]:
    """Photos, faces found, and right (pupils, nostrils) without and with separability."""
    with (muct / "landmarks.csv").open() as table:
        rows = [row for row in list(csv.reader(table))[1::step] if all(row)]
    found, right = 0, np.zeros((2, 2), int)
    for file, *numbers in rows:
        marks = as_complex(np.array(numbers, float).reshape(2, 2, 2))
        pyramid = Pyramid(read_image(muct / file, cv2.IMREAD_GRAYSCALE))
        faces = finder.search(pyramid)
        for face in [f for f in faces if abs(f.placement.centre - marks.mean()) < f.box[2] / 3][:1]:
            found += 1
            for row, each in enumerate((face, finder.spots.refine(pyramid, face))):
                errors = np.abs([each.points[PUPILS], each.points[NOSTRILS]] - marks)
                right[row] += errors.max(axis=1) <= TOLERANCE * abs(marks[0, 0] - marks[0, 1])
    return len(rows), found, right


def main(data: Path, empty: list[Path]) -> None:
    finder = Finder(Pack.load())
    photos, found, right = point_counts(finder, data / "muct")
    print(f"faces found: {found} of {photos}")
    for name, (pupils, nostrils) in zip(("without", "with"), right, strict=True):
        print(f"{name} separability: both pupils {pupils}, both nostrils {nostrils}")
    if empty:
        fooled = [path for path in empty if finder.find(read_image(path, cv2.IMREAD_GRAYSCALE))]
        print(
            f"face-free photos that yield a face: {len(fooled)} of {len(empty)}", *fooled, sep="\n"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the measurement sets (docs/accuracy.md)")
    parser.add_argument("--empty", type=Path, nargs="+", default=[], help="photos with no face")
    main(**vars(parser.parse_args()))
