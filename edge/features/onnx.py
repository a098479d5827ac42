"""Features from someone else's ONNX model, run by OpenCV on an aligned colour crop."""

from typing import NamedTuple

import cv2
import numpy as np

from edge import limits
from edge.errors import PackError, cause_of
from edge.finding.face import Face, Placement
from edge.packs.pack import Pack
from edge.picture import Picture

TEMPLATE_SIZE = 112


class OnnxInput(NamedTuple):
    """What a model expects: planes in this order, from 0 to 255, less `mean`, over `std`."""

    channels: str  # "rgb" or "bgr"
    mean: tuple[float, ...]  # One number, or one a plane.
    std: tuple[float, ...]
    size: int  # OpenCV does not check this against the model.


class OnnxFeatures:
    def __init__(self, model: np.ndarray, colours: np.ndarray, size: int) -> None:
        """`model` is the file's bytes. `colours` maps (blue, green, red, 1) to its planes."""
        self._model, self._colours, self._size = model, colours, size
        self._crop = Placement.square((TEMPLATE_SIZE - 1) * (0.5 + 0.5j), TEMPLATE_SIZE, size)
        try:
            self._network = cv2.dnn.readNetFromONNX(model)
        except cv2.error as error:
            raise PackError(f"OpenCV cannot read the model as ONNX: {_why(error)}") from error
        if (outputs := len(self._network.getUnconnectedOutLayersNames())) != 1:
            raise PackError(f"the model has {outputs} outputs, and not one face embedding")

    @classmethod
    def of_file(cls, data: bytes, expects: OnnxInput) -> "OnnxFeatures":
        planes = np.eye(3)[["bgr".index(channel) for channel in expects.channels]]
        colours = np.c_[planes, -np.broadcast_to(expects.mean, 3)] / np.c_[list(expects.std)]
        return cls(np.frombuffer(data, np.uint8), colours.astype(np.float32), expects.size)

    @classmethod
    def of_pack(cls, pack: Pack) -> "OnnxFeatures":
        model, colours, size = (pack.array(f"features.{n}") for n in ("onnx", "colours", "size"))
        side, low, high = size.item(), limits.MIN_MODEL_INPUT, limits.MAX_MODEL_INPUT
        forms = model.dtype.name, model.ndim, colours.dtype.name, colours.shape, type(side)
        if forms != ("uint8", 1, "float32", (3, 4), int) or not low <= side <= high:
            raise PackError(f"the ONNX model's arrays in the pack {pack.folder} are malformed")
        return cls(model, colours, side)

    def arrays(self) -> dict[str, np.ndarray]:
        """All under `features.`, so that cached features go stale when any of them changes."""
        return {
            "features.onnx": self._model,
            "features.colours": self._colours,
            "features.size": np.array([self._size]),
        }

    def __call__(self, picture: Picture, face: Face) -> np.ndarray:
        crop = picture.cut_in_colour(self._crop.within(face.placement), self._size)
        if crop.ndim == 2:
            crop = cv2.cvtColor(crop, cv2.COLOR_GRAY2BGR)
        planes = cv2.transform(crop.astype(np.float32), self._colours)
        try:
            self._network.setInput(cv2.dnn.blobFromImage(planes))
            output = self._network.forward()
        except cv2.error as error:
            shape = f"1x3x{self._size}x{self._size}"
            raise PackError(f"the model does not run on a {shape} input: {_why(error)}") from error
        if output.size not in output.shape or not 2 <= output.size <= limits.MAX_FEATURES:
            raise PackError(
                f"the model gives an array of shape {output.shape}, not a face embedding "
                f"of 2 to {limits.MAX_FEATURES} numbers"
            )
        if not np.isfinite(output).all():
            raise PackError("the model gives numbers that are not finite; check its mean and std")
        return np.array(output, np.float32).ravel()


def _why(error: cv2.error) -> str:
    """Without the place in OpenCV's sources."""
    return cause_of(error).rpartition("error: ")[2][:200]
