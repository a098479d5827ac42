"""A dataset on disk: <person>/<take>/<frames>.

A take may also be one video, and photos that lie directly in a person's folder are one take.
"""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from edge import limits
from edge.errors import DatasetError
from firmware_host.sources.files import VIDEO_SUFFIXES, entries_of, photos_in, pictures_below
from firmware_host.sources.frame import Pixels
from firmware_host.sources.source import open_source

_LIGHT = re.compile(r"A([+-]\d{1,3})E([+-]\d{1,3})")


class PersonFolder(NamedTuple):
    folder: Path
    takes: list[list[Path]]


def list_people(datasets: Sequence[Path], order: str) -> list[PersonFolder]:
    """Everyone who has pictures. Folders of one name in two datasets are two people."""
    people: list[PersonFolder] = []
    files, seen = 0, set()
    for dataset in datasets:
        count = len(people)
        for folder in filter(Path.is_dir, entries_of(dataset)):
            if folder.resolve() in seen:  # They would be counted as their own impostor.
                raise DatasetError(f"{folder}: this person is given twice")
            seen.add(folder.resolve())
            if takes := [sorted(t, key=_light) if order == "light" else t for t in _takes(folder)]:
                people.append(PersonFolder(folder, takes))
                files += sum(map(len, takes))
            if files > limits.MAX_DATASET_FRAMES or len(people) > limits.MAX_PEOPLE:
                raise DatasetError(
                    f"{dataset}: the limits are {limits.MAX_PEOPLE:,} people "
                    f"and {limits.MAX_DATASET_FRAMES:,} frames"
                )
        if len(people) == count:
            raise DatasetError(f"{dataset}: found no pictures laid out as <person>/<take>/<frames>")
    return people


def images_of(take: Sequence[Path]) -> Iterator[Pixels]:
    for file in take:
        for frame in open_source(str(file.absolute()), fps=1).frames():
            yield frame.image


def _takes(folder: Path) -> list[list[Path]]:
    takes = [photos_in(folder)]
    for entry in entries_of(folder):
        if entry.is_dir():
            takes.append(pictures_below(entry))
        elif entry.suffix.lower() in VIDEO_SUFFIXES:
            takes.append([entry])
    return [take for take in takes if take]


def _light(file: Path) -> tuple[int, int]:
    if not (match := _LIGHT.search(file.name)):
        raise DatasetError(f"{file}: ordering by light needs names such as A+035E-20.png")
    return int(match[1]), int(match[2])
