"""ONNX models that are known by checksum, and the priors that ship for them."""

import hashlib
from pathlib import Path
from typing import NamedTuple

from edge.features.onnx import OnnxInput

PRIORS = Path(__file__).parent / "priors"


class KnownModel(NamedTuple):
    name: str
    sha256: str
    expects: OnnxInput
    hub_path: str | None = None  # On huggingface.co.

    @property
    def prior_folder(self) -> Path:
        """Where its constraints and calibration are, if `training.features.known` has made them."""
        return PRIORS / self.name.lower()


# weights/MobileFaceNet.onnx in foamliu/MobileFaceNet, which takes ImageNet's normalisation.
MOBILEFACENET = KnownModel(
    "MobileFaceNet",
    "b7120c095d60094f28a4a54ba6a8bf51b297a6273fb40ef6350dfec1f63d9507",
    OnnxInput("rgb", (123.675, 116.28, 103.53), (58.395, 57.12, 57.375), 112),
)
# OpenCV Zoo's, fed as cv2.FaceRecognizerSF feeds it.
SFACE = KnownModel(
    "SFace",
    "0ba9fbfa01b5270c96627c4ef784da859931e02f04419c829e83484087c34e79",
    OnnxInput("rgb", (0.0,), (1.0,), 112),
    "opencv/face_recognition_sface/resolve/main/face_recognition_sface_2021dec.onnx",
)


def known_model(data: bytes) -> KnownModel | None:
    checksum = hashlib.sha256(data).hexdigest()
    return next((model for model in (MOBILEFACENET, SFACE) if model.sha256 == checksum), None)
