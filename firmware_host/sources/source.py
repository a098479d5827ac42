"""From a SOURCE as typed to the reader for its kind."""

import stat
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from edge.errors import SourceError, cause_of
from firmware_host.sources.cameras import camera_frames, is_camera
from firmware_host.sources.capture import video_frames
from firmware_host.sources.credentials import hide_credentials
from firmware_host.sources.files import PHOTO_SUFFIXES, VIDEO_SUFFIXES, photos_in
from firmware_host.sources.frame import Frame, Frames, Wishes
from firmware_host.sources.photos import NotAPhotoError, read_photo

_CAMERA_HINT = (
    "; a camera is written like /dev/video0 or picamera2:0, "
    "and `enroll` and `identify` know its name only while `run` holds it"
)


class Source(NamedTuple):
    label: str  # as typed, but safe to print
    live: bool  # a camera, which never ends and does not wait for its reader
    frames: Callable[[], Frames]  # opens it; read a camera through a `Feed`


def open_source(text: str, fps: float) -> Source:
    """Find the camera, video, photo or folder that `text` names. A folder plays at `fps`."""
    if is_camera(text):
        return Source(hide_credentials(text), True, partial(camera_frames, text, Wishes()))
    if not text:
        raise SourceError("a source's name cannot be empty")
    path = Path(text)
    try:
        mode = path.stat().st_mode
    except OSError as error:
        hint = _CAMERA_HINT if text.isalnum() else ""  # as OpenCV's 0, or a camera's name
        raise SourceError(f"{text}: {cause_of(error)}{hint}") from error
    if stat.S_ISDIR(mode):
        if not (photos := photos_in(path)):
            raise SourceError(
                f"{text}: no photos lie directly in this folder; name its subfolders or videos"
            )
        return Source(text, False, partial(_folder_frames, photos, fps))
    return Source(text, False, partial(_file_frames, path))


def _folder_frames(photos: list[Path], fps: float) -> Frames:
    for number, photo in enumerate(photos):
        yield Frame(read_photo(photo), number / fps)


def _file_frames(path: Path) -> Frames:
    suffix = path.suffix.lower()
    if suffix not in VIDEO_SUFFIXES:  # raw MJPEG would pass for a single photo
        try:
            yield Frame(read_photo(path), 0.0)
            return
        except NotAPhotoError:
            if suffix in PHOTO_SUFFIXES:
                raise
    yield from video_frames(path)
