"""`--record`: everything that a mode was given, in order, so that it can be given again."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self

import cv2

from edge import limits
from edge.camera import Camera, Lens
from edge.errors import RecordingError
from edge.gallery import sealing
from edge.gallery.gallery import Gallery
from edge.packs.pack import Pack
from firmware_host.formats.shapes import Many, Table, checked, number, whole
from firmware_host.links.codec import Message
from firmware_host.recording.entries import EntryWriter
from firmware_host.recording.people import PeopleRecorder, key_of
from firmware_host.sources.frame import Frame, Pixels

_SETUP = {
    "mode": str,
    "pack": str,
    "stranger_rate": number(limits.MIN_STRANGER_RATE, limits.MAX_STRANGER_RATE),
    "liveness": bool,
    "cameras": Table(str, dict),
    "labels": Table(str, str),
    "rigs": Many(Many(str)),
    "report_hz": whole(0, limits.MAX_REPORT_HZ),
}


@dataclass(frozen=True)
class Setup:
    """The settings that results depend on. It has no passwords."""

    mode: str
    pack: str
    stranger_rate: float
    liveness: bool
    cameras: dict[str, Camera]
    labels: dict[str, str]
    rigs: list[list[str]]
    report_hz: int

    @classmethod
    def from_plain(cls, plain: Mapping[str, Any]) -> Self:
        try:
            checked(plain, _SETUP, "setup")
            cameras = {
                name: Camera(**{**each, "lens": each["lens"] and Lens(**each["lens"])})
                for name, each in plain["cameras"].items()
            }
            if len(cameras) > limits.MAX_SOURCES or cameras.keys() != plain["labels"].keys():
                raise ValueError("its cameras and their labels differ")
            return cls(**{**plain, "cameras": cameras})
        except (KeyError, TypeError, ValueError, OverflowError) as error:
            raise RecordingError("the recording has the settings of another release") from error


def pack_identity(pack: Pack) -> str:
    return f"{pack.fingerprint()} {json.dumps(pack.settings, sort_keys=True)}"


class Recorder:
    """Frames, and commands with their names, are sealed under the home's secret."""

    def __init__(self, path: Path, setup: Setup, gallery: Gallery) -> None:
        self._path, self._key, self._has_frames = path, key_of(gallery), False
        self._writer = EntryWriter(path)
        self._people = PeopleRecorder(gallery, self._writer)
        self._writer.add("setup", asdict(setup), partial(sealing.seal, self._key, "setup", b""))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._writer.__exit__()
        if not self._has_frames:  # It would only stand in the way of the next try.
            self._path.unlink(missing_ok=True)

    @property
    def stopped(self) -> bool:
        return self._writer.stopped

    def people(self) -> None:
        """Call before each step, since another process may have changed the gallery."""
        self._people.catch_up()

    def frame(self, camera: str, frame: Frame, age_ms: float | None) -> None:
        self._has_frames = True
        facts = {"camera": camera, "at_s": frame.captured_s, "age_ms": age_ms}
        self._writer.add(
            "frame", facts, lambda: sealing.seal(self._key, "frame", _png(frame.image))
        )

    def tick(self, now_s: float) -> None:
        self._writer.add("tick", {"at_s": now_s})

    def command(self, command: Message, now_s: float) -> None:
        sealed = partial(sealing.seal_json, self._key, "command", command)
        self._writer.add("command", {"at_s": now_s}, sealed)


def _png(image: Pixels) -> bytes:
    # OpenCV's defaults are its fastest settings.
    return cv2.imencode(".png", image)[1].tobytes()
