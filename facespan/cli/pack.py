"""Recognise with your own ONNX model, or show which pack is in use.

With a MODEL or --download, makes a calibrated pack, and makes it this home's. Everyone stays
enrolled. docs/packs.md lists the known models; any other needs --size, --channels, --mean, --std
and --faces.
"""

from __future__ import annotations

import argparse
import os
from pathlib import Path
from typing import TYPE_CHECKING

from edge import limits
from edge.errors import DatasetError, PackError, UsageError
from facespan.cli.common import options
from facespan.cli.common.output import DONE, Output
from firmware_host.home import default_home

if TYPE_CHECKING:
    from edge.features.onnx import OnnxInput
    from edge.packs.known import KnownModel

FACES_WANTED = f"one photo each of at least {limits.MIN_CALIBRATION_FACES} different people"
MAKING_OPTIONS = "output", "faces", "channels", "mean", "std", "size"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", nargs="?", type=Path, metavar="MODEL", help="an ONNX file, or a folder with one")
    add("--download", action="store_true", help="fetch OpenCV Zoo's SFace from huggingface.co")
    add("--default", action="store_true", help="go back to the pack that facespan ships")
    add("-o", "--output", type=Path, metavar="DIR", help="write the pack here, and not in the home")
    add("--faces", type=Path, metavar="DIR", help=f"calibrate on {FACES_WANTED}")
    add = parser.add_argument_group("the model's input: (pixel - mean) / std").add_argument
    add("--channels", choices=("rgb", "bgr"), help="the order of its three planes")
    add("--mean", type=_numbers, metavar="M[,M,M]", help="for pixels from 0 to 255")
    add("--std", type=_numbers, metavar="S[,S,S]", help="on the same scale")
    sizes = options.between(limits.MIN_MODEL_INPUT, limits.MAX_MODEL_INPUT)
    add("--size", type=sizes, metavar="N", help="its side in pixels, usually 112")


def _numbers(text: str) -> tuple[float, ...]:
    try:
        numbers = tuple(map(float, text.split(",")))
    except ValueError:
        numbers = ()
    if len(numbers) not in (1, 3) or not all(abs(number) <= 1000 for number in numbers):
        raise argparse.ArgumentTypeError(f"{text} is not one or three numbers up to 1000")
    return numbers


def run(args: argparse.Namespace, output: Output) -> int:
    if (args.model is not None) + args.download + args.default > 1:
        raise UsageError("give only one of MODEL, --download and --default")
    making = args.model is not None or args.download
    if not making and (given := [n for n in MAKING_OPTIONS if getattr(args, n) is not None]):
        raise UsageError(f"--{given[0]} needs a MODEL or --download")

    from edge.packs.pack import DEFAULT_FOLDER, Pack
    from facespan.recognizer import Recognizer
    from firmware_host.recognition.packs import (
        VARIABLE,
        open_pack,
        own_pack_folder,
        remove_own_pack,
    )

    home: Path = args.home or default_home()
    if making:
        folder = args.output or own_pack_folder(home)
        if folder.resolve() == DEFAULT_FOLDER.resolve():
            raise PackError(f"{folder} is the default pack; choose a new or empty folder")
        _make(args, home, folder, output)
        pack = Pack.load(folder)
    elif args.default:
        remove_own_pack(home)
        pack = Pack.load()
    else:
        pack = open_pack(home)

    features = pack.settings.get("features", {})
    kind, name = features.get("kind"), features.get("name")
    record = {"pack": str(pack.folder), "features": kind, "model": name, "finder": "facespan"}
    output.result(record, f"{pack.folder}: facespan's finder, with {name or kind} features.")
    if args.output:
        output.text(f"Use it with --pack {args.output}, or set {VARIABLE}.")
    elif making or args.default:
        with Recognizer(home, pack=pack.folder) as recognizer:
            recognizer.warm_up()  # Works out everyone's features now, and not at the next start.
            count = len(recognizer.people())
        output.text(f"This home now uses it, with all {count} enrolled. Restart any running `run`.")
        if os.environ.get(VARIABLE):
            output.note(f"{VARIABLE} is set, and overrides the home's pack until you unset it.")
    return DONE


def _make(args: argparse.Namespace, home: Path, folder: Path, output: Output) -> None:
    from edge.features.onnx import OnnxFeatures
    from edge.finding.finder import Finder
    from edge.gallery.gallery import Gallery
    from edge.packs.known import SFACE, known_model
    from edge.packs.own_model import Thresholds, pack_around, thresholds_from
    from edge.packs.pack import Pack, write_pack
    from firmware_host.recognition.model_files import (
        download_model,
        read_model,
        recognition_model_in,
    )
    from firmware_host.sources.capture import silence_opencv
    from firmware_host.sources.photos import read_photo

    silence_opencv()
    file = None if args.download else recognition_model_in(args.model)
    data = read_model(file) if file else None
    known = SFACE if data is None else known_model(data)
    name, base = known.name if known else str(file and file.name), Pack.load()
    expects = _expected_input(args, known, name)
    shipped = known and expects == known.expects and known.prior_folder.is_dir()
    if args.faces is None and not shipped:
        raise UsageError(f"{name} has no thresholds yet: give --faces DIR, with {FACES_WANTED}")
    photos = None if args.faces is None else _photos_in(args.faces)
    if data is None:  # Only now, when nothing else can be wrong with the command.
        output.note(f"Downloading {name}.")
        data = download_model(SFACE)
    features = OnnxFeatures.of_file(data, expects)
    if known and photos is None:
        thresholds = Thresholds.shipped_for(known)
    else:
        frames = map(read_photo, output.progress(photos or (), "photo"))
        thresholds = thresholds_from(frames, Finder(base), features)
    if args.output is None:
        Gallery(home).close()  # Makes a new home, with its private permissions.
    write_pack(folder, *pack_around(base, name, features, thresholds))
    source = "the photos" if photos else "the thresholds that ship for it"
    output.text(f"{name} gives {thresholds.method.constraints.shape[2]} numbers a face.")
    output.text(f"Calibrated by {source}, with {thresholds.people} people as strangers.")
    output.text("No YuNet file is used: facespan's own finder does as well.")


def _expected_input(args: argparse.Namespace, known: KnownModel | None, name: str) -> OnnxInput:
    from edge.features.onnx import OnnxInput

    given = {field: getattr(args, field) for field in OnnxInput._fields if getattr(args, field)}
    if known and not given:
        return known.expects
    if len(given) < len(OnnxInput._fields):
        raise UsageError(
            f"say what input {name} expects with all of --size, --channels, --mean and --std; "
            "a wrong guess would still run, but recognise badly"
        )
    if min(args.std) < 1e-3:
        raise UsageError(f"--std must be at least 0.001, not {min(args.std):g}")
    return OnnxInput(**given)


def _photos_in(folder: Path) -> list[Path]:
    from firmware_host.sources.files import PHOTO_SUFFIXES, pictures_below

    photos = [path for path in pictures_below(folder) if path.suffix.lower() in PHOTO_SUFFIXES]
    if len(photos) < limits.MIN_CALIBRATION_FACES:
        raise DatasetError(f"{folder} holds {len(photos)} photos, and --faces needs {FACES_WANTED}")
    return photos[:: -(-len(photos) // limits.MAX_CALIBRATION_FACES)]
