"""Trains the locator: seven points on faces, and no face on what fools the scanner."""

from pathlib import Path

import numpy as np
import torch
from torch.nn import functional
from tqdm import tqdm

from edge.finding.face import CENTRE, MIRRORED, NOSTRILS, WIDTH, Placement, as_pairs
from edge.finding.locator import CROP, INPUT_SIZE, OUTPUT_UNITS
from edge.finding.pyramid import Pyramid
from edge.finding.scanner import Scanner
from kernels.warp import level
from training.data.synthesis import add_glasses, photograph, smooth_noise
from training.finder.scenes import Scene
from training.networks.export import quantise
from training.networks.fit import Schedule, fit, tensor
from training.networks.model import ConvNet, Layer, stage, stem

PLAN = [stem(16), *stage(32, 1), *stage(64, 1), *stage(96, 1), Layer(16, kernel=4, padding=0)]
OUTPUT_SCALE = 0.25
FACES, DECOYS = 88, 40  # In a batch.
DECOY_LOGIT = -4.0
UNCLEAR_WEIGHT = np.array([0.3, 0.3, 0.5, 0.5, 0.5, 0.1, 0.1], np.float32)

Decoy = tuple[Pyramid, Placement]


def find_decoys(scanner: Scanner, scenes: list[Scene]) -> list[Decoy]:
    """The scanner's faint proposals that are no face, or only a small part of one."""
    decoys = []
    for scene in tqdm(scenes, "decoys", mininterval=10):
        pyramid, faces = Pyramid(scene.grey), scene.placements
        for guess in scanner.propose(pyramid, DECOY_LOGIT):
            if all(guess.distance(face) > 0.6 or guess.width < 0.4 * face.width for face in faces):
                decoys.append((pyramid, guess))
    return decoys


def _jitter(rng: np.random.Generator, amount: float) -> Placement:
    step = np.exp(amount * complex(rng.normal(0, 0.13), rng.normal(0, 0.22)))
    return Placement(step, CENTRE * (1 - step) + amount * WIDTH * complex(*rng.normal(0, 0.08, 2)))


def _photographed(rng: np.random.Generator, image: np.ndarray) -> np.ndarray:
    image = image * np.exp(rng.uniform(0, 0.4) * smooth_noise(rng, 4, INPUT_SIZE))
    pixels = photograph(rng, image * np.float32(170 / (image.mean() + 2 * image.std() + 1)))
    level(pixels, pixels)
    return pixels


class Views:
    def __init__(self, marks: dict[str, np.ndarray], decoys: list[Decoy]) -> None:
        self._crops, self._points, self._decoys = marks["crops"], marks["points"], decoys
        self._weights = np.where(marks["clear"], np.float32(1), UNCLEAR_WEIGHT)
        self._weights[:, NOSTRILS] *= 1.5

    def face(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """An input, its points in output units, and their weights."""
        row = rng.integers(len(self._crops))
        # Half the guesses are as rough as the scanner's, and half as good as the last frame's.
        guess = _jitter(rng, rng.choice([0.35, 1.0])).within(Placement.of(self._points[row]))
        crop, pixels = CROP.within(guess), np.empty((INPUT_SIZE, INPUT_SIZE), np.uint8)
        Pyramid(self._crops[row]).cut(crop, pixels)
        points, weights = crop.inverse().place(self._points[row]), self._weights[row]
        if rng.random() < 0.5:
            pixels, points = pixels[:, ::-1], (INPUT_SIZE - 1 - points.conj())[MIRRORED]
            weights = weights[MIRRORED]
        image = pixels.astype(np.float32)
        if rng.random() < 0.1:
            image = add_glasses(rng, image, as_pairs(points[:2]))
        targets = as_pairs(OUTPUT_UNITS.inverse().place(points)).astype(np.float32)
        return _photographed(rng, image), targets, weights

    def decoy(self, rng: np.random.Generator) -> np.ndarray:
        pyramid, guess = self._decoys[rng.integers(len(self._decoys))]
        pixels = np.empty((INPUT_SIZE, INPUT_SIZE), np.uint8)
        pyramid.cut(CROP.within(_jitter(rng, 0.8).within(guess)), pixels)
        return _photographed(rng, pixels[:, :: rng.choice([-1, 1])].astype(np.float32))


def train_locator(
    views: Views, network: ConvNet, checkpoint: Path, schedule: Schedule
) -> dict[str, np.ndarray]:
    is_face = tensor(np.array([1] * FACES + [0] * DECOYS, np.float32))

    def loss_of_batch(rng: np.random.Generator) -> torch.Tensor:
        faces, points, weights = map(
            np.array, zip(*(views.face(rng) for _ in range(FACES)), strict=True)
        )
        decoys = [views.decoy(rng) for _ in range(DECOYS)]
        outputs = network(tensor(np.concatenate([faces, decoys]))).flatten(1) * OUTPUT_SCALE
        # Distance, not its square, since some labels are far off.
        errors = (outputs[:FACES, :14].view(-1, 7, 2) - tensor(points)).norm(dim=2)
        wrong = functional.binary_cross_entropy_with_logits(outputs[:, 14], is_face)
        return 4 * (errors * tensor(weights)).mean() + wrong

    fit(network, loss_of_batch, schedule, checkpoint)
    rng = np.random.default_rng(1)
    samples = [views.face(rng)[0] for _ in range(400)] + [views.decoy(rng) for _ in range(100)]
    return quantise(network, "locator", np.array(samples), OUTPUT_SCALE)
