"""Puts trained networks into a pack, with the constraints and thresholds that go with them."""

from pathlib import Path

import numpy as np

from edge.deciding.calibrate import calibrate
from edge.deciding.sitter import Sitter
from edge.features.network import NetworkFeatures
from edge.finding.finder import Finder
from edge.packs.pack import Pack, write_pack
from training.features.groups import group_table
from training.features.matching import prior_method
from training.features.people import populations, strangers


def write_calibrated(
    arrays: dict[str, np.ndarray], data: Path, work: Path, output: Path, seed: int
) -> None:
    """Thresholds depend on every weight, so no pack is written without new ones."""
    write_pack(work / "stage", {}, arrays)
    staged = Pack.load(work / "stage")
    sitter = Sitter(Finder(staged), NetworkFeatures(staged))
    method, people = prior_method(sitter, data, seed), strangers(sitter, data, work, seed)
    calibration = calibrate(method, populations(people, sitter, data, seed), seed)
    settings = {
        "features": {"kind": "network"},
        "matching": method.settings(),
        "calibration": calibration.settings(),
    }
    write_pack(output, settings, arrays | {"matching.constraints": method.constraints})
    print(*group_table(method, calibration, people), sep="\n")
