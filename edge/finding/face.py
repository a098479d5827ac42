"""A found face, and the template that faces are aligned to. Points are complex: x + iy."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

# Eyes, nose tip and mouth corners in a 112-pixel square, as most face networks expect them.
TEMPLATE = np.array(
    [38.29 + 51.70j, 73.53 + 51.50j, 56.03 + 71.74j, 41.55 + 92.37j, 70.73 + 92.20j]
)
CENTRE = 56 + 66j
WIDTH, HEIGHT = 82, 104  # Of a face's box, in the template's pixels.
EYE_SPAN = 35.24
PUPILS, NOSE, NOSTRILS = slice(0, 2), 2, slice(5, 7)  # Points 3 and 4 are the mouth's corners.
MIRRORED = [1, 0, 2, 4, 3, 6, 5]

_MEAN = complex(TEMPLATE.mean())
_FIT = np.array([(TEMPLATE - _MEAN).conj() / np.sum(np.abs(TEMPLATE - _MEAN) ** 2), [0.2] * 5])

Box = tuple[float, float, float, float]


def as_complex(points: np.ndarray) -> np.ndarray:
    return np.asarray(points @ np.array([1, 1j]))


def as_pairs(points: np.ndarray) -> np.ndarray:
    return np.stack([points.real, points.imag], axis=-1)


class Placement(NamedTuple):
    """A similarity, from a template or a crop to the image."""

    step: complex  # Its length is the scale, and its angle the roll.
    origin: complex

    @classmethod
    def of(cls, points: np.ndarray) -> "Placement":
        """The template's least-squares fit to a face's first five points."""
        step, mean = (_FIT @ points[:5]).tolist()
        return cls(step, mean - step * _MEAN)

    @classmethod
    def square(cls, centre: complex, side: float, pixels: int) -> "Placement":
        """Where a crop of `pixels` a side lies when it shows a square around `centre`."""
        step = side / pixels
        return cls(step, centre - step * (pixels - 1) * (0.5 + 0.5j))

    def within(self, outer: "Placement") -> "Placement":
        return Placement(outer.step * self.step, outer.step * self.origin + outer.origin)

    def inverse(self) -> "Placement":
        return Placement(1 / self.step, -self.origin / self.step)

    def place(self, points: np.ndarray) -> np.ndarray:
        return np.asarray(points * self.step + self.origin)

    @property
    def centre(self) -> complex:
        return self.step * CENTRE + self.origin

    @property
    def width(self) -> float:
        return abs(self.step) * WIDTH

    def moved(self, offset: complex) -> "Placement":
        return Placement(self.step, self.origin + offset)

    def distance(self, other: "Placement") -> float:
        """How far apart two faces' centres are, in widths of the larger."""
        return abs(self.centre - other.centre) / max(self.width, other.width)

    def matrix(self) -> np.ndarray:
        (a, b), (x, y) = (self.step.real, self.step.imag), (self.origin.real, self.origin.imag)
        return np.array(((a, -b, x), (b, a, y)), np.float32)


@dataclass(frozen=True, eq=False)
class Face:
    """Pixel centres are at whole numbers, and pairs have the image's left one first."""

    points: np.ndarray  # Seven, complex. Hidden nostrils are NaN.
    score: float
    placement: Placement = field(init=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "placement", Placement.of(self.points))

    @property
    def box(self) -> Box:
        centre, width = self.placement.centre, self.placement.width
        height = width * HEIGHT / WIDTH
        return centre.real - width / 2, centre.imag - height / 2, width, height

    @property
    def pupils(self) -> np.ndarray:
        return as_pairs(self.points[PUPILS])

    @property
    def nostrils(self) -> np.ndarray | None:
        nostrils = self.points[NOSTRILS]
        return None if np.isnan(nostrils).any() else as_pairs(nostrils)

    @property
    def turn(self) -> complex:
        """The nose tip's offset from where a frontal face has it, in eye spans.

        The real part grows as the head turns to the image's right, by about 0.1 each 15 degrees
        up to 45. The imaginary part is too noisy to give the pitch.
        """
        step, origin = self.placement
        return complex((self.points[NOSE] - origin) / step - TEMPLATE[NOSE]) / EYE_SPAN
