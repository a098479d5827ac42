"""Stands in for a camera session, where there is only one photo of a person."""

import cv2
import numpy as np

from edge.deciding.calibrate import Subject
from edge.deciding.method import unit
from edge.features.kinds import Features
from edge.finding.face import Face
from edge.finding.finder import Finder
from edge.picture import Picture
from edge.quality import TO_ENROL, Glance
from edge.synthetic.camera import photograph, smooth_noise

ENROLLED_VIEWS, VISIT_VIEWS = 3, 4
SIDE = 288  # Photos are shrunk to this, which leaves faces as large as a door camera sees them.


class Sitter:
    """Turns one photo into as many views as wanted, each with its own light and camera.

    A photo is a BGR square with the face in its middle. The camera is grey unless `colour` is set.
    """

    def __init__(self, finder: Finder, features: Features, *, colour: bool = False) -> None:
        self._finder, self._features, self._colour = finder, features, colour

    def views(self, photo: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray | None:
        """Unit vectors, the untouched photo's first. None if the face would not be enrolled."""
        photo = photo if self._colour else cv2.cvtColor(photo, cv2.COLOR_BGR2GRAY)
        photo = cv2.resize(photo, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
        picture, middle = Picture(photo), SIDE * (0.5 + 0.5j)
        faces = [
            f for f in self._finder.search(picture) if abs(f.placement.centre - middle) < SIDE / 6
        ]
        if not faces or Glance(picture, faces[0]).fault(TO_ENROL):
            return None
        shots = [(picture, faces[0])]
        for _ in range(count - 1):
            light = np.exp(0.2 * smooth_noise(rng, 6, SIDE))
            lit = photo * (light[..., None] if self._colour else light)
            shake = rng.normal(0, 0.012 * faces[0].placement.width, (7, 2)) @ [1, 1j]
            shots.append((Picture(photograph(rng, lit)), Face(faces[0].points + shake, 1.0)))
        return np.array([unit(self._features(*shot)) for shot in shots])

    def subject(self, photo: np.ndarray, rng: np.random.Generator) -> Subject | None:
        if (views := self.views(photo, ENROLLED_VIEWS + VISIT_VIEWS - 1, rng)) is None:
            return None
        return Subject(views[:ENROLLED_VIEWS], np.vstack([views[:1], views[ENROLLED_VIEWS:]]))
