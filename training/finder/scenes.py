"""Whole photos with every face that the teacher sees in them, however faintly."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from edge.finding.face import Placement, as_complex
from training.data import sets
from training.data.teacher import Teacher

FAINT_SCORE, SURE_SCORE = 0.3, 0.75
SCENE_SIDE, ROOM_SIDE = 224, 640  # The longer side at which each kind is labelled and kept.
HELD_OUT_ROOMS = 300


@dataclass(frozen=True)
class Scene:
    grey: np.ndarray
    faces: np.ndarray  # As Teacher.detect.

    @property
    def placements(self) -> list[Placement]:
        return [Placement.of(as_complex(face[4:14].reshape(5, 2))) for face in self.faces]

    @property
    def sure(self) -> np.ndarray:
        return np.asarray(self.faces[:, 14] > SURE_SCORE)


def _read(path: Path, side: int, flags: int) -> np.ndarray:
    image = sets.read_image(path, flags)
    scale = side / max(image.shape)
    return cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


def _labelled(paths: list[Path], side: int, models: Path, saved: Path) -> list[Scene]:
    if not saved.exists():
        teacher = Teacher(models, least_score=FAINT_SCORE)
        faces = [teacher.detect(_read(p, side, cv2.IMREAD_COLOR)) for p in tqdm(paths, saved.stem)]
        np.savez(saved, faces=np.vstack(faces), ends=np.cumsum([len(rows) for rows in faces]))
    with np.load(saved) as file:
        faces = np.split(file["faces"], file["ends"][:-1])
    greys = (_read(path, side, cv2.IMREAD_GRAYSCALE) for path in paths)
    return [Scene(grey, rows) for grey, rows in zip(greys, faces, strict=True)]


def people_scenes(data: Path, models: Path, work: Path) -> list[Scene]:
    return _labelled(sets.scenes(data), SCENE_SIDE, models, work / "scenes.npz")


def room_scenes(data: Path, models: Path, work: Path, *, held_out: bool = False) -> list[Scene]:
    rooms = _labelled(sets.rooms(data), ROOM_SIDE, models, work / "rooms.npz")
    return rooms[:HELD_OUT_ROOMS] if held_out else rooms[HELD_OUT_ROOMS:]
