"""The faults and the exposure control that libcamera's virtual camera cannot show.

Camera N films the `Stage` at $STAGES/N. The real picamera2 is tried by scripts/test-service.
"""

import os
import time
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np

FPS = 15


def _stage(number):
    return Path(os.environ["STAGES"]) / str(number)


def _fault(stage):
    return (stage / "fault").read_text() if (stage / "fault").exists() else ""


class Picamera2:
    def __init__(self, number):
        self.camera_controls = {"ExposureValue": (-8.0, 8.0, 0.0)}
        self._stage, self._count, self._stamp_ns, self._stops = _stage(number), 0, 0, 0.0
        if _fault(self._stage) == "unplugged":
            raise RuntimeError("Camera __init__ sequence did not complete.")
        with (self._stage / "holders").open("a") as holders:
            print(os.getpid(), file=holders)

    @staticmethod
    def global_camera_info():
        return [stage for stage in map(_stage, range(4)) if stage.exists()]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        pass

    def create_preview_configuration(self, main, queue):
        return main

    def configure(self, main):
        height, width = self._film().shape[:2]
        self._main = {**main, "size": (width, height), "stride": width}

    def camera_configuration(self):
        return {"main": self._main}

    def start(self):
        pass

    def set_controls(self, controls):
        self._stops = controls["ExposureValue"]

    def capture_request(self, wait):
        time.sleep(1 / FPS)
        match _fault(self._stage):
            case "hang":
                time.sleep(3600)
            case "crash" | "unplugged":
                os._exit(1)
            case "late":
                self._stamp_ns = time.monotonic_ns() - 30 * 10**9
            case "early":
                self._stamp_ns = time.monotonic_ns() + 30 * 10**9
            case "":
                self._stamp_ns = time.monotonic_ns()
        return SimpleNamespace(
            get_metadata=lambda: {"SensorTimestamp": self._stamp_ns},
            make_buffer=lambda stream: yuv420(self._film()),
            release=lambda: None,
        )

    def _film(self):
        files = sorted((self._stage / "now").glob("*.jpg"))
        self._count += 1
        image = cv2.imread(str(files[self._count % len(files)]))
        return cv2.convertScaleAbs(image, alpha=2 ** (self._stops / 2.2))


def yuv420(image):
    luma, red, blue = cv2.split(cv2.cvtColor(image, cv2.COLOR_BGR2YCrCb))
    tints = [cv2.resize(plane, None, fx=0.5, fy=0.5) for plane in (blue, red)]
    return np.concatenate([plane.ravel() for plane in (luma, *tints)])
