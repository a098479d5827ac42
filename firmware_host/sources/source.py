"""From a SOURCE as typed to the reader for its kind."""

import re
import stat
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from edge.errors import SourceError, cause_of
from firmware_host.sources.capture import rtsp_frames, v4l2_frames, video_frames
from firmware_host.sources.credentials import hide_credentials
from firmware_host.sources.files import PHOTO_SUFFIXES, VIDEO_SUFFIXES, photos_in
from firmware_host.sources.frame import Frame, Frames
from firmware_host.sources.photos import NotAPhotoError, read_photo
from firmware_host.sources.picamera import picamera_frames


class Source(NamedTuple):
    label: str  # as typed, but safe to print
    live: bool  # a camera, which never ends and does not wait for its reader
    frames: Callable[[], Frames]  # opens it; read a camera through a `Feed`


def open_source(text: str, fps: float) -> Source:
    """Find the camera, video, photo or folder that `text` names. A folder plays at `fps`."""
    if match := re.fullmatch(r"picamera2(?::([0-9]{1,3}))?", text):
        return Source(text, True, partial(picamera_frames, int(match[1] or 0), text))
    if match := re.match(r"(\w+)://", text):
        label = hide_credentials(text)
        if match[1] not in ("rtsp", "rtsps"):
            raise SourceError(f"{label}: only rtsp:// and rtsps:// addresses can be read")
        return Source(label, True, partial(rtsp_frames, text, label))
    if not text:
        raise SourceError("a source's name cannot be empty")
    path = Path(text)
    try:
        mode = path.stat().st_mode
    except OSError as error:
        raise SourceError(f"{text}: {cause_of(error)}") from error
    if stat.S_ISCHR(mode) and path.resolve().name.startswith("video"):
        return Source(text, True, partial(v4l2_frames, path))
    if stat.S_ISDIR(mode):
        if not (photos := photos_in(path)):
            raise SourceError(f"{text}: no photos lie directly in this folder")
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
