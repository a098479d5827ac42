"""Cameras through their child processes, and how their frames are dated and exposed."""

import os
import threading
import time
from contextlib import closing, contextmanager
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge import limits
from firmware_host.sources.camera_feed import CameraFeed
from firmware_host.sources.frame import Wishes
from firmware_host.sources.metering import MOST_STOPS, FaceMeter
from firmware_host.sources.picamera import to_bgr
from firmware_host.sources.settings import CameraSettings
from firmware_host.sources.stamps import StreamClock, driver_time
from tests.service.cameras import PASSWORD, USER, Network, has_rtsp_server, rtsp_server
from tests.service.scripted.picamera2 import yuv420
from tests.service.tools import children_of, is_running
from tests.tools.system import require, wait_for


def feed_of(source, **settings):
    return CameraFeed("front", CameraSettings(source, **settings), threading.Event())


def grey(level):
    return [np.full((120, 160, 3), level, np.uint8)]


def level_of(frame):
    return frame and round(frame.image.mean(), -1)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("hang", "sends no frames"),
        ("repeat", "repeats one frame"),
        ("late", "lags behind"),
        ("early", "in the future"),
        ("crash", "capture process ended"),
    ],
)
def test_fc11_fc12_a_faulty_camera_is_reported_killed_and_reopened(stage, impatient, fault, cause):
    with feed_of("picamera2:0") as feed:
        wait_for(feed.take)
        stage.misbehave(fault)
        wait_for(lambda: cause in (feed.fault or ""))
        assert (feed.up, feed.take(), is_running(stage.holders()[0])) == (False, None, False)
        stage.misbehave("")
        wait_for(feed.take)
        assert (feed.up, feed.fault) == (True, None)
    assert not any(map(is_running, stage.holders()))


def test_fc11_a_slow_reader_gets_the_newest_frame_and_never_an_old_one(stage, caplog):
    stage.show(grey(50))
    with feed_of("picamera2:0") as feed:
        wait_for(lambda: feed.up)
        time.sleep(0.3)
        asked_s = time.monotonic()
        time.sleep(0.5)
        assert wait_for(feed.take).captured_s > asked_s - 0.2
        wait_for(lambda: feed._frame)  # which nobody takes
        stage.misbehave("hang")
        time.sleep(limits.MAX_FRAME_AGE_S + 1)
        assert feed.take() is None
    assert caplog.text.count("out of date") == 1


def test_fc23_a_library_that_will_not_import_is_named_with_its_remedy(tmp_path, monkeypatch):
    (tmp_path / "picamera2.py").write_text("raise ValueError('numpy.dtype size changed')")
    monkeypatch.syspath_prepend(tmp_path)
    with feed_of("picamera2:0") as feed:
        assert "another NumPy" in wait_for(lambda: feed.fault)


def test_a_usb_camera_that_is_not_there_yet_is_waited_for():
    with feed_of("/dev/v4l/by-id/usb-not-plugged-in") as feed:
        assert "no such device" in wait_for(lambda: feed.fault)
        wait_for(lambda: feed.reopenings)


