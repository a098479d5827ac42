"""Goes past the limits on what users bring, each time under a cap on memory and CPU time.

python -m tests.storage.oversized
"""

import json
import os
import struct
import sys
import tempfile
from contextlib import chdir
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import pytest

from edge import limits
from edge.errors import FrameError, GalleryError
from edge.gallery.gallery import Gallery
from edge.gallery.roster import Entry
from edge.packs.pack import MANIFEST, write_pack
from edge.synthetic.scene import Figure
from facespan import Recognizer
from firmware_host.backup.archive import MAGIC
from firmware_host.links.codec import Decoder, Message, encode
from firmware_host.recording.entries import SIGNATURE
from tests.admin.tools import Box, Client, Stage
from tests.storage.apart import capped, prepare_to_fork
from tests.tools.media import png_claiming, scene, write_video
from tests.tools.people import ADA, frame
from tests.tools.small_site import enrol, run

MORE_BYTES, CPU_S = 256 << 20, 3
LONG = "x" * 100_000


def refused(cause, *words, typed="four random words"):
    outcome = run("home", *words, typed=typed)
    assert outcome.status in (1, 2) and cause in outcome.err, outcome.err[:300]
    assert len(outcome.err.splitlines()) == 1


def huge(path, start=b""):
    """Four gigabytes that take no room."""
    Path(path).write_bytes(start)
    os.truncate(path, 4 << 30)
    return path


def photo_pixels():
    Path("a.png").write_bytes(png_claiming(limits.MAX_PHOTO_PIXELS // 10_000 + 1, 10_000))
    for verb in (["detect"], ["identify"], ["enroll", "Ada"]):
        refused("megapixels", *verb, "a.png")


def video_pixels():
    data = write_video(Path("a.avi"), [scene()] * 3, codec="MJPG").read_bytes()
    width, height = 8000, limits.MAX_VIDEO_PIXELS // 8000 + 8
    for layout, old, new in (
        (">HH", (64, 96), (height, width)),
        ("<II", (96, 64), (width, height)),
    ):
        data = data.replace(struct.pack(layout, *old), struct.pack(layout, *new))
    Path("a.avi").write_bytes(data)
    refused("megapixels", "identify", "a.avi")


def frame_pixels():
    with pytest.raises(FrameError, match=str(limits.MAX_PHOTO_PIXELS)):
        Recognizer("home").process(np.broadcast_to(np.uint8(0), (50_000, 50_000, 3)), 0.0)


def faces():
    crowd = np.tile(frame(Figure(ADA, x=50, y=60, width=64), size=(100, 120)), (8, 10, 1))
    assert len(Recognizer("home").detect(crowd)) == limits.MAX_FACES


def people():
    with Gallery("home") as gallery:
        ids = range(1, limits.MAX_PEOPLE + 1)
        everyone = [Entry(n, f"Person {n}", bytes(32)) for n in ids]
        gallery.fill(replace(gallery.roster(), last_person_id=ids[-1]), (), (), everyone)
        with pytest.raises(GalleryError, match="is full"):
            enrol(gallery, "Ada")


def folder_depth():
    Path("tree/Ada", *"a" * (limits.MAX_FOLDER_DEPTH + 1)).mkdir(parents=True)
    refused("nested", "enroll", "--tree", "tree")


def typed_text():
    with Gallery("home") as gallery:
        enrol(gallery, "Ada")
    refused(f"limit is {limits.MAX_NAME_BYTES}", "enroll", LONG, "../ada.png")
    refused(str(limits.MAX_SECRET_BYTES), "backup", "new", typed=LONG)
    refused(str(limits.MAX_SCHEDULE_CHARACTERS), "rights", "give", "Ada", "--schedule", LONG)
    refused(str(limits.MAX_SOURCES), "run", *["--source", "../ada.png"] * (limits.MAX_SOURCES + 1))


def line_length():
    decoder, good = Decoder(), Message("STATE", 1)
    assert not decoder.feed(b"$")
    assert not any(decoder.feed(bytes(1 << 16)) for _ in range(2 * MORE_BYTES >> 16))
    assert decoder.feed(encode(good)) == [good]


def file_sizes():
    refused(str(limits.MAX_IMPORT_BYTES), "rights", "import", huge("a.csv"))
    refused("at most", "run", "--config", huge("a.toml"))
    refused(str(limits.MAX_MODEL_BYTES), "pack", huge("a.onnx"))
    refused("damaged", "restore", huge("a.backup", MAGIC + bytes(16) + b"\x7f" * 4))
    refused("damaged", "replay", huge("a.run", SIGNATURE + b"\x7f" * 8))
    write_pack("pack", {}, {"a": np.zeros(1)})
    huge(next(Path("pack").glob("*.npy")))
    refused(str(limits.MAX_PACK_ARRAY_BYTES), "detect", "../ada.png", "--pack", "pack")
    huge(Path("pack", MANIFEST))
    refused(str(limits.MAX_MANIFEST_BYTES), "detect", "../ada.png", "--pack", "pack")


def uploads_and_requests():
    with Box(Path("home").absolute(), Stage(Path("stage").absolute(), 200), fps=1).running() as box:
        owner, stranger = box.owner(), Client(box.port)
        claim = {"Content-Length": 2 * limits.MAX_UPLOAD_BYTES}
        assert owner.send("POST", "/enrol/photos", headers=claim).status == 413
        assert "too large" in owner.upload("Ada", {"a.png": png_claiming(10_000, 10_000)}).error
        assert any(stranger.get("/login").status == 429 for _ in range(300))


CASES = [photo_pixels, video_pixels, frame_pixels, faces, people, folder_depth, typed_text]
CASES += [line_length, file_sizes, uploads_and_requests]


def inside(folder, case):
    Path(folder).mkdir()
    with chdir(folder):
        case()


def main():
    prepare_to_fork()
    with tempfile.TemporaryDirectory() as work, chdir(work):
        cv2.imwrite("ada.png", frame(ADA))
        for words in (["enroll", "Ada", *["ada.png"] * 3], ["identify", "ada.png"]):
            assert run("warm", *words).status == 0  # Compiling is no part of a refusal's time.
        assert run("warm", "detect", "ada.png").status == 0
        Recognizer("warm").warm_up()
        outcomes = {
            case.__name__: capped(
                partial(inside, case.__name__, case), more_bytes=MORE_BYTES, cpu_s=CPU_S
            )
            for case in CASES
        }
    print(json.dumps(outcomes))
    return set(outcomes.values()) != {"done"}


if __name__ == "__main__":
    sys.exit(main())
