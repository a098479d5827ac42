"""Where each public set lies in the data folder, and which images stay out of training."""

import csv
import re
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

FIRST_HELD_OUT = 7001  # FairFace validation images from this number on train nothing.
LAST_BALANCED = 40_000  # FairFace training images above this number are all men.
# Spreadsheets turn two of FairFace's age bands into dates.
AGE_SPELLINGS = {"9-Mar": "3-9", "19-Oct": "10-19"}


@dataclass(frozen=True)
class Portrait:
    """One photo whose main subject is one face."""

    path: Path
    held_out: bool = False
    gender: str = ""
    age: str = ""
    race: str = ""


def read_image(path: Path, flags: int = cv2.IMREAD_COLOR) -> np.ndarray:
    image = cv2.imread(str(path), flags)
    if image is None:
        raise ValueError(f"{path} is not a readable image")
    return image


def images(folder: Path) -> list[Path]:
    paths = sorted(folder.rglob("[!.]*.jpg"))
    if not paths:
        raise FileNotFoundError(f"no JPEG images in {folder}; docs/training.md shows the layout")
    return paths


def _fairface(data: Path, split: str) -> list[Portrait]:
    paths = {path.name: path for path in images(data / "fairface" / split)}
    with (data / "fairface" / f"fairface_label_{split}.csv").open(encoding="utf-8-sig") as table:
        rows = [(Path(row["file"]), row) for row in csv.DictReader(table)]
    portraits = []
    for file, row in rows:
        age, number = AGE_SPELLINGS.get(row["age"], row["age"]), int(file.stem)
        held_out = split == "val" and number >= FIRST_HELD_OUT
        spare_child = age == "0-2" or (age == "3-9" and number > LAST_BALANCED)
        if file.name in paths and (held_out or not spare_child):
            portraits.append(Portrait(paths[file.name], held_out, row["gender"], age, row["race"]))
    return portraits


def portraits(data: Path) -> list[Portrait]:
    """Every portrait, in a fixed order that the label files share."""
    others = images(data / "london") + images(data / "portraits")
    return _fairface(data, "train") + _fairface(data, "val") + [Portrait(path) for path in others]


def scenes(data: Path) -> list[Path]:
    """Faces with their surroundings, less the held-out ones."""
    paths = images(data / "fairface" / "val_wide")
    return [path for path in paths if int(path.stem) < FIRST_HELD_OUT]


def rooms(data: Path) -> list[Path]:
    """Open Images photos of doors and rooms. A few show people."""
    return [path for path in images(data / "rooms") if re.fullmatch(r"[0-9a-f]{16}", path.stem)]
