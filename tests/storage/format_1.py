"""Where the files in format 1 are."""

import shutil
from pathlib import Path

_FOLDER = Path(__file__).parents[1] / "fixtures/format-1"
BACKUP, PACK = _FOLDER / "box.backup", _FOLDER / "pack"
PASSPHRASE = "four words for Zoë"


def copy_of_home(to):
    """Opening a home writes to it."""
    return shutil.copytree(_FOLDER / "home", to)
