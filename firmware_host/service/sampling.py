"""A SOURCE for a command that reads it for a while, whether or not the service holds it."""

import os
from functools import partial
from pathlib import Path

from firmware_host.service.client import camera_frames
from firmware_host.sources.cameras import is_camera
from firmware_host.sources.credentials import hide_credentials
from firmware_host.sources.feed import sample
from firmware_host.sources.source import Source, open_source


def sample_source(home: Path, text: str, fps: float, camera_s: float) -> Source:
    """Its frames end: a file's with the file, and a camera's after `camera_s` seconds."""
    may_be_held = is_camera(text) or not os.path.lexists(text)  # a file wins over a camera's name
    if may_be_held and (held := camera_frames(home, text, camera_s)):
        return Source(hide_credentials(text), True, lambda: held)
    source = open_source(text, fps)
    return source._replace(frames=partial(sample, source, camera_s))
