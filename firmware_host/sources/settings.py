"""What an installer says about one camera."""

import re
from dataclasses import dataclass, field
from urllib.parse import quote

from edge import limits
from edge.camera import WHOLE_PICTURE, Camera, Lens, Zone
from edge.errors import SourceError, UsageError
from firmware_host.sources.cameras import is_camera
from firmware_host.sources.credentials import hide_credentials

FOLDER_FPS = 10.0


@dataclass(frozen=True)
class CameraSettings:
    source: str = field(repr=False)
    username: str | None = field(default=None, repr=False)
    password: str | None = field(default=None, repr=False)
    size: tuple[int, int] | None = None
    fps: float | None = None  # the most to take of a camera, or the rate at which a folder plays
    meter_face: bool = True
    rotation_deg: int = Camera.rotation_deg
    mirrored: bool = Camera.mirrored
    field_of_view_deg: float = Camera.field_of_view_deg
    lens: Lens | None = None
    zone: Zone | None = None
    rig: str | None = None

    def __post_init__(self) -> None:
        try:
            is_stream = self.live and "://" in self.source
        except SourceError as error:
            raise UsageError(str(error)) from None
        if self.password is not None and self.username is None:
            raise UsageError("a password needs a username beside it")
        if self.username is not None and (not is_stream or re.match(r"\w+://[^/]*@", self.source)):
            raise UsageError("a username goes with an rtsp:// source that has no login of its own")
        if self.size and (is_stream or not self.live):
            raise UsageError("size is for picamera2 and V4L2; set a stream's size in its camera")
        if self.size and not (
            all(side >= 64 and side % 2 == 0 for side in self.size)
            and self.size[0] * self.size[1] <= limits.MAX_VIDEO_PIXELS
        ):
            raise UsageError("size is an even width and height in pixels, such as [640, 480]")
        least_fps = 1.0 if self.live else limits.MIN_FPS
        if self.fps is not None and not least_fps <= self.fps <= limits.MAX_FPS:
            raise UsageError(f"fps is from {least_fps:g} to {limits.MAX_FPS:g}, not {self.fps:g}")
        self.mounting()

    @property
    def live(self) -> bool:
        return is_camera(self.source)

    @property
    def label(self) -> str:
        """The source as typed, but safe to print."""
        return hide_credentials(self.source)

    @property
    def address(self) -> str:
        """The source with its login."""
        if self.username is None:
            return self.source
        login = f"{quote(self.username, safe='')}:{quote(self.password or '', safe='')}"
        return self.source.replace("://", f"://{login}@", 1)

    def mounting(self) -> Camera:
        return Camera(
            rotation_deg=self.rotation_deg,
            mirrored=self.mirrored,
            field_of_view_deg=self.field_of_view_deg,
            lens=self.lens,
            zone=self.zone or WHOLE_PICTURE,
        )
