"""The finder's training, stage by stage."""

from pathlib import Path

import numpy as np

from edge.finding.locator import Locator
from edge.finding.scanner import Scanner
from edge.finding.spots import RADII
from edge.packs.pack import Pack, write_pack
from training.finder.locator import PLAN, Views, find_decoys, train_locator
from training.finder.marks import make_marks, mark_again
from training.finder.scanner import Windows, train_scanner
from training.finder.scenes import people_scenes, room_scenes
from training.networks.fit import Schedule
from training.networks.model import ConvNet

SCANNER_STEPS, FIRST_LOCATOR_STEPS, LOCATOR_STEPS = 5000, 2500, 6000


def train_finder(data: Path, models: Path, work: Path, seed: int) -> dict[str, np.ndarray]:
    """The pack's `scanner.`, `locator.` and `spots.` arrays."""

    def runnable(arrays: dict[str, np.ndarray]) -> Pack:
        write_pack(work / "stage", {}, arrays)
        return Pack.load(work / "stage")

    def locator(marks: dict[str, np.ndarray], file: str, steps: int) -> dict[str, np.ndarray]:
        schedule = Schedule(steps, seed + steps, cooling_share=0.8)
        return train_locator(Views(marks, decoys), network, work / file, schedule)

    people, rooms = people_scenes(data, models, work), room_scenes(data, models, work)
    scanner = train_scanner(Windows(people, rooms), work, Schedule(SCANNER_STEPS, seed, rate=6e-3))
    decoys = find_decoys(Scanner(runnable(scanner)), rooms + people)
    network, marks = ConvNet(PLAN, seed), make_marks(data, work, people)
    first = locator(marks, "locator-first.pt", FIRST_LOCATOR_STEPS)
    marks = mark_again(marks, Locator(runnable(first)))
    spots = {f"spots.{kind}": marks[kind] for kind in RADII}
    return scanner | locator(marks, "locator.pt", LOCATOR_STEPS) | spots
