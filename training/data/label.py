"""Has the teacher label every portrait: its points, its aligned grey crop and its embedding."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from training.data import sets
from training.data.teacher import CROP_SIZE, Teacher

PORTRAIT_SIZE = 224
DETECTED_SIZE, DETECTED_MARGIN = 112, 24  # YuNet misses faces that fill its whole input.
CHUNK = 5000


@dataclass
class Labels:
    """One row per portrait. A face row of zeros means that the teacher found none."""

    faces: np.ndarray  # (n, 15), as Teacher.detect, in a PORTRAIT_SIZE square
    crops: np.ndarray  # (n, CROP_SIZE, CROP_SIZE) grey
    embeddings: np.ndarray  # (n, 128)

    @property
    def points(self) -> np.ndarray:
        return self.faces[:, 4:14].reshape(-1, 5, 2)

    @classmethod
    def load(cls, folder: Path) -> "Labels":
        chunks = [np.load(path) for path in sorted(folder.glob("*.npz"))]
        if not chunks:
            raise FileNotFoundError(f"no labels in {folder}; run the earlier training steps first")
        names = ("faces", "crops", "embeddings")
        return cls(*(np.concatenate([chunk[name] for chunk in chunks]) for name in names))

    @classmethod
    def empty(cls, count: int) -> "Labels":
        return cls(
            np.zeros((count, 15), np.float32),
            np.zeros((count, CROP_SIZE, CROP_SIZE), np.uint8),
            np.zeros((count, 128), np.float32),
        )


def missing_chunks(folder: Path, count: int) -> Iterator[tuple[range, Labels]]:
    """Yield the rows still to do with labels to fill, and save each chunk once it is filled."""
    folder.mkdir(parents=True, exist_ok=True)
    for start in tqdm(range(0, count, CHUNK), folder.name):
        path = folder / f"{start:08}.npz"
        if not path.exists():
            rows = range(start, min(start + CHUNK, count))
            labels = Labels.empty(len(rows))
            yield rows, labels
            with path.with_suffix(".part").open("wb") as file:
                np.savez(file, **vars(labels))
            path.with_suffix(".part").replace(path)


def read_portrait(path: Path, flags: int = cv2.IMREAD_COLOR) -> np.ndarray:
    image = sets.read_image(path, flags)
    return cv2.resize(image, (PORTRAIT_SIZE, PORTRAIT_SIZE), interpolation=cv2.INTER_AREA)


def _main_face(teacher: Teacher, image: np.ndarray) -> np.ndarray | None:
    small = cv2.resize(image, (DETECTED_SIZE, DETECTED_SIZE), interpolation=cv2.INTER_AREA)
    faces = teacher.detect(np.pad(small, [(DETECTED_MARGIN,) * 2] * 2 + [(0, 0)]))
    if not len(faces):
        return None
    face = faces[np.argmax(faces[:, 2] * faces[:, 3])]
    face[[0, 1, *range(4, 14)]] -= DETECTED_MARGIN
    face[:14] *= PORTRAIT_SIZE / DETECTED_SIZE
    return np.asarray(face)


def label_portraits(data: Path, models: Path, work: Path) -> None:
    teacher, portraits = Teacher(models), sets.portraits(data)
    for rows, labels in missing_chunks(work / "portraits", len(portraits)):
        for at, row in enumerate(rows):
            image = read_portrait(portraits[row].path)
            if (face := _main_face(teacher, image)) is None:
                continue
            grey = cv2.GaussianBlur(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), (3, 3), 0.6)
            crop = teacher.align(grey, face[4:14].reshape(5, 2))
            # The mean with the mirror image is a steadier target than either alone.
            both = teacher.embed(crop) + teacher.embed(crop[:, ::-1])
            labels.faces[at], labels.crops[at] = face, crop
            labels.embeddings[at] = both / np.linalg.norm(both)
