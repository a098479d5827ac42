"""From a camera's address to the reader for its kind."""

import os
import re
from pathlib import Path

from edge.errors import SourceError
from firmware_host.sources.capture import rtsp_frames, v4l2_frames
from firmware_host.sources.credentials import hide_credentials, holds_login
from firmware_host.sources.frame import Frames, Wishes
from firmware_host.sources.picamera import picamera_frames

_PICAMERA = re.compile(r"picamera2(?::([0-9]{1,3}))?")


def is_camera(text: str) -> bool:
    """Whether a SOURCE is a camera, plugged in or not. The other kinds are files and folders."""
    if match := re.match(r"(\w+)://", text):
        if match[1] not in ("rtsp", "rtsps"):
            label = hide_credentials(text)
            raise SourceError(f"{label}: only rtsp:// and rtsps:// addresses can be read")
        return True
    # An error about a missing file would print the password.
    if holds_login(text) and not os.path.exists(text):  # noqa: PTH110
        raise SourceError("no such file, and a source with a login must begin with rtsp://")
    if _PICAMERA.fullmatch(text) or (
        re.match(r"/dev/(?!shm/|fd/)", text) and not Path(text).exists()
    ):
        return True
    device = Path(os.path.realpath(text))
    return device.name.startswith("video") and device.parent == Path("/dev")


def is_same_camera(first: str, second: str) -> bool:
    return _plain_address(first) == _plain_address(second)


def camera_frames(address: str, wishes: Wishes) -> Frames:
    """Opens the camera in this process, which a faulty driver can hang for good."""
    if match := _PICAMERA.fullmatch(address):
        return picamera_frames(int(match[1] or 0), address, wishes)
    if "://" in address:
        return rtsp_frames(address, hide_credentials(address), wishes)
    return v4l2_frames(Path(address), wishes)


def _plain_address(address: str) -> str:
    if match := _PICAMERA.fullmatch(address):
        return f"picamera2:{int(match[1] or 0)}"
    return address if "://" in address else os.path.realpath(address)
