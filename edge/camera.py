"""How a camera is mounted, and which way each of its pixels looks. Points are complex: x + iy."""

import math
from dataclasses import dataclass
from functools import cached_property
from numbers import Real

import cv2
import numpy as np

from edge import limits
from edge.errors import FrameError, UsageError
from edge.finding.face import as_complex, as_pairs
from edge.picture import check_frame

Zone = tuple[float, float, float, float]

WHOLE_PICTURE = (0.0, 0.0, 1.0, 1.0)
ROTATIONS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}
DISTORTION_LENGTHS = (0, 4, 5, 8, 12, 14)
SAME_SHAPE = 0.02  # Camera modes round their sizes, so proportions this close are the same.
# OpenCV's default of five rounds leaves degrees of error in the corners of a wide lens.
UNDISTORTING = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 50, 0.01)


@dataclass(frozen=True)
class Lens:
    """What `cv2.calibrateCamera` found from frames of `size`, as the camera delivers them.

    It serves any resolution of the same proportions. Lists and arrays are accepted.
    """

    size: tuple[int, int]  # Width and height.
    matrix: tuple[tuple[float, ...], ...]
    distortion: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        size, matrix, distortion = (
            _numbers(f"a lens's {name}", getattr(self, name))
            for name in ("size", "matrix", "distortion")
        )
        if size.shape != (2,) or size.min() < 2:
            raise UsageError(
                f"a lens's size is a width and a height in pixels, not {size.tolist()}"
            )
        if matrix.size != 9 or min(matrix.flat[[0, 4]]) <= 0 or any(matrix.flat[6:] != [0, 0, 1]):
            raise UsageError("a lens's matrix is [[fx, 0, cx], [0, fy, cy], [0, 0, 1]], in pixels")
        if distortion.size not in DISTORTION_LENGTHS:
            raise UsageError(
                f"a lens has 4, 5, 8, 12 or 14 distortion coefficients, not {distortion.size}"
            )
        object.__setattr__(self, "size", tuple(size.astype(int).tolist()))
        object.__setattr__(self, "matrix", tuple(map(tuple, matrix.reshape(3, 3).tolist())))
        object.__setattr__(self, "distortion", tuple(distortion.ravel().tolist()))

    @cached_property
    def _arrays(self) -> tuple[np.ndarray, np.ndarray]:
        return np.array(self.matrix), np.array(self.distortion or (0.0,) * 4)

    def slopes(self, points: np.ndarray, size: complex) -> np.ndarray:
        """Where the rays through pixels of a frame of `size` are, one unit ahead of the camera."""
        (width, height), ((fx, _, cx), (_, fy, cy), _) = self.size, self.matrix
        scale = width / size.real
        if abs(size.imag * scale / height - 1) > SAME_SHAPE:
            raise FrameError(
                f"the lens was calibrated at {width}x{height}, "
                f"and a frame of {size.real:.0f}x{size.imag:.0f} has other proportions"
            )
        pixels = as_pairs((points + 0.5 + 0.5j) * scale - 0.5 - 0.5j)[:, None]
        ideal = cv2.undistortImagePoints(pixels, *self._arrays, None, UNDISTORTING).reshape(-1, 2)
        return as_complex((ideal - (cx, cy)) / (fx, fy))


@dataclass(frozen=True, kw_only=True)
class Camera:
    """Boxes, zones and angles all belong to the upright picture, which `upright` returns."""

    rotation_deg: int = 0  # Clockwise, to stand a delivered frame upright.
    mirrored: bool = False  # Whether writing then reads backwards.
    field_of_view_deg: float = 62.2  # Across a delivered frame. This is the Pi Camera Module 2's.
    lens: Lens | None = None  # Replaces the field of view.
    zone: Zone = WHOLE_PICTURE  # Where a face's centre must be.

    def __post_init__(self) -> None:
        if self.rotation_deg not in (0, *ROTATIONS):
            raise UsageError(f"a rotation is 0, 90, 180 or 270 degrees, not {self.rotation_deg!r}")
        if not isinstance(self.mirrored, bool):
            raise UsageError(f"mirrored is true or false, not {self.mirrored!r}")
        low, high = limits.MIN_FIELD_OF_VIEW_DEG, limits.MAX_FIELD_OF_VIEW_DEG
        field_deg = self.field_of_view_deg
        if not (isinstance(field_deg, Real) and low <= field_deg <= high):
            raise UsageError(f"a field of view is from {low} to {high} degrees, not {field_deg!r}")
        if not isinstance(self.lens, Lens | None):
            raise UsageError(f"a lens must be a Lens, not {type(self.lens).__name__}")
        object.__setattr__(self, "zone", checked_zone(self.zone))

    def upright(self, frame: np.ndarray) -> np.ndarray:
        """A delivered frame as someone standing behind the camera would see the scene."""
        if not (self.rotation_deg or self.mirrored):
            return frame
        check_frame(frame)
        if self.rotation_deg:
            frame = cv2.rotate(frame, ROTATIONS[self.rotation_deg])
        return cv2.flip(frame, 1) if self.mirrored else frame

    def slopes(self, points: np.ndarray, width: int, height: int) -> np.ndarray:
        """Where the rays through pixels of an upright picture are, one unit ahead of the camera."""
        size = complex(height, width) if self.rotation_deg % 180 else complex(width, height)
        offsets = points - complex(width - 1, height - 1) / 2
        if self.lens is None:
            focal_length = size.real / 2 / math.tan(math.radians(self.field_of_view_deg / 2))
            return np.asarray(offsets / focal_length)
        turn = 1j ** (self.rotation_deg // 90)
        delivered = self._unmirrored(offsets) / turn + (size - 1 - 1j) / 2
        return self._unmirrored(self.lens.slopes(delivered, size) * turn)

    def _unmirrored(self, offsets: np.ndarray) -> np.ndarray:
        return -offsets.conj() if self.mirrored else offsets


def checked_zone(zone: object) -> Zone:
    shares = _numbers("a zone", zone)
    if shares.shape == (4,):
        left, top, right, bottom = shares.tolist()
        if 0 <= left < right <= 1 and 0 <= top < bottom <= 1:
            return left, top, right, bottom
    raise UsageError(f"a zone is left, top, right and bottom, as shares from 0 to 1, not {zone}")


def _numbers(what: str, values: object) -> np.ndarray:
    try:
        return np.asarray_chkfinite(values, float)
    except (TypeError, ValueError):
        raise UsageError(f"{what} must be a list of finite numbers, not {values!r:.80}") from None


PLAIN_CAMERA = Camera()
