"""Whether a camera gives frames, and whether a face in them has enough light and pixels."""

import statistics
import threading
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from edge.door.settings import DoorSettings
from edge.errors import FacespanError, SourceError
from edge.finding.face import Face
from edge.liveness.passive import LEAST_WIDTH, LONGEST_GAP_S
from edge.picture import Picture
from edge.quality import BRIGHTEST, CROP, DARKEST, SIZE, TO_RECOGNISE, Glance
from edge.results import Reason
from firmware_host.doctor.finding import Finding, fault, ok, warning
from firmware_host.service import client
from firmware_host.service.mode import Recognizer
from firmware_host.service.settings import Settings
from firmware_host.sources.camera_feed import CameraFeed
from firmware_host.sources.feed import POLL_S
from firmware_host.sources.frame import Frame
from firmware_host.sources.settings import FOLDER_FPS, CameraSettings
from firmware_host.sources.source import open_source

ENOUGH_FPS = 5.0  # for the passive check and a door's challenge
DIM = 3 * DARKEST  # which leaves no margin for dusk

_NEARER = "move the camera nearer to where people stand, or raise its size"
_MORE_LIGHT = "light the face from the front, and keep windows and lamps out of the picture"
_LESS_LIGHT = "shade the camera from direct sun, or dim the lamp"
_POOR_VIEWS = {
    Reason.BLURRED: ("blurred", "clean and focus the lens, or add light for a shorter exposure"),
    Reason.CUT_OFF: ("cut off by the edge", "aim the camera at where people stand"),
    Reason.TURNED_AWAY: ("turned away", "mount the camera at eye height, facing the way in"),
}


class Look(NamedTuple):
    """The nearest face in one frame."""

    width: float  # in pixels
    centre: complex
    brightness: float
    fault: Reason | None


def check_camera(
    name: str,
    settings: Settings,
    home: Path,
    held: Mapping[str, str],
    recognizer: Recognizer | None,
    seconds: float,
) -> Iterator[Finding]:
    """`held` has the label of each camera of the running service, by its name there."""
    camera, times_s, looks, levels = settings.cameras[name], [], [], []
    try:
        known_as = name if held.get(name) == camera.label else camera.source
        shared = client.camera_frames(home, known_as, seconds) if camera.live else None
        for image, captured_s in shared or _own_frames(name, camera, seconds):
            times_s.append(captured_s)
            levels.append(float(image[::8, ::8].mean()))
            scene = recognizer.observe(image, captured_s, camera=name) if recognizer else None
            if scene and scene.visits:
                face = max((v.face for v in scene.visits), key=lambda face: face.placement.width)
                looks.append(_look_at(face, scene.picture))
        if not times_s:
            raise SourceError(f"{camera.label}: no frames")
    except FacespanError as error:
        yield fault("camera", f"{name}: {error}", _camera_fix(camera))
        return
    height, width = image.shape[:2]
    yield _judge_rate(f"{name}: {camera.label} gives {width}x{height}", times_s)
    yield _judge_light(name, looks, statistics.median(levels))
    if recognizer:
        rules = settings.door_rules() if name == settings.door_camera else None
        yield _judge_face(name, looks, (width, height), camera, rules, settings.checks_liveness)


def _look_at(face: Face, picture: Picture) -> Look:
    pixels = np.empty((SIZE, SIZE), np.uint8)
    picture.cut(CROP.within(face.placement), pixels)
    place, poor = face.placement, Glance(picture, face).fault(TO_RECOGNISE)
    return Look(place.width, place.centre, float(pixels.mean()), poor)


def _own_frames(name: str, camera: CameraSettings, seconds: float) -> Iterator[Frame]:
    """Upright, as the service's are."""
    mounting, end_s = camera.mounting(), None
    own = (
        _live_frames(name, camera)
        if camera.live
        else open_source(camera.source, camera.fps or FOLDER_FPS).frames()
    )
    for image, captured_s in own:
        end_s = captured_s + seconds if end_s is None else end_s
        if captured_s > end_s:
            return
        yield Frame(mounting.upright(image), captured_s)


