"""Single views of people, and of prints and screens held up, for the surroundings network.

Both kinds are pasted onto rooms and both may show drawn hands, so that neither gives the answer
away. Canvases are float32 grey, and shapes are in the template's pixels.
"""

import cv2
import numpy as np

from edge.finding.face import as_pairs
from edge.liveness.surroundings import CENTRE, SIZE
from edge.synthetic.camera import smooth_noise
from training.liveness.busts import CANVAS, ON_CANVAS, Busts, fill

ALONG_EDGE = np.linspace(0, 1, 8, endpoint=False)
AROUND = np.exp(2j * np.pi * np.arange(32) / 32)
KINDS = {"print": 0.46, "cut-out": 0.4, "screen": 0.14}


def _blank() -> np.ndarray:
    return np.zeros((CANVAS, CANVAS), np.float32)


def _over(under: np.ndarray, layer: np.ndarray | float, cover: np.ndarray) -> np.ndarray:
    return np.asarray(under + cover * (layer - under))


def _shaded(rng: np.random.Generator, grey: float, unevenness: float) -> np.ndarray:
    light = smooth_noise(rng, int(rng.integers(2, 5)), CANVAS)
    return np.asarray(grey * (1 + rng.uniform(0, unevenness) * light))


def _toned(rng: np.random.Generator, image: np.ndarray) -> np.ndarray:
    """Each layer has its own light, and most use the camera's whole range."""
    darkest, brightest, *_ = cv2.minMaxLoc(image)
    darkest *= rng.uniform(0.3, 1)
    shares = (image - darkest + 1) / (brightest - darkest + 10)
    return np.asarray(cv2.pow(shares, rng.lognormal(-0.05, 0.3)) * rng.triangular(100, 260, 340))


def _patch(rng: np.random.Generator, image: np.ndarray, least_share: float) -> np.ndarray:
    side = int(min(image.shape) * rng.uniform(least_share, 1))
    top, left = (rng.integers(length - side + 1) for length in image.shape)
    patch = image[top : top + side, left : left + side][:, :: rng.choice([-1, 1])]
    return cv2.resize(patch, (CANVAS, CANVAS)).astype(np.float32)


def _with_hand(
    rng: np.random.Generator, image: np.ndarray, tip: complex, way: complex
) -> np.ndarray:
    """Fingers that end near `tip`, with a palm and an arm that lead off along `way`."""
    thick = rng.uniform(11, 30)
    way *= np.exp(1j * rng.normal(0, 0.45))
    palm = tip + way * thick * rng.uniform(2.5, 4.5)
    limbs = [(palm, palm + 200 * way * np.exp(1j * rng.normal(0, 0.6)), 3 * thick)]
    limbs.append((palm, palm + way * thick, 4 * thick))
    for place in np.arange(rng.integers(1, 5)) - 1.5:
        across = 1j * way * thick * place
        end = tip + across * rng.uniform(0.9, 1.3) + way * thick * rng.normal(0, 0.5)
        limbs.append((end, palm + across, thick))
    cover, skin = _blank(), _blank()
    for start, end, width in limbs:
        ends = as_pairs(ON_CANVAS.place(np.array([start, end]))).astype(int).tolist()
        pixels = width * abs(ON_CANVAS.step)
        cv2.line(cover, ends[0], ends[1], (1,), round(pixels))
        cv2.line(skin, ends[0], ends[1], (rng.uniform(0.45, 0.95),), round(pixels) + 2)
        cv2.line(skin, ends[0], ends[1], (rng.uniform(0.85, 1.1),), round(0.6 * pixels))
    shade = cv2.blur(skin, (3, 3)) * _shaded(rng, rng.uniform(50, 210), 0.3)
    return _over(image, shade, cv2.blur(cover, (2, 2)))


