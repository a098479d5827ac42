"""The whole service on a live camera."""

import os
import re
import signal
import socket
import stat
import subprocess
import threading
import time
import urllib.request
from contextlib import closing, contextmanager
from pathlib import Path

import cv2
import pytest

from edge.errors import FacespanError, SourceError
from firmware_host.service import client, health, runner
from tests.service.cameras import Stage
from tests.service.tools import FRONT, Manager, free_port, is_running, running
from tests.tools.command import command, facespan
from tests.tools.people import ADA, BEN, frame, take, visit
from tests.tools.system import wait_for


@contextmanager
def under_systemd(home, text):
    (config := home.parent / "facespan.toml").write_text(text)
    journal = home.parent / "journal"
    with closing(Manager(home.parent)) as manager, journal.open("w") as stream:
        status = journal.stat()
        variables = {**manager.environment, "JOURNAL_STREAM": f"{status.st_dev}:{status.st_ino}"}
        words = command(home, "run", "--config", config)
        with subprocess.Popen(
            words, stdout=stream, stderr=stream, env={**os.environ, **variables}
        ) as process:
            try:
                wait_for(lambda: manager.ready.is_set() or process.poll() is not None, 300)
                assert process.poll() is None, journal.read_text()
                yield process, manager, config, journal
            finally:
                process.kill()


def test_fc12_a_life_under_systemd_from_missing_parts_to_a_stop_with_a_hung_camera(
    home, stage, controller
):
    controller.unplug()
    stage.misbehave("unplugged")
    text = f'{FRONT}[serial]\nport = "{controller.path}"\n'
    with under_systemd(home, text) as (process, manager, config, journal):
        wait_for(lambda: re.search("camera front is down.*serial link is down", str(manager.heard)))
        controller.plug_in()
        stage.show(visit(ADA))
        stage.misbehave("")
        wait_for(lambda: ("FACE", "Ada") in controller.verdicts())
        wait_for(lambda: "STATUS=watch mode, cameras: front" in manager.heard)

        config.write_text(text + "buad = 9600")
        process.send_signal(signal.SIGHUP)
        wait_for(lambda: manager.heard.count("READY=1") == 2)
        (fault,) = client.health(home)["faults"]
        assert f"{config}:5: " in fault and f"<3>{fault}" in journal.read_text()

        stage.misbehave("hang")
        fed = manager.heard.count("WATCHDOG=1")
        wait_for(lambda: manager.heard.count("WATCHDOG=1") > fed + 3)
        process.terminate()
        assert process.wait(30) == 0
        wait_for(lambda: "STOPPING=1" in manager.heard)
    states = [line for line in manager.heard if line.startswith(("READY", "RELOAD", "STOP"))]
    assert states == ["READY=1", "RELOADING=1", "READY=1", "STOPPING=1"]
    assert controller.verdicts()[-1] == ("GONE", "Ada")
    assert "Ada" not in journal.read_text() + str(manager.heard)
    assert client.health(home) is None and not any(map(is_running, stage.holders()))


def test_after_kill_9_the_camera_and_the_home_are_free_for_the_next_service(home, stage):
    with under_systemd(home, FRONT) as (process, *_):
        wait_for(lambda: client.health(home)["cameras"]["front"]["up"])
        assert stat.S_IMODE((home / client.SOCKET_FILE).stat().st_mode) == 0o600
        with pytest.raises(FacespanError, match="already"), running(home, FRONT):
            pass
        assert client.health(home)["ok"]
        stage.misbehave("hang")
        time.sleep(0.2)
        process.kill()
    wait_for(lambda: not any(map(is_running, stage.holders())))
    assert client.health(home) is None
    with running(home, FRONT):
        assert client.health(home)["people"] == 1


def test_fc07_enrolling_from_a_held_sideways_camera_and_removing_need_no_restart(home, stage):
    home = home.rename(home.with_name("a home too long for a socket's address " * 4))
    turned = [cv2.rotate(cv2.flip(i, 1), cv2.ROTATE_90_COUNTERCLOCKWISE) for i in take(BEN)]
    stage.show(turned)
    with running(home, FRONT + "rotation_deg = 90\nmirrored = true") as box:
        wait_for(lambda: box.names() == [None])
        assert facespan(home, "enroll", "Ben", "picamera2", "--seconds", 2).status == 0
        wait_for(lambda: box.names() == ["Ben"])
        by_name = next(client.camera_frames(home, "front", 1)).image
        assert min(cv2.absdiff(by_name, image).mean() for image in take(BEN)) < 8
        assert facespan(home, "people", "remove", "Ben").status == 0
        wait_for(lambda: box.names() == [None])
        assert client.camera_frames(home, "picamera2:1", 1) is None
        stage.misbehave("unplugged")
        wait_for(lambda: box.service.view("front") is None)
        with pytest.raises(SourceError, match="picamera2:0"):
            next(client.camera_frames(home, "front", 1))


