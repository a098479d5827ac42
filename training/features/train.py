"""Teaches the feature network to give the teacher's embedding under any light and camera."""

from pathlib import Path

import cv2
import numpy as np
import torch

from edge.features.network import CROP, INPUT_SIZE
from edge.packs.pack import Pack
from kernels.warp import level
from training.data import synthesis
from training.data.invent import usable_faces
from training.data.label import Labels
from training.networks.export import quantise, restore
from training.networks.fit import Schedule, fit, tensor
from training.networks.model import ConvNet, Layer, stage, stem

PLAN = [stem(32), *stage(64, 1), *stage(128, 2), *stage(256, 1), Layer(128, kernel=4, padding=0)]
OUTPUT_SCALE = 1 / 32
BATCH = 192
REAL_SHARE = 0.4


def training_view(rng: np.random.Generator, crop: np.ndarray) -> np.ndarray:
    """One levelled input from an aligned crop: relit, misaligned a little and photographed."""
    image = crop[:, :: 1 if rng.random() < 0.5 else -1].astype(np.float32)
    if rng.random() < 0.1:
        image = synthesis.add_glasses(rng, image)
    if rng.random() < 0.55:
        image = synthesis.relight(rng, image)
    turn, scale = rng.normal(0, 0.035, 2)
    linear = np.array([[1 + scale, -turn], [turn, 1 + scale]]) + rng.normal(0, 0.012, (2, 2))
    centre = np.full(2, INPUT_SIZE / 2)
    jitter = np.vstack([np.c_[linear, centre - linear @ centre + rng.normal(0, 0.7, 2)], [0, 0, 1]])
    view = cv2.warpAffine(
        synthesis.expose(image),
        CROP.matrix() @ jitter,
        (INPUT_SIZE, INPUT_SIZE),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    pixels = synthesis.photograph(rng, view)
    level(pixels, pixels)
    return pixels


def train_features(
    data: Path, work: Path, schedule: Schedule, start: Pack | None = None
) -> dict[str, np.ndarray]:
    """The pack's `features.` arrays, trained from nothing or onwards from the pack `start`."""
    real, invented = Labels.load(work / "portraits"), Labels.load(work / "invented")
    rows, weights = usable_faces(data, real)
    real_count = round(BATCH * REAL_SHARE)

    def batch(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        chosen = rng.choice(rows, real_count, p=weights)
        made_up = rng.integers(len(invented.crops), size=BATCH - real_count)
        crops = [*real.crops[chosen], *invented.crops[made_up]]
        targets = np.concatenate([real.embeddings[chosen], invented.embeddings[made_up]])
        return np.array([training_view(rng, crop) for crop in crops]), targets

    def loss_of_batch(rng: np.random.Generator) -> torch.Tensor:
        views, targets = map(tensor, batch(rng))
        # Squared error, not cosine: the output's length then says how sure the network is.
        return (network(views).flatten(1) * OUTPUT_SCALE - targets).square().sum(1).mean()

    network = ConvNet(PLAN, schedule.seed)
    samples = np.concatenate([batch(np.random.default_rng(seed))[0] for seed in range(4)])
    if start is not None:
        restore(network, start, "features", samples, OUTPUT_SCALE)
    fit(network, loss_of_batch, schedule, work / "features.pt")
    return quantise(network, "features", samples, OUTPUT_SCALE)
