"""Trains the head pose network, and writes its pack. A stopped run resumes.

The labels are model-labelled: they come from the 3D points of MediaPipe's face mesh.
"""

import argparse
from pathlib import Path

import cv2
import numpy as np
import torch
from torch.nn import functional
from tqdm import tqdm

from edge.finding.face import CENTRE, Placement
from edge.finding.finder import Finder
from edge.finding.pyramid import Pyramid
from edge.packs.pack import Pack, write_pack
from edge.planning.pose import CROP, NAME, PACK_FOLDER, SIZE
from edge.synthetic.camera import photograph, smooth_noise
from kernels.warp import level
from training.data import sets
from training.liveness.yaw import FAIRFACE_GUESS
from training.networks.export import quantise
from training.networks.fit import Schedule, fit, tensor
from training.networks.model import ConvNet, Layer, stage, stem

PLAN = [stem(16), *stage(32, 0), *stage(48, 1), *stage(64, 0), Layer(16, padding=0)]
OUTPUT_SCALE = 10.0  # Degrees.
FACES, STEPS, BATCH = 18_000, 2400, 128
STORED_SIZE = 72
STORED = Placement.square(CENTRE, 128, STORED_SIZE)
MESH_SIZE, MESH_MARGIN = 192, 1.5
MESH_CROP = Placement.square(CENTRE - 2j, 160, MESH_SIZE)
# Numbers in the mesh: the corners of the eyes and mouth and the cheeks' edges, then the midline.
LEFTS, RIGHTS, FOREHEAD, CHIN = [33, 133, 61, 234], [263, 362, 291, 454], 10, 152
POSE_BIN_DEG = 10


def _mesh_pose(mesh: cv2.dnn.Net, photo: np.ndarray, placement: Placement) -> np.ndarray:
    crop, size = MESH_CROP.within(placement), (MESH_SIZE, MESH_SIZE)
    for _ in range(2):  # It reads a turn in full only in a crop around its own points.
        matrix = crop.inverse().matrix()
        pixels = cv2.warpAffine(photo, matrix, size, borderMode=cv2.BORDER_REPLICATE)
        mesh.setInput(cv2.dnn.blobFromImage(pixels, 1 / 255, swapRB=True))
        points = mesh.forward("conv2d_21").reshape(-1, 3)  # Right, down and away from the camera.
        low, high = points[:, :2].min(axis=0), points[:, :2].max(axis=0)
        side = MESH_MARGIN * float((high - low).max())
        crop = Placement.square(complex(*(low + high) / 2), side, MESH_SIZE).within(crop)
    across = (points[RIGHTS] - points[LEFTS]).sum(axis=0)
    right, down, away = np.cross(points[CHIN] - points[FOREHEAD], across)
    return np.degrees([np.arctan2(right, -away), np.arctan2(-down, np.hypot(right, away))])


def _level_pitch_deg(mesh: cv2.dnn.Net, finder: Finder, data: Path) -> float:
    """What the mesh reads from people who were posed to face a camera squarely."""
    pitches = []
    for path in sets.images(data / "london" / "neutral_front"):
        photo = sets.read_image(path, cv2.IMREAD_REDUCED_COLOR_4)
        for face in finder.search(Pyramid(cv2.cvtColor(photo, cv2.COLOR_BGR2GRAY))):
            pitches.append(_mesh_pose(mesh, photo, face.placement)[1])
    return float(np.median(pitches))


def _faces(data: Path, mesh_file: Path, saved: Path) -> tuple[np.ndarray, np.ndarray]:
    """Aligned crops, and their yaw and pitch."""
    if not saved.exists():
        finder, mesh = Finder(Pack.load()), cv2.dnn.readNetFromTFLite(str(mesh_file))
        zero, crops, poses = (0, _level_pitch_deg(mesh, finder, data)), [], []
        for portrait in tqdm(sets.portraits(data)[:FACES], "faces", mininterval=20):
            photo = sets.read_image(portrait.path)
            pyramid = Pyramid(cv2.cvtColor(photo, cv2.COLOR_BGR2GRAY))
            if (face := finder.follow(pyramid, FAIRFACE_GUESS)) and not portrait.held_out:
                crops.append(np.empty((STORED_SIZE, STORED_SIZE), np.uint8))
                pyramid.cut(STORED.within(face.placement), crops[-1])
                poses.append(_mesh_pose(mesh, photo, face.placement) - zero)
        np.savez(saved, crops=crops, poses=np.array(poses, np.float32))
    with np.load(saved) as file:
        return file["crops"], file["poses"]


def _filmed(rng: np.random.Generator, crop: np.ndarray) -> np.ndarray:
    step, shift = np.exp(complex(*rng.normal(0, 0.04, 2))), complex(*rng.normal(0, 1.5, 2))
    misplaced = Placement(step, CENTRE * (1 - step) + shift)
    matrix = STORED.within(CROP.within(misplaced).inverse()).matrix()
    image = cv2.warpAffine(crop, matrix, (SIZE, SIZE), borderMode=cv2.BORDER_REFLECT)
    pixels = photograph(rng, image * np.exp(rng.uniform(0, 0.3) * smooth_noise(rng, 3, SIZE)))
    level(pixels, pixels)
    return pixels


def train_pose(data: Path, mesh_file: Path, work: Path) -> dict[str, np.ndarray]:
    crops, poses = _faces(data, mesh_file, work / "posed_faces.npz")
    # Most photos are frontal, and a network that learnt so would read every pose as too small.
    bins = np.round(np.c_[abs(poses[:, 0]), poses[:, 1]] / POSE_BIN_DEG) @ [1, 100]
    _, which, counts = np.unique(bins, return_inverse=True, return_counts=True)
    weights = 1 / np.sqrt(np.maximum(counts[which], 20))
    network = ConvNet(PLAN)

    def batch(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        rows = rng.choice(len(crops), BATCH, p=weights / weights.sum())
        sides = rng.choice([-1, 1], BATCH)
        views = [_filmed(rng, crops[row])[:, ::side] for row, side in zip(rows, sides, strict=True)]
        return np.array(views), np.c_[poses[rows, 0] * sides, poses[rows, 1]].astype(np.float32)

    def loss_of_batch(rng: np.random.Generator) -> torch.Tensor:
        views, wanted = batch(rng)
        read = network(tensor(views))[:, :2, 0, 0]
        return functional.smooth_l1_loss(read, tensor(wanted) / OUTPUT_SCALE, beta=0.3)

    fit(network, loss_of_batch, Schedule(STEPS, rate=5e-3), work / f"{NAME}.pt")
    rng = np.random.default_rng(0)
    return quantise(network, NAME, np.concatenate([batch(rng)[0] for _ in range(4)]), OUTPUT_SCALE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public training images")
    parser.add_argument("mesh", type=Path, help="face_landmark.tflite, from mediapipe 0.10.21")
    parser.add_argument("work", type=Path, help="a folder for 100 MB of crops and a checkpoint")
    parser.add_argument("--pack", type=Path, default=PACK_FOLDER)
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    write_pack(args.pack, {}, train_pose(args.data, args.mesh, args.work))


if __name__ == "__main__":
    main()