def test_a_reload_touches_only_what_changed_and_a_failed_one_is_undone(home, stage, controller):
    stage.show(visit(ADA))
    Stage(stage.folder.with_name("1")).show([frame(BEN)])
    text = f'[serial]\nport = "{controller.path}"\n{FRONT}'
    with running(home, text) as box:
        wait_for(lambda: box.names() == ["Ada"])
        mode, station = box.service.mode, box.service.stations["front"]
        box.reload(text)
        box.reload(f"{text}[metrics]\nport = {free_port()}")
        assert (box.service.mode, box.service.stations) == (mode, {"front": station})

        box.reload(text + '[cameras.back]\nsource = "picamera2:1"')
        wait_for(lambda: (box.names(), box.names("back")) == (["Ada"], [None]))
        assert box.service.stations["front"] is station

        settings = box.service.settings
        for bad, cause in [
            (f'pack = "nowhere"\n{text}', "nowhere"),
            (f'mode = "door"\n{text}', "facespan pair"),
            (f'{text}[cameras.clip]\nsource = "gone.mp4"', "gone.mp4"),
        ]:
            box.reload(bad)
            assert box.service.settings == settings
            assert cause in box.service.health().faults[-1]
        wait_for(lambda: (box.names(), box.names("back")) == (["Ada"], [None]))

        box.reload(text + "zone = [0, 0, 0.2, 1]")
        wait_for(lambda: box.service.view("front") and box.service.health().ok)
        assert (box.names(), list(box.service.stations)) == ([], ["front"])
        wait_for(lambda: controller.verdicts()[-1] == ("SYNC", None))


def test_one_stuck_camera_holds_up_no_other_but_starves_the_watchdog(home, stage, monkeypatch):
    Stage(stage.folder.with_name("1")).show([frame()])
    monkeypatch.setattr(runner, "STUCK_S", 0.5)
    with closing(Manager(home.parent)) as manager:
        for name, value in manager.environment.items():
            monkeypatch.setenv(name, value)
        with running(home, FRONT + '[cameras.back]\nsource = "picamera2:1"') as box:
            look, stuck, free = box.service.mode.look, threading.Event(), threading.Event()

            def look_or_stick(camera, frame):
                if camera == "back":
                    stuck.set()
                    free.wait(60)
                return look(camera, frame)

            def see_more(count):
                goal = box.service.health().cameras["front"].frames + count
                wait_for(lambda: box.service.health().cameras["front"].frames >= goal)
                return manager.heard.count("WATCHDOG=1")

            box.service.mode.look = look_or_stick
            assert stuck.wait(60)
            time.sleep(0.5)
            fed, later = see_more(3), see_more(3)
            free.set()
            assert later == fed
            wait_for(lambda: manager.heard.count("WATCHDOG=1") > fed)


def test_fc13_a_dim_face_is_brightened_by_the_camera(home, stage):
    stage.show([cv2.convertScaleAbs(image, alpha=0.4) for image in visit(ADA)])
    with running(home, FRONT) as box:
        first = wait_for(lambda: box.service.view("front")).image.mean()
        wait_for(lambda: box.service.view("front").image.mean() > 1.25 * first)


def test_metrics_give_the_figures_and_no_name(home, stage, controller, tmp_path, monkeypatch):
    monkeypatch.setattr(health, "THERMOMETER", tmp_path / "temp")
    health.THERMOMETER.write_text("81500\n")
    stage.show(visit(ADA))
    port = free_port()
    with running(
        home, f'{FRONT}[serial]\nport = "{controller.path}"\n[metrics]\nport = {port}'
    ) as box:
        wait_for(lambda: box.names() == ["Ada"] and box.service.health().cameras["front"].fps)
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        text = direct.open(f"http://127.0.0.1:{port}/metrics").read().decode()
        assert "cool it" in box.service.health().summary()
    figures = dict(line.rsplit(" ", 1) for line in text.splitlines() if not line.startswith("#"))
    assert "Ada" not in text
    assert figures["facespan_temperature_celsius"] == "81.5"
    assert figures['facespan_link_up{link="serial"}'] == "1.0"
    assert float(figures['facespan_frames_total{camera="front"}']) > 0
    assert float(figures['facespan_decision_latency_seconds_sum{camera="front"}']) > 0


def test_a_busy_metrics_port_is_a_fault_at_the_start_and_undoes_a_reload(home, stage):
    with closing(socket.create_server(("127.0.0.1", 0))) as other:
        text = f"{FRONT}[metrics]\nport = {other.getsockname()[1]}"
        with running(home, text) as box:
            wait_for(lambda: "[metrics] is off" in box.service.health().summary())
            box.reload(FRONT)
            assert box.service.health().ok
            box.reload(text)
            assert box.service.settings.metrics is None
            assert "already in use" in box.service.health().summary()


def test_a_login_given_as_an_option_leaves_the_process_list(home):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        place = f"127.0.0.1:{not_listening.getsockname()[1]}/one"
        words = command(home, "run", "--source", f"rtsp://me:hunt@er2@{place}", "--json")
        with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as process:
            try:
                said = next(line for line in process.stderr if "is down" in line)
                shown = Path(f"/proc/{process.pid}/cmdline").read_text()
            finally:
                process.terminate()
                process.wait()
    assert f"--source\0rtsp://***@{place}\0--json" in shown
    assert (process.returncode, "er2" in shown + said) == (0, False)
