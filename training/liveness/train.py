"""Trains both liveness networks, and writes their pack. A stopped run resumes."""

import argparse
from pathlib import Path

from edge.liveness.weights import PACK_FOLDER
from edge.packs.pack import write_pack
from training.liveness.surroundings import train_surroundings
from training.liveness.yaw import train_yaw

SURROUNDINGS_STEPS, YAW_STEPS = 7500, 5000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public training images")
    parser.add_argument("work", type=Path, help="a folder for 2 GB of caches and checkpoints")
    parser.add_argument("--pack", type=Path, default=PACK_FOLDER)
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    arrays = train_surroundings(args.data, args.work, SURROUNDINGS_STEPS)
    write_pack(args.pack, {}, arrays | train_yaw(args.data, args.work, YAW_STEPS))


if __name__ == "__main__":
    main()
