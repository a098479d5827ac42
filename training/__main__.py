"""Rebuilds the default pack. Run it again after an interruption, and it carries on."""

import argparse
import sys
from pathlib import Path

import cv2
import numpy as np

from edge.errors import FacespanError
from edge.packs.pack import DEFAULT_FOLDER, Pack
from training.constraints import pattern_constraints
from training.data.invent import invent_faces
from training.data.label import label_portraits
from training.features.train import train_features
from training.finder.train import train_finder
from training.networks.fit import Schedule
from training.pack import write_calibrated

PARTS = ("finder", "features", "patterns")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m training", description=__doc__)
    parser.add_argument("data", type=Path, help="the training sets (docs/training.md)")
    parser.add_argument("models", type=Path, help="holds yunet_n.onnx and mobilefacenet.onnx")
    parser.add_argument("work", type=Path, help="a folder for labels and checkpoints")
    parser.add_argument("-o", "--output", type=Path, default=DEFAULT_FOLDER)
    parser.add_argument(
        "--only",
        nargs="*",
        choices=PARTS,
        default=PARTS,
        help="train these parts, and take the others from the default pack",
    )
    parser.add_argument(
        "--onwards", action="store_true", help="start the features from the default pack's"
    )
    parser.add_argument("--steps", type=int, default=18_400, help="of feature training")
    parser.add_argument("--rate", type=float, default=3e-3, help="its learning rate")
    parser.add_argument("--invented", type=int, default=345_000, help="how many faces to invent")
    parser.add_argument("--seed", type=int, default=0)
    return parser.parse_args()


def main(args: argparse.Namespace) -> None:
    cv2.setNumThreads(1)
    arrays: dict[str, np.ndarray] = {}
    if set(args.only) != set(PARTS):
        shipped = Pack.load()
        arrays = {name: shipped.array(name) for name in shipped.names}
    label_portraits(args.data, args.models, args.work)
    if "patterns" in args.only:
        arrays["pattern.constraints"] = pattern_constraints(args.data, args.seed)
    if "finder" in args.only:
        arrays |= train_finder(args.data, args.models, args.work, args.seed)
    if "features" in args.only:
        invent_faces(args.data, args.models, args.work, args.invented, args.seed)
        schedule = Schedule(args.steps, args.seed, args.rate, weight_decay=0.1, cooling_share=0.7)
        start = Pack.load() if args.onwards else None
        arrays |= train_features(args.data, args.work, schedule, start)
    write_calibrated(arrays, args.data, args.work, args.output, args.seed)


if __name__ == "__main__":
    try:
        main(parse_arguments())
    except (FacespanError, OSError, ValueError) as error:
        sys.exit(f"training: {error}")
