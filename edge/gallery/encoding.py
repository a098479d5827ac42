"""Crops and cached arrays as bytes, without loss."""

import io
import struct

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from edge.errors import FrameError
from edge.finding.face import Placement, as_complex
from edge.gallery.records import CROP_POINTS, CROP_SIZE, Crop

_CROP_HEADER = struct.Struct(f"<I{CROP_POINTS * 2}f")  # the take, then the points
_CROP_SHAPES = ((CROP_SIZE, CROP_SIZE), (CROP_SIZE, CROP_SIZE, 3))
_PNG_START = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + struct.pack(">IIB", CROP_SIZE, CROP_SIZE, 8)


def crop_to_bytes(crop: Crop, take: int) -> bytes:
    image, points = crop.image, crop.points
    if image.dtype != np.uint8 or image.shape not in _CROP_SHAPES:
        raise FrameError(
            f"a crop is uint8 of shape {_CROP_SHAPES[0]} or {_CROP_SHAPES[1]}, "
            f"not {image.dtype} of shape {image.shape}"
        )
    if points.shape != (CROP_POINTS, 2):
        raise FrameError(f"a crop's points have shape ({CROP_POINTS}, 2), not {points.shape}")
    stream = io.BytesIO()
    Image.fromarray(_swap_red_and_blue(image)).save(stream, "PNG", compress_level=1)
    return _CROP_HEADER.pack(take, *points.ravel()) + stream.getvalue()


def crop_from_bytes(data: bytes, crop_id: int) -> Crop:
    take, *points = _CROP_HEADER.unpack_from(data)
    image = np.array(Image.open(io.BytesIO(data[_CROP_HEADER.size :]), formats=["PNG"]))
    return Crop(
        _swap_red_and_blue(image), np.array(points, np.float32).reshape(-1, 2), take, crop_id
    )


def is_sound_crop(data: bytes) -> bool:
    """Whether bytes from outside the gallery are a crop that features can be made from."""
    if not data[_CROP_HEADER.size :].startswith(_PNG_START):  # Its size bounds the memory.
        return False
    try:
        crop = crop_from_bytes(data, 0)
    except (OSError, SyntaxError, ValueError):
        return False
    if crop.image.shape not in _CROP_SHAPES or (abs(crop.points) > 4 * CROP_SIZE).any():
        return False
    return bool(Placement.of(as_complex(crop.points)).width > CROP_SIZE / 8)


def array_to_bytes(array: NDArray[np.float32]) -> bytes:
    stream = io.BytesIO()
    np.save(stream, np.asarray(array, np.float32, order="C"), allow_pickle=False)
    return stream.getvalue()


def array_from_bytes(data: bytes) -> NDArray[np.float32]:
    return np.asarray(np.load(io.BytesIO(data), allow_pickle=False))


def _swap_red_and_blue(image: NDArray[np.uint8]) -> NDArray[np.uint8]:
    return np.ascontiguousarray(image[..., ::-1] if image.ndim == 3 else image)
