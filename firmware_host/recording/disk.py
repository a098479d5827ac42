"""The rules for a file of faces that grows while facespan runs."""

import os
import shutil
from pathlib import Path
from typing import BinaryIO

from edge import limits
from edge.errors import RecordingError, cause_of


def create_private(path: Path) -> BinaryIO:
    """Never a file that exists, so never a source or an earlier recording."""
    try:
        if shortage := _shortage(path.absolute().parent):
            raise RecordingError(f"cannot write {path}: {shortage}")
        return open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600))
    except FileExistsError:
        raise RecordingError(f"{path} exists already; choose another name") from None
    except OSError as error:
        raise RecordingError(f"cannot write {path}: {cause_of(error)}") from error


def require_room(path: Path) -> None:
    """Raises `OSError`, as the disk itself would a little later."""
    if path.stat().st_size > limits.MAX_RECORDING_BYTES:
        raise OSError(f"it has reached {limits.MAX_RECORDING_BYTES >> 30} GB")
    if shortage := _shortage(path):
        raise OSError(shortage)


def _shortage(path: Path) -> str | None:
    if shutil.disk_usage(path).free < limits.MIN_FREE_DISK_BYTES:
        return f"the disk has under {limits.MIN_FREE_DISK_BYTES >> 20} MB free"
    return None
