"""What uneven light and cheap cameras do to a float32 image, grey or BGR, from 0 to 255."""

import cv2
import numpy as np


def smooth_noise(rng: np.random.Generator, cells: int, size: int = 112) -> np.ndarray:
    noise = rng.standard_normal((cells, cells), np.float32)
    return cv2.resize(noise, (size, size), interpolation=cv2.INTER_CUBIC)


def photograph(rng: np.random.Generator, image: np.ndarray) -> np.ndarray:
    """Pass an image through a cheap camera: tone curve, blur, noise and JPEG. Returns uint8."""
    exposure = rng.lognormal(-0.08, 0.22) / 255
    image = 255 * cv2.pow(np.maximum(image * exposure, 1e-4), rng.lognormal(0, 0.25))
    softness = rng.random()
    if softness < 0.25:
        image = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.3, 1.1), sigmaY=rng.uniform(0.3, 1.1))
    elif softness < 0.35:
        shrink = rng.uniform(0.45, 0.85)
        small = cv2.resize(image, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
        image = cv2.resize(small, image.shape[1::-1])
    elif softness < 0.55:
        image = image + rng.uniform(0.2, 1.2) * (image - cv2.blur(image, (3, 3)))
    if rng.random() < 0.4:
        image = image + rng.uniform(1, 5) * rng.standard_normal(image.shape, np.float32)
    pixels = image.clip(0, 255).astype(np.uint8)
    if rng.random() < 0.15:
        _, encoded = cv2.imencode(
            ".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(45, 90))]
        )
        pixels = np.asarray(cv2.imdecode(encoded, cv2.IMREAD_UNCHANGED))
    return np.asarray(pixels)
