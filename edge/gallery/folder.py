"""The home as a whole: who has it open, and replacing several of its files in one step."""

import fcntl
import os
import shutil
from pathlib import Path
from typing import BinaryIO

from edge.errors import GalleryError
from edge.files import folder_lock, rename_durably

LOCK_FILE = "gallery.lock"
DRAFT_FOLDER = "restore.draft"  # only for one who holds the home alone
_INCOMING = "restore.ready"


def hold(home: Path, *, alone: bool = False) -> BinaryIO:
    """Make the home if need be, and hold it until the result is closed.

    Any number may hold it together. They wait for one who holds it `alone`, who waits for nobody.
    """
    if not home.exists():
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not any(home.iterdir()) and home.stat().st_uid == os.geteuid():
        home.chmod(0o700)  # a folder with other uses keeps its permissions
    lock = os.fdopen(os.open(home / LOCK_FILE, os.O_RDONLY | os.O_CREAT, 0o600), "rb")
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB if alone else fcntl.LOCK_SH)
        # A killed restore's copy of the gallery would keep people who are later erased.
        shutil.rmtree(home / DRAFT_FOLDER, ignore_errors=True)
        _move_in(home)
    except BaseException as error:
        lock.close()
        if isinstance(error, BlockingIOError):
            raise GalleryError(f"{home} is in use; stop `facespan run` first") from error
        raise
    return lock


def replace_files(home: Path, draft: Path) -> None:
    """Move the files under `draft`, a folder in `home`, to their places there: all or none.

    The first rename decides. After it, whoever next holds the home finishes the work.
    """
    rename_durably(draft, home / _INCOMING)
    _move_in(home)


def _move_in(home: Path) -> None:
    incoming = home / _INCOMING
    with folder_lock(home):
        if not incoming.exists():
            return
        for path in sorted(incoming.rglob("*"), reverse=True):  # files before their folder
            place = home / path.relative_to(incoming)
            if path.is_dir():
                path.rmdir()
                continue
            place.parent.mkdir(mode=0o700, exist_ok=True)
            # SQLite would roll the old file's journal back into the new one.
            place.with_name(f"{place.name}-journal").unlink(missing_ok=True)
            rename_durably(path, place)
        incoming.rmdir()
