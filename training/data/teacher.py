"""YuNet and MobileFaceNet, which label the training images and are the benchmarks' peer."""

from pathlib import Path

import cv2
import numpy as np
import onnxruntime

from edge.finding import face

CROP_SIZE = 112
TEMPLATE = face.as_pairs(face.TEMPLATE)
RGB_MEAN = np.array([0.485, 0.456, 0.406], np.float32)[:, None, None] * 255
RGB_SPREAD = np.array([0.229, 0.224, 0.225], np.float32)[:, None, None] * 255


class Teacher:
    """Both models on one thread."""

    def __init__(self, models: Path, *, least_score: float = 0.6) -> None:
        cv2.setNumThreads(1)
        self._finder = cv2.FaceDetectorYN.create(
            str(models / "yunet_n.onnx"), "", (320, 240), least_score
        )
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 3
        self._embedder = onnxruntime.InferenceSession(str(models / "mobilefacenet.onnx"), options)

    def detect(self, image: np.ndarray) -> np.ndarray:
        """A row per face in a BGR image: box (4), five points (10), score."""
        self._finder.setInputSize(image.shape[1::-1])
        faces = self._finder.detect(image)[1]
        return np.zeros((0, 15), np.float32) if faces is None else np.asarray(faces)

    @staticmethod
    def align(image: np.ndarray, points: np.ndarray) -> np.ndarray:
        matrix = face.Placement.of(face.as_complex(points)).inverse().matrix()
        return cv2.warpAffine(
            image, matrix, (CROP_SIZE, CROP_SIZE), borderMode=cv2.BORDER_REPLICATE
        )

    def embed(self, crop: np.ndarray) -> np.ndarray:
        """The unit embedding of an aligned grey or BGR crop."""
        planes = crop[None] if crop.ndim == 2 else crop.transpose(2, 0, 1)[::-1]
        (output,) = self._embedder.run(None, {"input0": ((planes - RGB_MEAN) / RGB_SPREAD)[None]})
        return np.asarray(output[0] / np.linalg.norm(output[0]))
