"""From a dataset's pictures to feature vectors, by the steps that a running box takes."""

from collections.abc import Callable
from functools import cached_property

from edge.deciding.method import unit
from edge.evaluation.settings import LARGEST_CROP, Settings
from edge.features.kinds import Features, features_of
from edge.features.patterns import PATTERNS, Grey
from edge.finding.finder import Finder
from edge.packs.pack import Pack
from edge.picture import Picture
from kernels.lanes import Floats


class Extractor:
    """The pack is opened only if it is needed: ready crops need none."""

    def __init__(self, settings: Settings, open_pack: Callable[[], Pack]) -> None:
        self._kind, self._open_pack = settings.features, open_pack
        # Where this is not known yet, the first picture decides.
        self.crops = settings.crops if self._kind in PATTERNS else False

    @cached_property
    def _stages(self) -> tuple[Finder, Features]:
        pack = self._open_pack()
        return Finder(pack), features_of(pack, self._kind)

    def __call__(self, image: Grey) -> Floats | None:
        """The features of a grey or BGR picture's largest face. None if it has no usable one."""
        if min(image.shape[:2]) < 2:
            return None
        picture = Picture(image)
        if self.crops is None:
            self.crops = max(image.shape[:2]) <= LARGEST_CROP
        if self.crops:
            vector = PATTERNS[self._kind].from_crop(picture.level(0))
        else:
            finder, features = self._stages
            if not (faces := finder.search(picture)):
                return None
            face = max(faces, key=lambda face: face.placement.width)
            vector = unit(features(picture, face))
        return vector if vector.any() else None
