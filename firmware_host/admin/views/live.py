"""The live view, for aiming a camera."""

import base64
import time

from edge import limits
from edge.camera import WHOLE_PICTURE, Zone
from edge.errors import SourceError
from edge.planning.hints import REMEDIES
from edge.results import Track
from firmware_host.admin.handler import Handler
from firmware_host.formats.previews import as_jpeg, shrunk

_MOST_SIDE = 640
_FAULTS = {reason.value: hint.prompt for reason, hint in REMEDIES.items()}


class Live(Handler):
    def get(self) -> None:
        cameras = list(self.service.settings.cameras)
        self.show(
            "live.html",
            cameras=cameras,
            camera=chosen if (chosen := self.query("camera")) in cameras else cameras[0],
            health=self.service.health(),
        )


class Frame(Handler):
    """The newest picture, and what to draw on it, in shares of its sides."""

    is_use = False

    def get(self) -> None:
        camera, settings = self.query("camera"), self.service.settings
        view = self.service.view(camera)
        # An old picture would pass for an empty doorstep.
        if view is None or time.monotonic() - view.captured_s > limits.CAMERA_TIMEOUT_S:
            fault = self.service.health().cameras[camera].fault
            raise SourceError(f"no picture: {fault or 'the camera has sent none lately'}")
        zone, least_width = settings.cameras[camera].zone or WHOLE_PICTURE, 0.0
        if camera == settings.door_camera:
            zone, least_width = settings.door_rules().zone, settings.door_rules().least_width
        height, width = view.image.shape[:2]
        faces = [_face(track, width, height, zone, least_width) for track in view.tracks]
        picture = base64.b64encode(as_jpeg(shrunk(view.image, _MOST_SIDE))).decode()
        self.write({"picture": picture, "zone": zone, "faces": faces})


def _face(
    track: Track, width: int, height: int, zone: Zone, least_width: float
) -> dict[str, object]:
    x, y, wide, high = map(float, track.box)
    left, top, right, bottom = zone
    fault = _FAULTS.get(track.reason)
    if not (left <= (x + wide / 2) / width <= right and top <= (y + high / 2) / height <= bottom):
        fault = "Outside the door's zone."
    elif wide < least_width * min(width, height):
        fault = "Too far away for the door."
    return {
        "box": [x / width, y / height, wide / width, high / height],
        "name": track.name,
        "spoof": track.live is False,
        "pixels": round(wide),
        "fault": fault,
    }
