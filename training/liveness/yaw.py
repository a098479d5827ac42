"""Trains the yaw network: a real face's turn, read through any slant, bend or fold of its photo.

The labels are the finder's, on the photo as it was taken.
"""

from pathlib import Path

import cv2
import numpy as np
import torch
from torch.nn import functional
from tqdm import tqdm

from edge.finding.face import CENTRE, NOSE, TEMPLATE, WIDTH, Placement, as_pairs
from edge.finding.finder import Finder
from edge.finding.pyramid import Pyramid
from edge.liveness.yaw import CROP, NAME, SIZE
from edge.packs.pack import Pack
from edge.synthetic.camera import photograph, smooth_noise
from kernels.warp import level
from training.data import sets
from training.liveness.attacks import sheet_points
from training.networks.export import quantise
from training.networks.fit import Schedule, fit, tensor
from training.networks.model import ConvNet, Layer, stage, stem

PLAN = [stem(16), *stage(32, 0), *stage(48, 1), *stage(64, 1), Layer(16, kernel=4, padding=0)]
OUTPUT_SCALE = 0.05
FACES, WARPS = 40_000, 6000
PAIRS = 64  # In a batch.
STEADINESS = 3.0  # The weight of two warps' disagreement, against that of their error.
MOST_TURN = 0.5
STORED_SIZE = 96
STORED = Placement.square(CENTRE, 128, STORED_SIZE)
FAIRFACE_GUESS = Placement(2.13, 111 + 99j - 2.13 * CENTRE)
NODES = 16  # A warp is worked out on a grid of this many a side.


def _faces(data: Path, saved: Path) -> tuple[np.ndarray, np.ndarray]:
    """Aligned crops, and their turns."""
    if not saved.exists():
        finder, crops, turns = Finder(Pack.load()), [], []
        for portrait in tqdm(sets.portraits(data)[:FACES], "faces", mininterval=20):
            pyramid = Pyramid(sets.read_image(portrait.path, cv2.IMREAD_GRAYSCALE))
            face = finder.follow(pyramid, FAIRFACE_GUESS)
            if face and abs(face.turn) < MOST_TURN and not portrait.held_out:
                crops.append(np.empty((STORED_SIZE, STORED_SIZE), np.uint8))
                pyramid.cut(STORED.within(face.placement), crops[-1])
                turns.append(face.turn.real)
        np.savez(saved, crops=crops, turns=np.array(turns, np.float32))
    with np.load(saved) as file:
        return file["crops"], file["turns"]


def _warp(rng: np.random.Generator) -> np.ndarray:
    """Where a crop's grid falls on a stored face, once the finder has aligned a sheet's image."""
    vigour = rng.choice([0.15, 0.6, 1.0, 1.0])
    yaw, pitch = vigour * rng.uniform(-1, 1, 2) * [0.8, 0.4]
    axis = rng.choice([1, 1, 1j, np.exp(1j * rng.uniform(0, np.pi))])
    bend, fold = rng.uniform([-0.6, -0.2], [1.2, 0.8]) * np.eye(3)[rng.choice([0, 0, 1, 2]), :2]
    ridge = TEMPLATE[NOSE] + complex(*rng.normal(0, 4, 2))

    def shown(places: np.ndarray) -> np.ndarray:
        points = sheet_points((places - ridge) / WIDTH, yaw, pitch, axis, bend, fold)
        return np.asarray(ridge + WIDTH * points)

    points = TEMPLATE
    for _ in range(8):
        points = points + 0.6 * (TEMPLATE - shown(points))
    found = Placement.of(points + rng.normal(0, 1.3, (5, 2)) @ [1, 1j])
    nodes = (np.arange(NODES) + 0.5) * SIZE / NODES - 0.5
    places = CROP.within(found).place(nodes + 1j * nodes[:, None])
    return np.asarray(as_pairs(STORED.inverse().place(shown(places))), np.float32)


def _filmed(rng: np.random.Generator, crop: np.ndarray, warp: np.ndarray) -> np.ndarray:
    places = cv2.resize(warp, (SIZE, SIZE))
    image = cv2.remap(
        crop, places[..., 0], places[..., 1], cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT
    )
    sheen = smooth_noise(rng, int(rng.integers(2, 6)), SIZE)
    if rng.random() < 0.5:
        lit = image + rng.exponential(12) * np.maximum(sheen, 0)
    else:
        lit = image * np.exp(rng.uniform(0, 0.3) * sheen)
    if rng.random() < 0.15:  # A finger, or the paper's edge, comes in from one side.
        start, side = rng.integers(SIZE // 2), np.rot90(lit, int(rng.integers(4)))
        side[start : start + rng.integers(6, SIZE), : rng.integers(4, 26)] = rng.uniform(0, 255)
    if rng.random() < 0.15:  # A dim face drowns in noise.
        lit += (
            lit.std() * rng.uniform(0.05, 0.25) * smooth_noise(rng, int(rng.integers(24, 65)), SIZE)
        )
    pixels = photograph(rng, lit)
    level(pixels, pixels)
    return pixels


def train_yaw(data: Path, work: Path, steps: int) -> dict[str, np.ndarray]:
    crops, turns = _faces(data, work / "faces.npz")
    rng, network = np.random.default_rng(0), ConvNet(PLAN)
    warps = [_warp(rng) for _ in range(WARPS)]

    def batch(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        rows, sides = rng.integers(len(crops), size=PAIRS), rng.choice([-1, 1], PAIRS)
        views = [
            _filmed(rng, crops[row], warps[warp])[:, ::side]
            for row, side in zip(rows, sides, strict=True)
            for warp in rng.integers(WARPS, size=2)
        ]
        return np.array(views), (turns[rows] * sides).astype(np.float32)

    def loss_of_batch(rng: np.random.Generator) -> torch.Tensor:
        views, wanted = batch(rng)
        read = network(tensor(views))[:, 0, 0, 0].view(PAIRS, 2)
        error = functional.smooth_l1_loss(read.mean(dim=1), tensor(wanted) / OUTPUT_SCALE, beta=2)
        # Squared, since the worst case is what sets the limit.
        return error + STEADINESS * read.var(dim=1).mean() / 4

    fit(network, loss_of_batch, Schedule(steps, rate=5e-3), work / f"{NAME}.pt")
    samples = np.concatenate([batch(rng)[0] for _ in range(4)])
    return quantise(network, NAME, samples, OUTPUT_SCALE)
