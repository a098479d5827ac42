"""Where a box keeps its gallery."""

import os
from pathlib import Path

from edge.errors import UsageError

SERVICE_HOME = Path("/var/lib/facespan")
SERVICE_CONFIG = Path("/etc/facespan/facespan.toml")


def default_home() -> Path:
    """`$FACESPAN_HOME`, else the installed service's home, else the XDG data folder."""
    if chosen := os.environ.get("FACESPAN_HOME"):
        return Path(chosen)
    if SERVICE_HOME.is_dir():
        # Others cannot read it, and what root wrote there the service could not read.
        if SERVICE_HOME.stat().st_uid != os.geteuid():
            raise UsageError(
                f"{SERVICE_HOME} belongs to the service: use the installed command, as "
                "`sudo facespan`, or give --home for a gallery of your own"
            )
        return SERVICE_HOME
    data = Path(os.environ.get("XDG_DATA_HOME", ""))
    if data.is_absolute():  # XDG says to ignore a relative path
        return data / "facespan"
    try:
        return Path.home() / ".local/share/facespan"
    except RuntimeError as error:
        raise UsageError("this user has no home folder: give --home or FACESPAN_HOME") from error
