"""What OpenCV reads for us: video files, V4L2 cameras and RTSP streams."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np

from edge import limits
from edge.errors import SourceError
from firmware_host.sources.containers import is_cut_off
from firmware_host.sources.files import open_file
from firmware_host.sources.frame import Frame, Frames, Pixels, Wishes
from firmware_host.sources.stamps import StreamClock, driver_time

# Left to itself FFmpeg plays text files as video, and follows playlists to other files and hosts.
_FORMATS = "asf,avi,flv,h264,hevc,jpeg_pipe,matroska,mjpeg,mov,mpeg,mpegts,mpegvideo,ogg,rtsp"
_FFMPEG_SETTINGS = {
    "OPENCV_FFMPEG_CAPTURE_OPTIONS": f"format_whitelist;{_FORMATS}|rtsp_flags;prefer_tcp",
    "OPENCV_FFMPEG_LOGLEVEL": "-8",  # silent: its messages can quote a camera's password
}
_USUAL_FPS = 25.0  # for a video that states no sensible rate
_TRIES_PAST_THE_END = 25


def video_frames(path: Path) -> Frames:
    unreadable = "not a photo or video, or it is cut off or damaged"
    with open_file(path) as stream:
        if b"\0" not in stream.read(4096):  # text; OpenCV 4.11 ignores the list of formats above
            raise SourceError(f"{path}: not a photo or video")
        if is_cut_off(stream):
            raise SourceError(f"{path}: the video is cut off")
    # An absolute path cannot be mistaken for a URL.
    with _opened(str(path.absolute()), str(path), cv2.CAP_FFMPEG, unreadable) as capture:
        capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)  # off by default in OpenCV 4.11
        fps = capture.get(cv2.CAP_PROP_FPS)
        step_s = 1 / (fps if limits.MIN_FPS <= fps <= limits.MAX_FPS else _USUAL_FPS)
        count, played_s, last_stamp_s = 0, 0.0, 0.0
        for count, image in enumerate(_images(capture, str(path)), 1):
            stamp_s = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
            if count > 1:  # raw streams have no stamps, and joined files restart theirs
                played_s += stamp_s - last_stamp_s if stamp_s > last_stamp_s else step_s
            last_stamp_s = stamp_s
            yield Frame(image, played_s)
        # OpenCV reports a frame that it cannot decode exactly as it reports the end.
        if any(capture.grab() for _ in range(_TRIES_PAST_THE_END)):
            raise SourceError(f"{path}: the video is damaged after frame {count}")
        if not count:
            raise SourceError(f"{path}: {unreadable}")


def v4l2_frames(device: Path, wishes: Wishes) -> Frames:
    if not device.exists():
        raise SourceError(f"{device}: no such device; check its cable, and look in /dev/v4l/by-id/")
    if not os.access(device, os.R_OK | os.W_OK):
        raise SourceError(f"{device}: permission denied; add this user to the group 'video'")
    problem = "it is no camera, or another program is using it"
    with _opened(str(device), str(device), cv2.CAP_V4L2, problem) as capture:
        if wishes.size:
            # USB 2 carries large frames at full rate only when they are compressed.
            capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
            capture.set(cv2.CAP_PROP_FRAME_WIDTH, wishes.size[0])
            capture.set(cv2.CAP_PROP_FRAME_HEIGHT, wishes.size[1])
        yield from _live_frames(capture, str(device), wishes, driver_time)


def rtsp_frames(url: str, label: str, wishes: Wishes) -> Frames:
    timeouts = (
        *(cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, round(1000 * limits.CAMERA_TIMEOUT_S)),
        *(cv2.CAP_PROP_READ_TIMEOUT_MSEC, round(1000 * limits.CAMERA_TIMEOUT_S)),
    )
    problem = "the stream will not open; check its address, path and login"
    with _opened(url, label, cv2.CAP_FFMPEG, problem, timeouts) as capture:
        yield from _live_frames(capture, label, wishes, StreamClock().captured_s)


def silence_opencv() -> None:
    """Its warnings would bury our one line about the cause."""
    getattr(cv2.utils, "logging", cv2).setLogLevel(0)  # OpenCV 5 moved this function


@contextmanager
def _opened(
    address: str, label: str, backend: int, problem: str, options: Sequence[int] = ()
) -> Iterator[cv2.VideoCapture]:
    if any("\ud800" <= character <= "\udfff" for character in address):  # crashes OpenCV
        raise SourceError(f"{label}: its name is not valid UTF-8; rename it")
    for name, value in _FFMPEG_SETTINGS.items():
        os.environ.setdefault(name, value)
    silence_opencv()
    capture = cv2.VideoCapture(address, backend, options)
    try:
        if not capture.isOpened():
            raise SourceError(f"{label}: {problem}")
        width, height = map(capture.get, (cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT))
        _check_size(width * height, label)
        yield capture
    finally:
        capture.release()


def _images(capture: cv2.VideoCapture, label: str) -> Iterator[Pixels]:
    while True:
        found, image = capture.read()
        if not found:
            return
        _check_size(image.shape[0] * image.shape[1], label)  # a stream may change its size
        yield np.asarray(image, np.uint8)


def _live_frames(
    capture: cv2.VideoCapture,
    label: str,
    wishes: Wishes,
    date: Callable[[float, float], float | None],
) -> Frames:
    while capture.grab():  # every frame, or the rest would queue up and grow old
        captured_s = date(capture.get(cv2.CAP_PROP_POS_MSEC) / 1000, time.monotonic())
        if captured_s is not None and wishes.is_due(captured_s):
            found, image = capture.retrieve()
            if found:
                _check_size(image.shape[0] * image.shape[1], label)
                yield Frame(np.asarray(image, np.uint8), captured_s)
    raise SourceError(f"{label}: the camera stopped sending frames")


def _check_size(pixels: float, label: str) -> None:
    if pixels > limits.MAX_VIDEO_PIXELS:
        megapixels = limits.MAX_VIDEO_PIXELS // 10**6
        raise SourceError(f"{label}: its frames have over {megapixels} megapixels")
