"""The Raspberry Pi's own cameras. Nothing else touches picamera2, and it is imported on demand."""

import logging
import os
from typing import Any

import cv2
import numpy as np

from edge import limits
from edge.errors import SourceError, cause_of
from firmware_host.sources.frame import Frame, Frames, Pixels, Wishes

_USUAL_SIZE = 640, 480
_YUV = "YUV420", "NV12"
# libcamera's names give the bytes in reverse: RGB888 is blue first.
_TO_BGR = {
    "RGB888": None,
    "BGR888": cv2.COLOR_RGB2BGR,
    "XRGB8888": cv2.COLOR_BGRA2BGR,
    "XBGR8888": cv2.COLOR_RGBA2BGR,
}


def picamera_frames(number: int, label: str, wishes: Wishes) -> Frames:
    camera_class = _import_picamera2(label)
    try:
        count = len(camera_class.global_camera_info())
        if number >= count:
            raise SourceError(f"{label}: no such camera ({count} found); check its cable")
        with camera_class(number) as camera:
            wanted = {"size": wishes.size or _USUAL_SIZE, "format": "YUV420"}
            # Without a queue, each capture is a frame that arrived after the call.
            camera.configure(camera.create_preview_configuration(wanted, queue=False))
            granted = camera.camera_configuration()["main"]  # libcamera changes it silently
            if granted["format"] not in (*_YUV, *_TO_BGR):
                raise SourceError(f"{label}: the camera gives {granted['format']}, not YUV or RGB")
            camera.start()
            stops, adjustable = 0.0, "ExposureValue" in camera.camera_controls
            while True:
                if adjustable and stops != wishes.exposure_stops:
                    stops = wishes.exposure_stops
                    camera.set_controls({"ExposureValue": stops})
                if frame := _capture(camera, granted, label, wishes):
                    yield frame
    except (RuntimeError, OSError) as error:
        cause = cause_of(error.__cause__ or error.__context__ or error)
        raise SourceError(f"{label}: {cause}; is another program using the camera?") from error


def to_bgr(buffer: Pixels, stream: dict[str, Any]) -> Pixels:
    """A camera's bytes as BGR, given the stream's `format`, `size` and `stride`."""
    if stream["format"] in _YUV:
        return _yuv_to_bgr(buffer, stream)
    (width, height), conversion = stream["size"], _TO_BGR[stream["format"]]
    channels = 4 if stream["format"].startswith("X") else 3
    rows = buffer[: height * stream["stride"]].reshape(height, -1)
    image = rows[:, : width * channels].reshape(height, width, channels)
    bgr = image if conversion is None else cv2.cvtColor(image, conversion)
    return np.ascontiguousarray(bgr, np.uint8)


def _yuv_to_bgr(buffer: Pixels, stream: dict[str, Any]) -> Pixels:
    """A preview's YUV is full range, as in JPEG. OpenCV's own 4:2:0 conversions would clip it."""
    (width, height), stride = stream["size"], stream["stride"]
    luma, chroma = buffer[: height * stride], buffer[height * stride : height * stride * 3 // 2]
    if stream["format"] == "NV12":
        blue, red = chroma.reshape(height // 2, -1, 2).transpose(2, 0, 1)
    else:
        blue, red = chroma.reshape(2, height // 2, -1)
    tints = [cv2.resize(plane[:, : width // 2], (width, height)) for plane in (red, blue)]
    merged = cv2.merge([luma.reshape(height, stride)[:, :width], *tints])
    return np.asarray(cv2.cvtColor(merged, cv2.COLOR_YCrCb2BGR), np.uint8)


def _capture(camera: Any, stream: dict[str, Any], label: str, wishes: Wishes) -> Frame | None:
    try:
        request = camera.capture_request(wait=limits.CAMERA_TIMEOUT_S)
    except TimeoutError as error:
        camera.cancel_all_and_flush()  # or closing would wait for the abandoned capture
        raise SourceError(f"{label}: the camera stopped sending frames; check its cable") from error
    try:
        captured_s = request.get_metadata()["SensorTimestamp"] / 1e9  # the monotonic clock
        if not wishes.is_due(captured_s):
            return None
        return Frame(to_bgr(request.make_buffer("main"), stream), captured_s)
    finally:
        request.release()


def _import_picamera2(label: str) -> Any:
    # Both libraries also log what they raise, which would make two lines of one fault.
    os.environ.setdefault("LIBCAMERA_LOG_LEVELS", "*:FATAL")
    logging.getLogger("picamera2").setLevel(logging.CRITICAL)
    try:
        from picamera2 import Picamera2
    except (ImportError, ValueError) as error:
        if isinstance(error, ModuleNotFoundError):
            remedy = (
                "run `sudo apt install python3-picamera2`, "
                "and make the venv with --system-site-packages"
            )
        elif "numpy" in str(error).lower():
            remedy = (
                f"it was built for another NumPy than {np.__version__}; on Bookworm, "
                "run `pip install 'numpy<2' 'opencv-python-headless<4.12'` in the venv"
            )
        else:
            remedy = "run `sudo apt install --reinstall python3-picamera2`"
        raise SourceError(
            f"{label}: picamera2 will not import ({cause_of(error)}): {remedy}"
        ) from error
    return Picamera2
