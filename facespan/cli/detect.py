"""Find the faces in photos, with their pupils and nostrils."""

import argparse
from pathlib import Path

from edge.errors import FrameError, SourceError
from facespan.cli.common import options
from facespan.cli.common.output import DONE, REFUSED, Output
from facespan.cli.common.records import counted, pixels
from firmware_host.sources.credentials import hide_credentials


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("images", nargs="+", metavar="IMAGE", help="a photo")
    options.add_pack(parser)


def run(args: argparse.Namespace, output: Output) -> int:
    from firmware_host.sources.photos import read_photo

    status = DONE
    with options.open_recognizer(args) as recognizer:
        for text in output.progress(args.images, "photo"):
            label = hide_credentials(text)
            try:
                if "://" in text:
                    raise SourceError(f"{label}: `detect` reads photos, not addresses")
                found = recognizer.detect(read_photo(Path(text)))
            except (SourceError, FrameError) as error:
                output.unreadable(label, {"faces": []}, error)
                status = REFUSED
                continue
            found = sorted(found, key=lambda face: face.box[0] + face.box[2] / 2)
            faces = [
                {
                    "box": pixels(face.box),
                    "score": round(float(face.score), 4),
                    "pupils": [pixels(point) for point in face.pupils],
                    "nostrils": [] if face.nostrils is None else list(map(pixels, face.nostrils)),
                }
                for face in found
            ]
            summary = counted(len(faces), "face") if faces else "no face found"
            output.result({"source": label, "faces": faces}, f"{label}: {summary}")
            for number, face in enumerate(faces, 1):
                nostrils = face["nostrils"] or "hidden"
                output.text(
                    f"  {number}. box {face['box']}, pupils {face['pupils']}, nostrils {nostrils}"
                )
    return status
