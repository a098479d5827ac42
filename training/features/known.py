"""The prior constraints and thresholds that ship for a known ONNX model.

python -m training.features.known DATA WORK MODEL.onnx
"""

import argparse
from pathlib import Path

import numpy as np

from edge.deciding.calibrate import Population, best_tries, calibrate, trial_of
from edge.deciding.calibration import Calibration, stretched
from edge.deciding.method import Method
from edge.deciding.sitter import Sitter
from edge.features.onnx import OnnxFeatures
from edge.finding.finder import Finder
from edge.packs.known import known_model
from edge.packs.own_model import Thresholds, raised
from edge.packs.pack import Pack, write_pack
from training.features.matching import prior_method
from training.features.people import populations, strangers

RARE_PAIRS = 5  # Not the very closest pair, which may be one person photographed twice.
CREDIT = (
    "FairFace, Kärkkäinen and Joo 2021, and the Face Research Lab London Set, "
    "DeBruine and Jones 2017, both CC BY 4.0"
)


def rare_pair_margin(method: Method, calibration: Calibration, crowds: list[Population]) -> float:
    """How far the closest look-alikes rise above the fitted normal tail, as a factor."""
    margins = [1.0]
    for crowd in crowds:
        scores = []
        for group in crowd:
            trials = [trial_of(method, subject) for subject in group]
            both_ways = best_tries(method, method.constraints, trials, trials)
            scores.append(both_ways[np.triu_indices(len(group), 1)])
        pairs = np.sort(np.concatenate(scores))
        fitted = calibration.level(1, RARE_PAIRS / len(pairs))
        margins.append(stretched(float(pairs[-RARE_PAIRS])) / fitted)
    return max(margins)


def write_prior(data: Path, work: Path, model_file: Path, seed: int = 0) -> None:
    model = model_file.read_bytes()
    if (known := known_model(model)) is None:
        raise ValueError(f"{model_file} is not among the models in edge/packs/known.py")
    finder, features = Finder(Pack.load()), OnnxFeatures.of_file(model, known.expects)
    colour, grey = Sitter(finder, features, colour=True), Sitter(finder, features)
    method = prior_method(colour, data, seed)
    in_grey, in_colour = (  # Infrared cameras use the same thresholds.
        populations(strangers(sitter, data, work, seed), sitter, data, seed)
        for sitter in (grey, colour)
    )
    calibration = calibrate(method, in_grey + in_colour, seed)
    margin = rare_pair_margin(method, calibration, [in_grey[0], in_colour[0]])
    made = Thresholds(method, raised(calibration, visits=margin), sum(map(len, in_colour[-1])))
    notes = {"rare_pair_margin": margin, "learnt_from": CREDIT}
    write_pack(known.prior_folder, made.settings() | notes, made.arrays())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Rebuild a known model's prior and thresholds.")
    parser.add_argument("data", type=Path, help="the training data")
    parser.add_argument("work", type=Path, help="the folder with the training data's labels")
    parser.add_argument("model_file", type=Path, help="the ONNX file")
    write_prior(**vars(parser.parse_args()))
