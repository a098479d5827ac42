"""Clips of one still photo, as a camera would see it on paper or on a screen.

The liveness limits are set above what these clips reach, so the harder they are the better.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from edge.finding.face import Face
from edge.synthetic.camera import smooth_noise

KINDS = ("steady", "flat", "bent", "folded", "screen", "poster", "cut-out")
COARSENESS = 4  # The sheet's shape is worked out at every so many pixels.


@dataclass(frozen=True)
class Camera:
    noise: float
    quality: int
    shake: float  # The longest motion blur, in pixels.

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Camera":
        return cls(rng.uniform(0.5, 6), int(rng.integers(45, 96)), rng.exponential(1.0))

    def film(self, rng: np.random.Generator, scene: np.ndarray) -> np.ndarray:
        across, down = 0.3 + self.shake * rng.random(2) ** 3
        scene = cv2.GaussianBlur(scene, (0, 0), across, sigmaY=down) * rng.lognormal(0, 0.03)
        scene = scene + self.noise * rng.standard_normal(scene.shape, np.float32)
        options = [cv2.IMWRITE_JPEG_QUALITY, self.quality]
        _, encoded = cv2.imencode(".jpg", scene.clip(0, 255).astype(np.uint8), options)
        return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_UNCHANGED))


def _wander(rng: np.random.Generator, frames: int, count: int) -> np.ndarray:
    """A row a frame, of `count` values that drift between -1 and 1 as a hand does."""
    phases = rng.uniform(0, 2 * np.pi, count) + np.outer(
        range(frames), rng.uniform(0.1, 0.6, count)
    )
    return np.asarray(np.sin(phases) + rng.normal(0, 0.03, phases.shape))


def sheet_points(
    places: np.ndarray, yaw: float, pitch: float, axis: complex, bend: float, fold: float
) -> np.ndarray:
    """Which point of a sheet each place shows. Both are in face widths from the nose."""
    distance = 3.5
    turn = cv2.Rodrigues(np.array([pitch, -yaw, 0.0]))[0]
    eye = turn.T @ [0, 0, -distance]
    rays = np.tensordot(turn.T, [places.real, places.imag, np.full(places.shape, distance)], 1)
    depth = np.zeros(places.shape)
    for _ in range(6):  # Where a ray meets the sheet depends on the sheet's depth there.
        length = (depth - eye[2]) / rays[2]
        points = eye[0] + length * rays[0] + 1j * (eye[1] + length * rays[1])
        across = np.clip((points / axis).real, -0.8, 0.8)
        depth = 0.3 * depth + 0.7 * (bend * across**2 + fold * np.abs(across))
    return np.asarray(points)


def attack(
    rng: np.random.Generator,
    still: np.ndarray,
    face: Face,
    kind: str,
    frames: int,
    yaws_deg: np.ndarray | None = None,
) -> Iterator[np.ndarray]:
    """Grey frames of a grey still, as one of KINDS. `yaws_deg` replaces a hand's random turns.

    Posters and cut-outs have edges, and move before a wall. The others fill the frame, so that
    their surroundings give nothing away.
    """
    height, width = still.shape
    photo, camera = still.astype(np.float32), Camera.random(rng)
    nose, unit = face.points[2], face.placement.width
    columns, rows = (np.linspace(0, n, n // COARSENESS, endpoint=False) for n in (width, height))
    grid = columns + 1j * rows[:, None] + (COARSENESS - 1) * (0.5 + 0.5j)
    vigour = 0 if kind == "steady" else rng.uniform(0.15, 1) ** 2
    axis = rng.choice([1, 1, 1j, np.exp(1j * rng.uniform(0, np.pi))])
    bend = rng.uniform(-0.5, 1) * (kind in ("bent", "cut-out"))
    fold = rng.uniform(0.2, 0.7) * (kind == "folded")
    side = max(still.shape)
    sheen = np.maximum(smooth_noise(rng, 6, 2 * side), 0) * rng.exponential(12) * vigour
    wall = 128 + 40 * smooth_noise(rng, int(rng.integers(9, 40)), side)[:height, :width]
    centre, half_sides = face.placement.centre, unit * rng.uniform(0.9, 1.8, 2)
    pitch_px = rng.uniform(1.02, 1.3)  # Of a screen's pixels, which beat against the camera's.
    wave = np.exp(complex(rng.uniform(-1.5, 0.7), rng.uniform(0, np.pi)))
    phases = wave.real * np.arange(width) + wave.imag * np.arange(height)[:, None]
    moire = rng.uniform(0, 0.1) * np.sin(phases)  # It stands still while the photo moves.
    for number, drift in enumerate(_wander(rng, frames, 8) * vigour):
        yaw = 0.55 * drift[0] if yaws_deg is None else np.radians(yaws_deg[number])
        step = unit * np.exp(0.1 * drift[1] + 0.12j * drift[2])
        places = (grid - nose - 0.15 * unit * complex(*drift[3:5])) / step
        flexed = bend * (1 + 0.5 * drift[6])
        points = nose + unit * sheet_points(places, yaw, 0.35 * drift[5], axis, flexed, fold)
        x, y = (
            cv2.resize(part.astype(np.float32), (width, height))
            for part in (points.real, points.imag)
        )
        scene = cv2.remap(photo, x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
        left = int(side * 0.5 * (1 + 0.8 * drift[7]))
        scene += sheen[:height, left : left + width]
        if kind == "screen":
            beat = np.sin(2 * np.pi * x / pitch_px) + np.sin(2 * np.pi * y / pitch_px)
            bands = np.sin(np.arange(height, dtype=np.float32)[:, None] / 12 + 2.1 * number)
            scene *= 1 + 0.02 * beat + 0.04 * bands + moire
        elif kind == "poster":
            on_photo = np.minimum(np.minimum(x, width - x), np.minimum(y, height - y))
            across, down = (
                half_sides[0] - abs(x - centre.real),
                half_sides[1] - abs(y - centre.imag),
            )
            scene = wall + np.minimum.reduce([on_photo, across, down]).clip(0, 1) * (scene - wall)
        elif kind == "cut-out":
            reach = np.hypot((x - centre.real) / 0.65, (y - centre.imag + 0.1 * unit) / 0.9)
            scene = wall + np.clip(unit - reach, 0, 1) * (scene - wall)
        yield camera.film(rng, scene.astype(np.float32))