@pytest.mark.parametrize("name", ["YUV420", "NV12"])
@pytest.mark.parametrize("padding", [0, 32])
def test_fc14_yuv_keeps_its_colours_its_black_and_its_white(name, padding):
    colours = [
        (8, 8, 8),
        (247, 247, 247),
        (200, 40, 40),
        (40, 200, 40),
        (40, 40, 200),
        (90, 120, 170),
    ]
    image = np.uint8([colours]).repeat(16, 0).repeat(16, 1)
    luma, blue, red = np.split(yuv420(image), [96 * 16, 96 * 20])
    if name == "NV12":
        planes = [luma.reshape(16, 96), np.dstack([blue, red]).reshape(8, 96)]
    else:
        planes = [luma.reshape(16, 96), blue.reshape(8, 48), red.reshape(8, 48)]
    padded = [np.pad(p, ((0, 0), (0, padding * p.shape[1] // 96))).ravel() for p in planes]
    stream = {"format": name, "size": (96, 16), "stride": 96 + padding}
    np.testing.assert_allclose(to_bgr(np.concatenate(padded), stream)[8, 8::16], colours, atol=2)


@pytest.mark.parametrize(("face", "wall"), [(40, 250), (220, 5), (0, 0), (120, 250)])
def test_fc13_exposure_follows_the_face_settles_and_lets_go(face, wall):
    scene, meter, history = np.full((100, 100), wall, np.uint8), FaceMeter(), []
    scene[20:60, 30:70] = face
    for now_s in range(30):
        image = cv2.convertScaleAbs(scene, alpha=2 ** (meter.stops / 2.2))
        meter.see(image, (30, 20, 40, 40), now_s)
        history.append(meter.stops)
    assert len(set(history[15:])) == 1
    assert 85 < image[40, 50] < 155 if face else meter.stops == MOST_STOPS
    for now_s in range(30, 60):
        meter.see_nobody(now_s)
    assert meter.stops == 0


@given(st.floats(-2e-4, 2e-4), st.floats(0.3, 30), st.randoms(use_true_random=True))
def test_fc11_a_streams_frames_are_dated_through_bursts_and_drift(drift, stall_s, random):
    clock, arrived_s, dated = StreamClock(), 0.0, 0
    for number in range(600):
        true_s = 1000 + number / 10
        held_until_s = 1002 if true_s < 1002 else 1020 + stall_s if true_s > 1020 else 0
        arrived_s = max(arrived_s + 0.004, true_s + random.uniform(0, 0.03), held_until_s)
        captured_s = clock.captured_s((true_s - 1000) * (1 + drift), arrived_s)
        if captured_s is not None:
            dated += 1
            assert captured_s <= arrived_s + 1e-9 and abs(captured_s - true_s) < 0.1
    assert dated > 560


def test_fc12_a_repeated_stamp_gets_no_date_and_a_driver_on_another_clock_is_not_believed():
    clock = StreamClock()
    assert [clock.captured_s(min(n, 2), 50.0 + n) for n in range(4)] == [None, 51, 52, None]
    assert [driver_time(stamp_s, 100) for stamp_s in (97, 0, 1.8e9)] == [97, 100, 100]


@pytest.mark.parametrize(("wanted", "given"), [(5, 5), (20, 20), (30, 30), (60, 30)])
def test_a_wished_rate_is_kept(wanted, given):
    wishes = Wishes(interval_s=1 / wanted)
    jitter_s = np.random.default_rng(0).uniform(0, 0.004, 300)
    taken = sum(wishes.is_due(n / 30 + jitter_s[n]) for n in range(300))
    assert taken == pytest.approx(10 * given, abs=2)


@contextmanager
def camera_on_a_network(stage, password=PASSWORD):
    require(has_rtsp_server(), "GStreamer's RTSP server")
    stage.show(grey(50))
    with rtsp_server(stage, password=password) as port, closing(Network(port)) as network:
        yield network, f"127.0.0.1:{network.port}/front"


def test_fc11_after_a_stall_a_real_streams_backlog_is_dropped_as_old(stage):
    with (
        camera_on_a_network(stage) as (network, place),
        feed_of(f"rtsp://{USER}:{PASSWORD}@{place}") as feed,
    ):
        assert level_of(wait_for(feed.take)) == 50
        lists = [Path(f"/proc/{pid}/cmdline") for pid in children_of(os.getpid())]
        (child,) = [text for text in map(Path.read_bytes, lists) if b"sources.child" in text]
        assert PASSWORD.encode() not in child
        network.delay_s = 3600
        stage.show(grey(120))  # someone comes and goes while the network stands still
        time.sleep(0.7)
        stage.show(grey(200))
        time.sleep(limits.MAX_FRAME_AGE_S + 1)
        assert feed.take() is None
        network.delay_s = 0
        assert level_of(wait_for(feed.take)) == 200
        assert feed.old_frames >= 5


def test_fc11_a_real_stream_that_stays_behind_is_reopened(stage, impatient):
    password = "p@ss/w#rd?%41 +é"
    with (
        camera_on_a_network(stage, password) as (network, place),
        feed_of(f"rtsp://{place}", username=USER, password=password) as feed,
    ):
        wait_for(feed.take)
        network.delay_s = limits.MAX_FRAME_AGE_S + 0.3
        wait_for(lambda: feed.fault)
        assert feed.old_frames > 0
        network.delay_s = 0
        wait_for(feed.take)


def test_a_wrong_password_shows_nowhere_even_with_ffmpeg_talking(stage, monkeypatch, capfd, caplog):
    monkeypatch.setenv("OPENCV_FFMPEG_LOGLEVEL", "56")
    with (
        camera_on_a_network(stage) as (_, place),
        feed_of(f"rtsp://{USER}:hunt@er3@{place}") as feed,
    ):
        assert "login" in wait_for(lambda: feed.fault)
    assert "er3" not in f"{feed.fault}{capfd.readouterr()}{caplog.text}"
    assert f"rtsp://***@{place}" in caplog.text
