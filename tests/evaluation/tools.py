"""Running commands in this process, which loads the kernels once, and small datasets for them."""

import io
from contextlib import redirect_stderr, redirect_stdout

import cv2
import numpy as np

from facespan.cli.main import main
from tests.tools.command import Outcome


def run(*words):
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        status = main([str(word) for word in words])
    return Outcome(status, out.getvalue(), err.getvalue())


def write_crops(folder, people):
    """Two takes of five crops a person, who is a pattern of blotches."""
    rng = np.random.default_rng(0)
    for person in range(people):
        face = rng.normal(128, 40, (10, 10))
        for take in 1, 2:
            (path := folder / f"p{person}" / f"take{take}").mkdir(parents=True)
            for frame in range(5):
                crop = cv2.resize(rng.normal(face, 15), (40, 40)).clip(0, 255).astype(np.uint8)
                cv2.imwrite(str(path / f"{frame}.png"), crop)
    return folder
