"""`--show`: a video of what was seen, with each face's box, points, name and score drawn in."""

import logging
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Self

import cv2
import numpy as np

from edge.camera import Camera
from edge.errors import RecordingError, UsageError, cause_of
from edge.results import Track
from edge.robot.reports import Target
from edge.tracking.tracker import Scene
from firmware_host.recording.disk import create_private, require_room
from firmware_host.recording.lettering import lettering
from firmware_host.sources.frame import Frame, Pixels

_log = logging.getLogger(__name__)

CODECS = {".mp4": "mp4v", ".mkv": "mp4v", ".avi": "MJPG"}
FPS = 30
NAMED, UNNAMED, POINT = (90, 220, 90), (40, 190, 255), (255, 255, 0)  # BGR
_SMALLEST_TILE, _LARGEST_TILE = 640, 1280  # the longer side, in pixels
_TILES_ACROSS = 3
_TEXT_SIZE = 15
_LONGEST_STILL_S = 1.0  # A longer time with no frame, such as a pause, is cut down to this.


class Mark(NamedTuple):
    track: Track
    points: Sequence[tuple[float, float]]
    primary: bool = False


def marks_of(targets: Sequence[Target]) -> list[Mark]:
    return [Mark(target, target.points, target.primary) for target in targets]


def marks_in(scene: Scene, tracks: Sequence[Track]) -> list[Mark]:
    return [
        Mark(track, [(point.real, point.imag) for point in visit.face.points[:5].tolist()])
        for visit, track in zip(scene.visits, tracks, strict=True)
    ]


class Video:
    """Plays in real time, with the cameras side by side. A fault ends the video, not the run."""

    def __init__(self, path: Path, cameras: Mapping[str, Camera]) -> None:
        if path.suffix.lower() not in CODECS:
            raise UsageError(f"a video's name must end in {', '.join(CODECS)}, unlike {path}")
        create_private(path).close()  # FFmpeg keeps the mode of a file that exists.
        self._path, self._cameras = path, cameras
        self._across = min(len(cameras), _TILES_ACROSS)
        self._writer = cv2.VideoWriter()
        self._canvas: Pixels | None = None
        self._tile = 0, 0
        self._written_to_s = 0.0
        self._stopped = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._canvas is None:
            self._path.unlink(missing_ok=True)
        elif not self._stopped:
            self._writer.write(self._canvas)
        self._writer.release()

    def add(self, camera: str, frame: Frame, marks: Sequence[Mark]) -> None:
        if self._stopped:
            return
        try:
            require_room(self._path)
        except OSError as error:
            self._stopped = True
            self._writer.release()
            _log.warning("stopped writing %s: %s", self._path, cause_of(error))
            return
        image = self._cameras[camera].upright(frame.image)
        if self._canvas is None:
            self._canvas, self._written_to_s = self._begin(image), frame.captured_s
        self._written_to_s = max(self._written_to_s, frame.captured_s - _LONGEST_STILL_S)
        while self._written_to_s + 0.5 / FPS < frame.captured_s:
            self._writer.write(self._canvas)
            self._written_to_s += 1 / FPS
        (width, height), place = self._tile, list(self._cameras).index(camera)
        top, left = place // self._across * height, place % self._across * width
        self._canvas[top : top + height, left : left + width] = annotated(image, marks, self._tile)

    def _begin(self, image: Pixels) -> Pixels:
        longer = max(image.shape[:2])
        scale = min(max(longer, _SMALLEST_TILE), _LARGEST_TILE) / longer
        height, width = (2 * math.ceil(side * scale / 2) for side in image.shape[:2])
        self._tile = width, height
        size = width * self._across, height * math.ceil(len(self._cameras) / self._across)
        codec = cv2.VideoWriter.fourcc(*CODECS[self._path.suffix.lower()])
        # An absolute path, or FFmpeg would take a name with a colon for an address.
        if not self._writer.open(str(self._path.absolute()), cv2.CAP_FFMPEG, codec, FPS, size):
            raise RecordingError(f"cannot write {self._path}: this OpenCV has no encoder for it")
        return np.zeros((size[1], size[0], 3), np.uint8)


def annotated(image: Pixels, marks: Sequence[Mark], size: tuple[int, int]) -> Pixels:
    """A new BGR picture of that width and height."""
    scale = min(size[0] / image.shape[1], size[1] / image.shape[0])
    height, width = (max(1, round(side * scale)) for side in image.shape[:2])
    picture = np.zeros((size[1], size[0], 3), np.uint8)
    shrinking = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    fitted = cv2.resize(image, (width, height), interpolation=shrinking)
    picture[:height, :width] = np.atleast_3d(fitted)
    for track, points, primary in marks:
        colour = NAMED if track.name else UNNAMED
        x, y, box_width, box_height = (round(value * scale) for value in track.box)
        cv2.rectangle(picture, (x, y, box_width, box_height), colour, 3 if primary else 1)
        for point in points:
            centre = [round((value + 0.5) * scale - 0.5) for value in point]
            cv2.circle(picture, centre, 2, POINT, cv2.FILLED, cv2.LINE_AA)
        name = lettering(track.name or track.reason.replace("_", " "), _TEXT_SIZE)
        _label(picture, name, x, y - len(name), colour)
        numbers = lettering(f"#{track.id}  {track.score:.2f}", _TEXT_SIZE)
        _label(picture, numbers, x, y + box_height, colour)
    return picture


def _label(picture: Pixels, ink: Pixels, x: int, y: int, colour: tuple[int, int, int]) -> None:
    """Black on `colour`, moved inside the picture if need be."""
    ink = ink[: picture.shape[0], : picture.shape[1]]
    top, left = np.clip((y, x), 0, np.subtract(picture.shape[:2], ink.shape))
    paper = 1 - ink[..., None] / 255
    picture[top : top + ink.shape[0], left : left + ink.shape[1]] = paper * colour
