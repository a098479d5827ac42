"""Which files are pictures, and in what order a folder holds them."""

import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from edge import limits
from edge.errors import SourceError, cause_of

PHOTO_SUFFIXES = frozenset(
    {".bmp", ".gif", ".heic", ".heif", ".hif", ".jfif", ".jpe", ".jpeg", ".jpg", ".mpo", ".pgm"}
    | {".png", ".ppm", ".tif", ".tiff", ".webp"}
    | {".avif"}  # so that it is refused by name, and not passed over as if it were no photo
)
VIDEO_SUFFIXES = frozenset(
    {".3gp", ".avi", ".flv", ".h264", ".h265", ".m2ts", ".m4v", ".mjpeg", ".mjpg", ".mkv", ".mov"}
    | {".mp4", ".mpeg", ".mpg", ".mts", ".ogv", ".ts", ".webm", ".wmv"}
)
# What systems leave on a stick or a share. A recycle bin holds photos, and is nobody's folder.
_CLUTTER = frozenset(
    {"#recycle", "$recycle.bin", "@eadir", "__macosx", "lost+found", "system volume information"}
)


@contextmanager
def open_file(path: Path) -> Iterator[BinaryIO]:
    """An ordinary file with something in it. A pipe or device could block for ever."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            kind = "a folder" if stat.S_ISDIR(status.st_mode) else "a device or pipe"
            raise SourceError(f"{path}: this is {kind}, not a file")
        if not status.st_size:
            raise SourceError(f"{path}: the file is empty")
        with path.open("rb") as stream:
            yield stream
    except OSError as error:
        raise SourceError(f"{path}: {cause_of(error)}") from error


def entries_of(folder: Path) -> list[Path]:
    """What a folder holds, with 2 before 10, and without what file managers hide in it."""
    found: list[Path] = []
    try:
        for entry in folder.iterdir():
            if not entry.name.startswith(".") and entry.name.lower() not in _CLUTTER:
                found.append(entry)
            if len(found) > limits.MAX_FOLDER_FILES:
                raise SourceError(f"{folder}: it holds over {limits.MAX_FOLDER_FILES} files")
    except OSError as error:
        raise SourceError(f"{folder}: {cause_of(error)}") from error
    return sorted(_without_live_clips(found), key=_natural_order)


def is_picture(path: Path) -> bool:
    return path.suffix.lower() in PHOTO_SUFFIXES | VIDEO_SUFFIXES and not path.is_dir()


def photos_in(folder: Path) -> list[Path]:
    return [e for e in entries_of(folder) if is_picture(e) and e.suffix.lower() in PHOTO_SUFFIXES]


def pictures_below(folder: Path, depth: int = limits.MAX_FOLDER_DEPTH) -> list[Path]:
    """The photos and videos in a folder and its subfolders."""
    if depth < 0:
        raise SourceError(f"{folder}: folders are nested over {limits.MAX_FOLDER_DEPTH} deep")
    found = []
    for entry in entries_of(folder):
        if entry.is_dir():
            found += pictures_below(entry, depth - 1)
        elif is_picture(entry):
            found.append(entry)
    return found


def _without_live_clips(entries: list[Path]) -> list[Path]:
    """A Live Photo is IMG_1.HEIC and IMG_1.MOV. Its dozens of frames would outvote other photos."""
    stills = {
        entry.stem
        for entry in entries
        if entry.name.upper().startswith("IMG_") and entry.suffix.lower() in PHOTO_SUFFIXES
    }
    return [e for e in entries if not (e.stem in stills and e.suffix.lower() in (".mov", ".mp4"))]


def _natural_order(path: Path) -> tuple[list[int | str], str]:
    parts = re.split(r"([0-9]+)", path.stem.casefold())
    return [int(part) if at % 2 else part for at, part in enumerate(parts)], path.name
