"""The features that a pack can name, behind one call."""

from collections.abc import Callable

import numpy as np

from edge.features.network import NetworkFeatures
from edge.features.onnx import OnnxFeatures
from edge.features.patterns import PATTERNS
from edge.finding.face import Face
from edge.finding.spots import SpotFinder, patterns_of
from edge.packs.pack import Pack
from edge.picture import Picture

Features = Callable[[Picture, Face], np.ndarray]  # Gives float32, of any length but a fixed size.


def features_of(pack: Pack, kind: str) -> Features:
    if kind == "network":
        return NetworkFeatures(pack)
    if kind == "onnx":
        return OnnxFeatures.of_pack(pack)
    pattern, spots = PATTERNS[kind], SpotFinder(patterns_of(pack))

    def on_its_spots(picture: Picture, face: Face) -> np.ndarray:
        face = spots.refine(picture, face)
        return pattern.from_points(picture.level(0), face.pupils, face.nostrils)

    return on_its_spots
