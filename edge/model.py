"""Everything that a pack gives a recogniser, checked and ready to run."""

import math
from typing import NamedTuple

import numpy as np

from edge.deciding.calibration import Calibration
from edge.deciding.method import Method, unit
from edge.errors import FacespanError, PackError, cause_of
from edge.features.kinds import Features, features_of
from edge.features.network import NetworkFeatures
from edge.finding.face import Face
from edge.finding.finder import Finder
from edge.packs.pack import Pack
from edge.picture import Picture
from edge.spares import Spares

# The shares of pairs of look-alikes whose single views pass for one person's.
ALIKE_RATE, AKIN_RATE, SAME_RATE, UNCHANGED_RATE = 1e-2, 1e-3, 1e-4, 1e-5
POOLED_RATE = 1e-9  # Between cameras, neither place nor motion backs up the looks.
REPEATED = 0.75  # A cosine. Two people's views at one camera reach about 0.65.


class View(NamedTuple):
    vector: np.ndarray  # Unit length.
    signature: np.ndarray


class Model:
    """Any number of threads may find faces and take views with it."""

    def __init__(self, pack: Pack) -> None:
        self.finder = Finder(pack)
        try:
            kind = pack.settings["features"]["kind"]
            self._features = Spares(lambda: features_of(pack, kind))
            self.method = Method(pack.array("matching.constraints"), **pack.settings["matching"])
            self.calibration = Calibration.from_settings(pack.settings["calibration"])
            self.method.check()
        except PackError:
            raise
        except (FacespanError, ArithmeticError, LookupError, TypeError, ValueError) as error:
            cause = f"{type(error).__name__} {cause_of(error)}"
            raise PackError(f"pack {pack.folder} has unusable settings: {cause}") from error
        self._folder = pack.folder
        self.cache_key = f"{kind} {pack.fingerprint('features.')}"
        self.alike, self.akin, self.same, self.unchanged, self.pooled = (
            math.tanh(self.calibration.views.level(rate))
            for rate in (ALIKE_RATE, AKIN_RATE, SAME_RATE, UNCHANGED_RATE, POOLED_RATE)
        )

    def view(self, picture: Picture, face: Face) -> View:
        vector = self._features.use(lambda features: unit(features(picture, face)))
        if vector.shape != self.method.constraints.shape[2:]:
            raise PackError(f"pack {self._folder} has features that do not fit its constraints")
        return View(vector, self.method.signature(vector))

    def repeats(self, picture: Picture, face: Face, view: View) -> bool:
        """Whether a face would give much the same view again, if half the work can tell."""

        def check(features: Features) -> bool:
            if not isinstance(features, NetworkFeatures):
                return False
            signature = self.method.signature(features.unmirrored(picture, face))
            return bool(signature @ view.signature >= max(REPEATED, self.pooled))

        return self._features.use(check)
