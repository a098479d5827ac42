"""Trains the scanner on small windows cut from scenes."""

from pathlib import Path

import cv2
import numpy as np
import torch
from torch.nn import functional

from edge.finding.face import Placement
from edge.finding.pyramid import Pyramid
from edge.finding.scanner import MIDDLE_WIDTH, STRIDE, TONES
from training.data.synthesis import photograph, smooth_noise
from training.finder.scenes import Scene
from training.networks.export import quantise
from training.networks.fit import Schedule, fit, tensor
from training.networks.model import ConvNet, Layer, stage, stem

PLAN = [stem(16), *stage(32, 0), *stage(48, 1), Layer(16, kernel=1, padding=0)]
WINDOW, BATCH = 64, 128
CELLS = np.arange(WINDOW // STRIDE) * STRIDE
CELL_CENTRES = CELLS + 1j * CELLS[:, None]
SERVED, TOLERATED = 0.47, 0.9  # Logarithms of a face's width over MIDDLE_WIDTH.
FACE_WEIGHT = 4.0


class Windows:
    def __init__(self, people: list[Scene], rooms: list[Scene]) -> None:
        self._people, self._rooms = (
            [(Pyramid(s.grey), list(zip(s.placements, s.sure, strict=True))) for s in scenes]
            for scenes in ([scene for scene in people if scene.sure.any()], rooms)
        )

    def draw(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """A window, and for each cell: face or not, offset (2), size, and whether it counts."""
        kind = rng.random()
        scenes = self._people if kind < 0.7 else self._rooms
        pyramid, faces = scenes[rng.integers(len(scenes))]
        step = np.exp(1j * rng.normal(0, 0.2))
        if kind < 0.55:
            face = faces[0][0]
            step *= face.width / MIDDLE_WIDTH * np.exp(rng.uniform(-SERVED, SERVED))
            centre = face.centre + step * complex(*rng.uniform(-26, 26, 2))
        else:
            step *= np.exp(rng.uniform(-0.5, 0.8 if kind < 0.7 else 2.0))
            centre = complex(rng.uniform(0, pyramid.width), rng.uniform(0, pyramid.height))
        crop = Placement(step, centre - step * WINDOW * (0.5 + 0.5j))
        window: np.ndarray = np.empty((WINDOW, WINDOW), np.uint8)
        pyramid.cut(crop, window)
        light = np.exp(
            rng.uniform(0, 0.35) * smooth_noise(rng, 4, WINDOW) - rng.exponential(0.35) + 0.2
        )
        window = cv2.LUT(photograph(rng, window * light + np.float32(rng.exponential(8))), TONES)

        targets = np.zeros((5, *CELL_CENTRES.shape), np.float32)
        targets[4] = 1
        for placement, sure in faces:
            seen = placement.within(crop.inverse())
            size, offsets = np.log(seen.width / MIDDLE_WIDTH), (seen.centre - CELL_CENTRES) / STRIDE
            if size < TOLERATED:
                targets[4, np.abs(offsets) < max(seen.width * 0.45 / STRIDE, 1)] = 0
            if sure and abs(size) <= SERVED:
                near = np.abs(offsets) < 0.8
                targets[0, near], targets[3, near], targets[4, near] = 1, size, 1
                targets[1, near], targets[2, near] = offsets.real[near], offsets.imag[near]
        if rng.random() < 0.5:  # Cell n is centred on pixel 8n, so the mirror's axis is pixel 28.
            mirrored = np.roll(window[:, ::-1], 1 - STRIDE, axis=1)
            mirrored[:, 1 - STRIDE :] = window[:, :1]
            window, targets = (
                mirrored,
                targets[:, :, ::-1] * np.array([1, -1, 1, 1, 1], np.float32)[:, None, None],
            )
        return window, targets


def train_scanner(windows: Windows, work: Path, schedule: Schedule) -> dict[str, np.ndarray]:
    network = ConvNet(PLAN, schedule.seed)

    def loss_of_batch(rng: np.random.Generator) -> torch.Tensor:
        pixels, cells = zip(*(windows.draw(rng) for _ in range(BATCH)), strict=True)
        outputs, targets = network(tensor(np.array(pixels))), tensor(np.array(cells))
        face = targets[:, 0]
        weight = targets[:, 4] * (1 + (FACE_WEIGHT - 1) * face)
        wrong = functional.binary_cross_entropy_with_logits(
            outputs[:, 0], face, weight, reduction="sum"
        )
        misplaced = ((outputs[:, 1:4] - targets[:, 1:4]).abs().sum(1) * face).sum()
        return (wrong + 2 * misplaced) / BATCH

    fit(network, loss_of_batch, schedule, work / "scanner.pt")
    rng = np.random.default_rng(1)
    return quantise(network, "scanner", np.array([windows.draw(rng)[0] for _ in range(512)]))
