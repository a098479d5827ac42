"""Trains the surroundings network, on people and on pictures held up."""

from pathlib import Path

import cv2
import numpy as np
import torch
from torch.nn import functional
from tqdm import trange

from edge.finding.face import Placement
from edge.liveness.surroundings import NAME, SIZE, outlines
from edge.synthetic.camera import photograph
from training.data import sets
from training.finder.scenes import HELD_OUT_ROOMS
from training.liveness.busts import Busts, busts
from training.liveness.props import KINDS, Props
from training.networks.export import quantise
from training.networks.fit import Schedule, fit, tensor
from training.networks.model import ConvNet, Layer, stage, stem

PLAN = [stem(16), *stage(32, 1), *stage(48, 1), *stage(64, 1), Layer(16, kernel=4, padding=0)]
OUTPUT_SCALE = 0.5
BATCH = 128
VIEWS = 100_000  # Drawing one costs several times what learning from it does, so they are reused.
DOUBT = 0.01  # Some photos of people are photos of pictures, and some pictures show no edge.
ROOM_SIDE = 256
STUDIO_REPEATS = 3  # FairFace has few people who stand squarely before a plain wall.
MIDDLE = (SIZE - 1) * (0.5 + 0.5j)


def props(data: Path, work: Path, *, held_out: bool) -> Props:
    people, rooms = sets.scenes(data), sets.rooms(data)
    if held_out:
        people = sorted(set(sets.images(people[0].parent)) - set(people))[:1000]
    greys = []
    for path in rooms[:HELD_OUT_ROOMS] if held_out else rooms[HELD_OUT_ROOMS:]:
        grey = sets.read_image(path, cv2.IMREAD_REDUCED_GRAYSCALE_2)
        scale = ROOM_SIDE / min(grey.shape)
        greys.append(cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA))
    if held_out:
        return Props(busts(people, work / "held_out_busts.npy"), greys)
    studio = busts(sets.images(data / "london"), work / "studio_busts.npy")
    parts = [busts(people, work / "busts.npy"), *[studio] * STUDIO_REPEATS]
    return Props(Busts(*np.concatenate(parts, axis=1)), greys)


def filmed(rng: np.random.Generator, view: np.ndarray) -> np.ndarray:
    """The network's input for a view, as another camera and a less exact finder would give it."""
    step = np.exp(complex(rng.normal(0.04, 0.07), rng.normal(0, 0.05))) ** -1
    moved = Placement(step, MIDDLE * (1 - step) + complex(*rng.normal(0, 0.9, 2))).matrix()
    stretch = rng.lognormal(0, 0.06) * rng.choice([-1, 1])
    moved[0] = moved[0] * stretch + [0, 0, MIDDLE.real * (1 - stretch)]
    flags = cv2.WARP_INVERSE_MAP | cv2.INTER_CUBIC
    crop = cv2.warpAffine(view[0], moved, (SIZE, SIZE), None, flags, cv2.BORDER_REPLICATE)
    flags = cv2.WARP_INVERSE_MAP | cv2.INTER_NEAREST
    seen = cv2.warpAffine(view[1], moved, (SIZE, SIZE), None, flags, cv2.BORDER_REPLICATE)
    for quarter in np.flatnonzero(
        rng.random(4) < rng.choice([0.1, 0.5])
    ):  # The frame ends on this side.
        np.rot90(seen, int(quarter))[: rng.integers(1, 16)] = 0
    if rng.random() < 0.5:  # Shrinking a near face to the crop hides most of a camera's faults.
        crop = photograph(rng, crop.astype(np.float32))
    return outlines(crop, seen)


def _views(data: Path, work: Path) -> np.ndarray:
    """People at even rows, and pictures at odd ones."""
    if not (saved := work / "views.npy").exists():
        rng, source = np.random.default_rng(0), props(data, work, held_out=False)
        kinds = rng.choice(list(KINDS), VIEWS, p=list(KINDS.values()))
        views = np.empty((VIEWS, 2, SIZE, SIZE), np.uint8)
        for row in trange(VIEWS, desc="views", mininterval=20):
            views[row] = source.view(rng, kinds[row] if row % 2 else "person")
        np.save(saved, views)
    return np.asarray(np.load(saved, mmap_mode="r"))


def train_surroundings(data: Path, work: Path, steps: int) -> dict[str, np.ndarray]:
    views, network = _views(data, work), ConvNet(PLAN)

    def loss_of_batch(rng: np.random.Generator) -> torch.Tensor:
        rows = rng.integers(len(views), size=BATCH)
        logits = network(tensor(np.array([filmed(rng, views[row]) for row in rows])))[:, 0, 0, 0]
        held = tensor(np.where(rows % 2, 1 - DOUBT, DOUBT).astype(np.float32))
        return functional.binary_cross_entropy_with_logits(logits * OUTPUT_SCALE, held)

    fit(network, loss_of_batch, Schedule(steps, rate=5e-3), work / f"{NAME}.pt")
    rng = np.random.default_rng(1)
    samples = np.array([filmed(rng, view) for view in views[:500]])
    return quantise(network, NAME, samples, OUTPUT_SCALE)
