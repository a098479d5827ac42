"""Which pack a home uses."""

import os
import shutil
from pathlib import Path

from edge.packs.pack import MANIFEST, Pack

VARIABLE = "FACESPAN_PACK"


def own_pack_folder(home: Path) -> Path:
    return home / "pack"


def open_pack(home: Path, chosen: str | os.PathLike[str] | None = None) -> Pack:
    """`chosen`, else `$FACESPAN_PACK`, else the home's own pack, else the default one."""
    if chosen is None:
        own = own_pack_folder(home)
        # The manifest is written last, so an interrupted `pack` changes nothing.
        chosen = os.environ.get(VARIABLE) or (own if os.path.lexists(own / MANIFEST) else None)
    return Pack.load(chosen)


def remove_own_pack(home: Path) -> None:
    own = own_pack_folder(home)
    if own.is_symlink():
        own.unlink()
    elif os.path.lexists(own / MANIFEST):
        (own / MANIFEST).unlink()
        shutil.rmtree(own)
