"""The liveness networks' own pack, which does not depend on the recogniser's."""

from functools import cache
from pathlib import Path

from edge.packs.pack import Pack

PACK_FOLDER = Path(__file__).parent / "pack"


@cache
def liveness_pack() -> Pack:
    return Pack.load(PACK_FOLDER)