def _live_frames(name: str, camera: CameraSettings) -> Iterator[Frame]:
    arrived = threading.Event()
    with CameraFeed(name, camera, arrived) as feed:
        while not feed.fault:
            arrived.wait(POLL_S)
            arrived.clear()
            if frame := feed.take():
                yield frame
        raise SourceError(feed.fault)


def _camera_fix(camera: CameraSettings) -> str:
    if "://" in camera.source:
        return "check the address, username and password, and that the camera is on the network"
    if camera.source.startswith("picamera2"):
        return (
            "with the power off, reseat the ribbon cable; `rpicam-hello --list-cameras` should "
            "list it; for a USB camera, set source to its name in /dev/v4l/by-id/"
        )
    if camera.live:
        found = ", ".join(map(str, sorted(Path("/dev/v4l/by-id").glob("*index0")))) or "none"
        return f"plug it in, or set source to another (found: {found}); it needs the group 'video'"
    return "check the file's name and permissions"


def _judge_rate(what: str, times_s: list[float]) -> Finding:
    if len(times_s) < 2:
        return ok("camera", what)
    fps = (len(times_s) - 1) / (times_s[-1] - times_s[0])
    what = f"{what} at {fps:.1f} frames a second"
    if round(fps) >= ENOUGH_FPS:
        return ok("camera", what)
    fix = "raise fps, lower size, add light, or stop other busy programs"
    judge = warning if fps > 1 / LONGEST_GAP_S else fault
    return judge("camera", f"{what}, and liveness needs {ENOUGH_FPS:g}", fix)


def _judge_light(name: str, looks: list[Look], picture_level: float) -> Finding:
    level = statistics.median(look.brightness for look in looks) if looks else picture_level
    what = f"{name}: the {'face' if looks else 'picture'} averages {level:.0f} of 255"
    usual = _usual_fault(looks)
    if usual == Reason.TOO_DARK or level < DARKEST:
        uncover = "" if looks else "uncover the lens, "
        return fault("light", f"{what}, which is too dark", uncover + _MORE_LIGHT)
    if usual == Reason.TOO_BRIGHT or level > BRIGHTEST:
        return fault("light", f"{what}, which is too bright", _LESS_LIGHT)
    if level < DIM:
        return warning("light", f"{what}, which is dim", _MORE_LIGHT)
    return ok("light", what)


def _judge_face(
    name: str,
    looks: list[Look],
    size: tuple[int, int],
    camera: CameraSettings,
    door: DoorSettings | None,
    checks_liveness: bool,
) -> Finding:
    if not looks:
        fix = "stand where visitors will, and run this again; if someone did, check rotation_deg"
        return warning("face", f"{name}: no face was in view, so its size is unchecked", fix)
    width = statistics.median(look.width for look in looks)
    least = max(
        TO_RECOGNISE.least_width,
        LEAST_WIDTH if checks_liveness else 0,
        door.least_width * min(size) if door else 0,
    )
    what = f"{name}: the face is {width:.0f} pixels wide"
    if width < least:
        fix = "move the camera nearer, or lower least_width under [door]"
        by_door = door and least > LEAST_WIDTH
        return fault("face", f"{what}, and needs {least:.0f}", fix if by_door else _NEARER)
    left, top, right, bottom = door.zone if door else camera.mounting().zone
    x = statistics.median(look.centre.real for look in looks) / size[0]
    y = statistics.median(look.centre.imag for look in looks) / size[1]
    if not (left <= x <= right and top <= y <= bottom):
        where = f"{what}, but outside the zone, at {x:.2f} across and {y:.2f} down"
        return fault("face", where, "aim the camera, or widen its zone")
    if (usual := _usual_fault(looks)) in _POOR_VIEWS:
        problem, fix = _POOR_VIEWS[usual]
        return fault("face", f"{what}, but mostly {problem}", fix)
    return ok("face", f"{what}, and needs {least:.0f}")


def _usual_fault(looks: Iterable[Look]) -> Reason | None:
    counts = Counter(look.fault for look in looks).most_common(1)
    return counts[0][0] if counts else None
