"""Small pictures, for a person to look at."""

import cv2
import numpy as np

from firmware_host.sources.frame import Pixels


def shrunk(image: Pixels, most_side: int) -> Pixels:
    height, width = image.shape[:2]
    if (scale := most_side / max(height, width)) >= 1:
        return image
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    return np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_AREA), np.uint8)


def as_jpeg(image: Pixels, *, quality: int = 75) -> bytes:
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()
