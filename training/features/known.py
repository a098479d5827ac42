"""The prior constraints and thresholds that ship for a known ONNX model.

python -m training.features.known DATA WORK MODEL.onnx
"""

import argparse
from pathlib import Path

from edge.deciding.calibrate import Population, calibrate
from edge.deciding.calibration import Calibration
from edge.deciding.method import Method
from edge.deciding.sitter import Sitter
from edge.features.onnx import OnnxFeatures
from edge.finding.finder import Finder
from edge.packs.known import known_model
from edge.packs.own_model import Thresholds, for_embeddings
from edge.packs.pack import Pack, write_pack
from training.features.matching import prior_method
from training.features.people import populations, strangers

SMALL_GALLERY, LARGE_GALLERY = 20, 200
CREDIT = (
    "FairFace, Kärkkäinen and Joo 2021, and the Face Research Lab London Set, "
    "DeBruine and Jones 2017, both CC BY 4.0"
)


def calibration_of(
    method: Method, crowds: list[Population], look_alikes: Population, seed: int
) -> Calibration:
    """The worst crowd sets the levels, or in a small gallery the worst group of look-alikes.

    One group has too few pairs to speak for the rates that a large gallery needs. The very closest
    pairs set no margin, since FairFace's are mostly one person photographed twice.
    """
    pooled = calibrate(method, crowds, seed)
    (of_crowds,) = pooled.visits
    (of_groups,) = calibrate(method, [[group] for group in look_alikes], seed).visits
    return Calibration(
        (SMALL_GALLERY, LARGE_GALLERY), [[*of_crowds, *of_groups], of_crowds], pooled.views
    )


def write_prior(data: Path, work: Path, model_file: Path, seed: int = 0) -> None:
    model = model_file.read_bytes()
    if (known := known_model(model)) is None:
        raise ValueError(f"{model_file} is not among the models in edge/packs/known.py")
    finder, features = Finder(Pack.load()), OnnxFeatures.of_file(model, known.expects)
    colour, grey = Sitter(finder, features, colour=True), Sitter(finder, features)
    method = for_embeddings(prior_method(colour, data, seed))
    in_grey, in_colour = (  # Infrared cameras use the same thresholds.
        populations(strangers(sitter, data, work, seed), sitter, data, seed)
        for sitter in (grey, colour)
    )
    calibration = calibration_of(method, in_grey + in_colour, [*in_grey[0], *in_colour[0]], seed)
    made = Thresholds(method, calibration, sum(map(len, in_colour[-1])))
    write_pack(known.prior_folder, made.settings() | {"learnt_from": CREDIT}, made.arrays())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Rebuild a known model's prior and thresholds.")
    parser.add_argument("data", type=Path, help="the training data")
    parser.add_argument("work", type=Path, help="the folder with the training data's labels")
    parser.add_argument("model_file", type=Path, help="the ONNX file")
    write_prior(**vars(parser.parse_args()))
