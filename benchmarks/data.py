"""Reads measurement sets laid out as <set>/<person>/<take>/<frame>."""

from pathlib import Path

import numpy as np

from training.data.sets import read_image


def people_of(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.is_dir())


takes_of = people_of


def frames_of(take: Path) -> list[np.ndarray]:
    return [read_image(path) for path in sorted(take.iterdir())]
