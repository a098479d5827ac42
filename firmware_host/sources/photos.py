"""Photos as upright 8-bit pixels.

Pillow decodes them: it gives the size before the pixels, and refuses a cut-off file that OpenCV
would fill with grey.
"""

import io
import struct
import warnings
from pathlib import Path
from typing import BinaryIO

import cv2
import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from edge import limits
from edge.errors import SourceError, cause_of
from firmware_host.sources.files import open_file
from firmware_host.sources.frame import Pixels

_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "PPM", "TIFF", "WEBP")
_DECODING_ERRORS = (
    *(OSError, SyntaxError, ValueError, EOFError, TypeError, IndexError, struct.error),
    RuntimeError,  # libheif's
)
_BAND_ROWS = 256  # Converted at once, which spares a large photo two whole copies.
_HEIC_BRANDS = (b"ftypheic", b"ftypheix", b"ftyphevc", b"ftypmif1", b"ftypmsf1")


class NotAPhotoError(SourceError):
    """The content is no photo at all, as opposed to a bad one."""


def read_photo(path: Path) -> Pixels:
    with open_file(path) as stream:
        return _decode(stream, str(path))


def decode_photo(data: bytes, label: str = "photo", *, most_pixels: int | None = None) -> Pixels:
    """`most_pixels` bounds the memory: a larger JPEG is decoded smaller, and others are refused."""
    return _decode(io.BytesIO(data), label, most_pixels)


def _decode(stream: BinaryIO, label: str, most_pixels: int | None = None) -> Pixels:
    brand = stream.read(12)[4:]
    if brand == b"ftypavif":
        raise SourceError(f"{label}: AVIF photos cannot be read; export it as JPEG")
    formats = _heic_formats(label) if brand in _HEIC_BRANDS else _FORMATS
    try:
        # Pillow warns of odd metadata, and of sizes below our own limit.
        with warnings.catch_warnings(action="ignore"):
            with Image.open(stream, formats=formats) as photo:
                if photo.width * photo.height > limits.MAX_PHOTO_PIXELS:
                    raise Image.DecompressionBombError
                photo.verify()  # a PNG's checksums, which decoding skips; it uses the photo up
            with Image.open(stream, formats=formats) as photo:
                if most_pixels:
                    _shrink(photo, label, most_pixels)
                photo.load()
                ImageOps.exif_transpose(photo, in_place=True)
                return _pixels(photo, label)
    except Image.DecompressionBombError as error:
        megapixels = limits.MAX_PHOTO_PIXELS // 10**6
        raise SourceError(f"{label}: the photo has over {megapixels} megapixels") from error
    except UnidentifiedImageError as error:
        if brand in _HEIC_BRANDS:
            raise SourceError(f"{label}: the HEIC photo is cut off or damaged") from error
        raise NotAPhotoError(f"{label}: not a photo, or its start is damaged") from error
    except _DECODING_ERRORS as error:
        raise SourceError(f"{label}: the photo is cut off or damaged: {cause_of(error)}") from error


def _heic_formats(label: str) -> tuple[str, ...]:
    try:
        import pillow_heif
    except ImportError as error:
        raise SourceError(
            f"{label}: HEIC photos need the extra `heic` (pip install pillow-heif); "
            "or export it as JPEG"
        ) from error
    pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
    return ("HEIF",)


def _shrink(photo: Image.Image, label: str, most_pixels: int) -> None:
    width, height = photo.size
    # A progressive JPEG is held at its full size while it is decoded.
    for scale in (1, 2) if photo.info.get("progressive") else (1, 2, 4, 8):
        if width * height <= most_pixels * scale**2:
            photo.draft(None, (max(width // scale, 1), max(height // scale, 1)))
            break
    if (photo.width - 1) * (photo.height - 1) > most_pixels:
        raise SourceError(
            f"{label}: the photo is too large in this format; make it smaller than "
            f"{most_pixels // 10**6} megapixels, or save it as a plain JPEG"
        )


def _pixels(photo: Image.Image, label: str) -> Pixels:
    if photo.mode == "F":
        raise SourceError(f"{label}: floating-point pixels have no set range; export it as PNG")
    if photo.mode.startswith("I"):  # 16-bit grey, which Pillow's own conversion would clip
        return np.asarray(np.asarray(photo).clip(0, 65535) >> 8, np.uint8)
    if photo.mode in ("1", "L", "LA"):
        return np.array(photo.convert("L"))
    bgr = np.empty((photo.height, photo.width, 3), np.uint8)
    for top in range(0, photo.height, _BAND_ROWS):
        band = photo.crop((0, top, photo.width, min(top + _BAND_ROWS, photo.height)))
        bgr[top : top + _BAND_ROWS] = cv2.cvtColor(
            np.asarray(band.convert("RGB")), cv2.COLOR_RGB2BGR
        )
    return bgr
