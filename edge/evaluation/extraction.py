"""From a dataset's pictures to feature vectors."""

from collections.abc import Callable
from functools import cached_property

import cv2
import numpy as np

from edge.evaluation.settings import LARGEST_CROP, Settings
from edge.features.patterns import PATTERNS, Grey
from edge.finding.finder import Finder
from edge.packs.pack import Pack
from kernels.lanes import Floats


class Extractor:
    """The pack is opened only if it is needed: ready crops and the papers' features need none."""

    def __init__(self, settings: Settings, open_pack: Callable[[], Pack]) -> None:
        self._pattern, self._open_pack = PATTERNS[settings.features], open_pack
        self.crops = settings.crops  # If not given, the first picture decides.

    @cached_property
    def _finder(self) -> Finder:
        return Finder(self._open_pack())

    def __call__(self, image: Grey) -> Floats | None:
        """The features of a grey or BGR picture's largest face. None if it has no usable one."""
        grey = np.asarray(
            cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) if image.ndim == 3 else image, "u1"
        )
        if self.crops is None:
            self.crops = max(grey.shape) <= LARGEST_CROP
        if min(grey.shape) < 2:
            return None
        if self.crops:
            vector = self._pattern.from_crop(grey)
        elif faces := self._finder.find(grey):
            face = max(faces, key=lambda face: face.box[2])
            vector = self._pattern.from_points(grey, face.pupils, face.nostrils)
        else:
            return None
        return vector if vector.any() else None
