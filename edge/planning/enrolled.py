"""The poses in which each person is enrolled. Like features, they are a cache of the crops."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from edge.enrolling.crops import face_in
from edge.errors import GalleryError, UnknownPersonError
from edge.gallery.gallery import Gallery
from edge.gallery.records import Crop, Person
from edge.picture import Picture
from edge.planning.pose import NAME, pose_of, pose_pack

PEOPLE_IN_MEMORY = 256


def poses_in(crops: Iterable[Crop]) -> np.ndarray:
    return np.array([pose_of(Picture(crop.image), face_in(crop)) for crop in crops], np.float32)


def poses_key() -> str:
    """In the gallery's cache."""
    return f"{NAME} {pose_pack().fingerprint(NAME)}"


class EnrolledPoses:
    def __init__(self, gallery: Gallery) -> None:
        self._gallery = gallery
        self.of = lru_cache(PEOPLE_IN_MEMORY)(self._read)

    def _read(self, person: Person) -> np.ndarray | None:
        """Rows of yaw and pitch. A hint is not worth failing a frame for."""
        try:
            poses = self._gallery.cached(poses_key(), [person.id]).get(person.id)
            if poses is None:
                poses = poses_in(self._gallery.crops(person.id))
                self._gallery.store_cache(poses_key(), {person.id: poses})
        except (GalleryError, UnknownPersonError):
            return None
        return poses
