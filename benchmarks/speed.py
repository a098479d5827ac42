"""Prints the whole table of docs/speed.md, both sides of each row taking turns on one core.

python -m benchmarks.speed DATA MODELS
"""

import benchmarks.one_core  # noqa: F401

# isort: split
import argparse
from collections.abc import Iterator
from pathlib import Path

import onnxruntime

from benchmarks import network, separability, subspaces, visits
from benchmarks.table import Row, print_table
from facespan.bench.machine import machine


def rows(data: Path, models: Path) -> Iterator[Row | str]:
    facts = "{processor} ({board}); {software}".format(**machine())
    yield f"Measured on {facts}, onnxruntime {onnxruntime.__version__}."
    yield from visits.rows(data, models)
    for part in network, subspaces, separability:
        yield from part.rows()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the measurement sets (docs/accuracy.md)")
    parser.add_argument("models", type=Path, help="holds yunet_n.onnx and mobilefacenet.onnx")
    print_table(rows(**vars(parser.parse_args())))