class Props:
    def __init__(self, busts: Busts, rooms: list[np.ndarray]) -> None:
        self._busts, self._rooms = busts, rooms

    def view(self, rng: np.random.Generator, kind: str) -> tuple[np.ndarray, np.ndarray]:
        """A uint8 crop of a "person" or of one of KINDS, and which of its pixels are in frame."""
        row = rng.integers(len(self._busts.photos))
        photo, matte = self._busts.photos[row].astype(np.float32), self._busts.mattes[row]
        matte = matte * np.float32(1 / 255)
        if kind == "person":
            image = self._person(rng, photo, matte)
        else:
            image = self._held(rng, photo, matte, kind)
        seen = self._busts.seen[row]
        if rng.random() < 0.6:  # FairFace's own framing is tighter than most cameras'.
            seen = seen | _mostly_seen(seen)
        crop = cv2.resize(image.clip(0, 255), (SIZE, SIZE), interpolation=cv2.INTER_AREA)
        return crop.astype(np.uint8), seen[::2, ::2]

    def _room(self, rng: np.random.Generator) -> np.ndarray:
        if rng.random() < 0.15:  # Leaves, clouds and rock have no straight edges.
            broad, fine = (smooth_noise(rng, int(n), CANVAS) for n in rng.integers(3, [12, 40]))
            return _toned(rng, (160 + 20 * broad + rng.uniform(0, 30) * fine).clip(0))
        room = _patch(rng, self._rooms[rng.integers(len(self._rooms))], 0.35)
        return _toned(rng, room)

    def _wall(self, rng: np.random.Generator) -> np.ndarray:
        """Plain, or with one straight thing on it such as a door post or a rail."""
        wall = _shaded(rng, rng.uniform(60, 270), 0.12)
        for _ in range(rng.integers(3)):
            start = rng.integers(CANVAS)
            strip = np.rot90(wall, int(rng.integers(4)))[
                start : start + int(rng.lognormal(1.5, 1.3)) + 1
            ]
            strip *= rng.uniform(0.3, 1.3)
        return wall

    def _person(self, rng: np.random.Generator, photo: np.ndarray, matte: np.ndarray) -> np.ndarray:
        choice = rng.random()
        if choice < 0.35:
            photo = _over(self._room(rng), _toned(rng, photo), matte)
        elif choice < 0.55:
            photo = _over(self._wall(rng), _toned(rng, photo), matte)
        else:
            photo = _toned(rng, photo) * _shaded(rng, 1, 0.2)
        if rng.random() < 0.12:
            way = np.exp(1j * rng.uniform(0, np.pi))
            photo = _with_hand(rng, photo, CENTRE + way * rng.uniform(50, 110), way)
        return photo

    def _behind(self, rng: np.random.Generator, kind: str) -> np.ndarray:
        """A room, often with whoever holds the picture before their face or their chest."""
        choice, row = rng.random(), rng.integers(len(self._busts.photos))
        room = self._room(rng) if rng.random() < 0.85 else self._wall(rng)
        other = self._busts.photos[row]
        if choice < 0.35:
            return room
        if choice < 0.5 and kind != "cut-out":  # A cut-out mask would look just like a head.
            holder = _toned(rng, other.astype(np.float32))
            return _over(room, holder, self._busts.mattes[row] * np.float32(1 / 255))
        cloth = _patch(rng, other[-CANVAS // 3 :], 0.6)
        cloth = _shaded(rng, rng.uniform(30, 230), 0.2) + (cloth - cloth.mean()) * rng.uniform(0, 1)
        left, right = CENTRE.real + rng.uniform(20, 200, 2) * [-1, 1]
        chest = np.array([left, right, right, left]) + rng.normal(0, 20, 4)
        top = -100 if rng.random() < 0.7 else rng.uniform(-40, 150)
        return _over(room, cloth, fill(_blank(), chest + 1j * np.array([top, top, 250, 250]), 1))

    def _held(
        self, rng: np.random.Generator, photo: np.ndarray, matte: np.ndarray, kind: str
    ) -> np.ndarray:
        if rng.random() < 0.5:  # A portrait for an identity card.
            backdrop = rng.uniform(170, 255) if rng.random() < 0.7 else rng.uniform(50, 170)
            photo = _over(_shaded(rng, backdrop, 0.05), photo, matte)
        reach = _reach(rng, kind)
        shape = _Shape(rng, bent=kind != "screen")
        cover = fill(_blank(), shape.outline(reach), 1)
        if kind == "cut-out" and rng.random() < 0.4:
            across, down = rng.uniform([40, 56], [68, 90])
            oval = across * AROUND.real + 1j * down * AROUND.imag
            cover = fill(_blank(), CENTRE - 1j * rng.uniform(0, 20) + oval, 1)
        elif kind == "cut-out":
            spare = int(rng.integers(1, 6))
            cover *= cv2.dilate(matte, np.ones((spare, spare)))
        elif kind == "screen" or rng.random() < 0.5:
            dark = rng.random() < (0.8 if kind == "screen" else 0.05)
            photo = _over(_blank() + rng.uniform(*(5, 50) if dark else (200, 255)), photo, cover)
            reach = reach + rng.uniform(2, 9) + rng.exponential(5, 4) * (rng.random(4) < 0.3)
            cover = fill(_blank(), shape.outline(reach), 1)
        glare = np.maximum(smooth_noise(rng, 3, CANVAS), 0) * rng.exponential(6)
        photo = _toned(rng, photo) * _shaded(rng, 1, 0.12) + glare
        image = _over(self._behind(rng, kind), photo, cv2.blur(cover, (2, 2)))
        grips = [(-1, reach[0]), (1, reach[2]), (1j, reach[3]), (-1j, reach[1])]
        chances = np.array([0.6, 0.6, 0.35, 0.08]) * (rng.random() < 0.75)
        for (way, distance), chance in zip(grips, chances, strict=True):
            if rng.random() < chance:
                tip = CENTRE + way * (distance - rng.uniform(-3, 16) + 1j * rng.normal(0, 25))
                image = _with_hand(rng, image, tip + 15j * abs(way.real), way)
        return image


def _reach(rng: np.random.Generator, kind: str) -> np.ndarray:
    """How far the picture extends left of the face, above it, right of it and below it."""
    if kind == "cut-out":
        return np.asarray(rng.uniform([46, 60, 46, 44], [90, 130, 90, 92]))
    size = rng.beta(1.3, 2)
    reach = np.array([46, 62, 46, 48]) + size * np.array([68, 80, 68, 66]) + rng.normal(0, 7, 4)
    if rng.random() < 0.15:
        reach[rng.integers(2) :: 2] *= 1.7
    return np.asarray(np.maximum(reach, [42, 50, 42, 44]))


class _Shape:
    """A rectangle that is turned, seen at a slant and perhaps bent."""

    def __init__(self, rng: np.random.Generator, *, bent: bool) -> None:
        self._roll = np.exp(1j * rng.normal(0, 0.07))
        self._slant = complex(*rng.normal(0, 0.0007, 2))
        self._sag = rng.normal(0, 0.001, 2) * (bent and rng.random() < 0.5)

    def outline(self, reach: np.ndarray) -> np.ndarray:
        corners = reach[[0, 2, 2, 0]] * [-1, 1, 1, -1] + reach[[1, 1, 3, 3]] * [-1j, -1j, 1j, 1j]
        points = (corners[:, None] + (np.roll(corners, -1) - corners)[:, None] * ALONG_EDGE).ravel()
        points = points + self._sag[0] * points.imag**2 + 1j * self._sag[1] * points.real**2
        return np.asarray(CENTRE + self._roll * points / (1 + (points * self._slant).real))


def _mostly_seen(seen: np.ndarray) -> np.ndarray:
    """A little beyond a photo's edge, where its mirror image still looks natural."""
    return cv2.dilate(seen, np.ones((25, 25)))
