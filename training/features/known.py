"""The prior constraints and thresholds that ship for a known ONNX model.

python -m training.features.known DATA WORK MODEL.onnx
"""

import argparse
from pathlib import Path

from edge.deciding.calibrate import Population, calibrate
from edge.deciding.sitter import Sitter
from edge.features.onnx import OnnxFeatures
from edge.finding.finder import Finder
from edge.packs.known import known_model
from edge.packs.own_model import Thresholds
from edge.packs.pack import Pack, write_pack
from training.features.matching import prior_method
from training.features.people import populations, strangers

CREDIT = (
    "FairFace, Kärkkäinen and Joo 2021, and the Face Research Lab London Set, "
    "DeBruine and Jones 2017, both CC BY 4.0"
)


def write_prior(data: Path, work: Path, model_file: Path, seed: int = 0) -> None:
    model = model_file.read_bytes()
    if (known := known_model(model)) is None:
        raise ValueError(f"{model_file} is not among the models in edge/packs/known.py")
    finder, features = Finder(Pack.load()), OnnxFeatures.of_file(model, known.expects)
    colour, grey = Sitter(finder, features, colour=True), Sitter(finder, features)
    method, crowds = prior_method(colour, data, seed), list[Population]()
    for sitter in (grey, colour):  # Infrared cameras use the same thresholds.
        crowds += populations(strangers(sitter, data, work, seed), sitter, data, seed)
    made = Thresholds(method, calibrate(method, crowds, seed), sum(map(len, crowds[-1])))
    write_pack(known.prior_folder, made.settings() | {"learnt_from": CREDIT}, made.arrays())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Rebuild a known model's prior and thresholds.")
    parser.add_argument("data", type=Path, help="the training data")
    parser.add_argument("work", type=Path, help="the folder with the training data's labels")
    parser.add_argument("model_file", type=Path, help="the ONNX file")
    write_prior(**vars(parser.parse_args()))
