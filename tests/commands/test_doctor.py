import json
import os
import re
import shutil
import sqlite3
import subprocess
from contextlib import closing

import cv2
import pytest

from edge.packs.pack import DEFAULT_FOLDER
from edge.synthetic.scene import Figure
from facespan import Recognizer
from facespan.cli.main import main
from firmware_host.clock import Machine
from firmware_host.doctor import storage
from firmware_host.links import port
from tests.tools.broker import PASSWORD, USER
from tests.tools.command import command, facespan
from tests.tools.people import ADA, frame, take

CAMERA = '[cameras.front]\nsource = "clip"\n'


@pytest.fixture
def doctor(tmp_path, capsys):
    """Returns the exit status, and each check's findings as "status: message; fix"."""

    def examine(*only, config=CAMERA, image=None):
        (tmp_path / "clip").mkdir(exist_ok=True)
        for number in range(3):
            cv2.imwrite(f"{tmp_path}/clip/{number}.png", frame(ADA) if image is None else image)
        (path := tmp_path / "facespan.toml").write_text(config)
        options = [f"--only={check}" for check in only]
        capsys.readouterr()
        status = main(["doctor", f"--home={tmp_path}/home", f"--config={path}", "--json", *options])
        found = {}
        for each in map(json.loads, capsys.readouterr().out.splitlines()):
            assert (each["status"] == "ok") == (each["fix"] is None)
            text = "{status}: {message}; {fix}\n".format(**each)
            found[each["check"]] = found.get(each["check"], "") + text
        return status, found

    return examine


@pytest.fixture
def home(tmp_path):
    with Recognizer(tmp_path / "home", liveness=True) as recognizer:
        assert recognizer.enroll("Ada", take(ADA)).enrolled
        recognizer.warm_up()
    return tmp_path / "home"


def test_a_sound_box_passes_every_check(doctor, home, monkeypatch):
    monkeypatch.setattr(Machine, "synchronised", lambda _: True)
    status, found = doctor()
    assert status == 0 and all(text.startswith("ok: ") for text in found.values()), found
    assert " ".join(found) == "settings gallery clock ports pack kernels camera light face"


@pytest.mark.parametrize(
    ("picture", "settings", "check", "expected"),
    [
        (lambda: frame(ADA) // 16, "", "light", "fault: .*too dark; .*light the face"),
        (lambda: frame() * 0, "", "light", "fault: .*picture .*uncover the lens"),
        (lambda: frame() | 255, "", "light", "fault: .*too bright; shade"),
        (lambda: frame(), "", "face", "warning: .*no face"),
        (lambda: frame(Figure(ADA, width=38)), "[mqtt]\nhost='a'", "face", "fault: .*needs 48"),
        (lambda: frame(ADA), "zone = [0, 0, 0.3, 1]", "face", "fault: .*outside the zone"),
        (lambda: frame(ADA), "rotation_deg = 180", "face", "warning: .*rotation_deg"),
        (lambda: frame(ADA)[::-1, ::-1], "rotation_deg = 180", "face", "ok: "),
        (lambda: frame(ADA), "fps = 1", "camera", "fault: .*1.0 frames a second"),
    ],
)
def test_fc13_each_poor_view_has_its_own_fix(doctor, picture, settings, check, expected):
    status, found = doctor("camera", config=CAMERA + settings, image=picture())
    assert re.match(expected, found[check]), found
    assert status == expected.startswith("fault")


def test_a_door_asks_for_a_nearer_face(doctor):
    door = f'mode = "door"\n{CAMERA}[door]\nleast_width = 0.6\n[gpio]\nrelay = 17'
    assert re.match("fault: .*needs 144; .*least_width", doctor("camera", config=door)[1]["face"])


def test_a_missing_camera_is_a_fault(doctor, tmp_path):
    status, found = doctor("camera", config='[cameras.front]\nsource = "/dev/v4l/by-id/absent"')
    assert status == 1 and re.match("fault: front: .*absent.*plug it in", found["camera"])


def test_bad_settings_name_their_line_and_the_other_checks_go_on(doctor):
    status, found = doctor(config=f"{CAMERA}mirored = true")
    assert status == 2 and "facespan.toml:3: " in found["settings"]
    assert found["pack"].startswith("ok") and "camera" not in found


def test_damage_to_the_pack_and_the_gallery_is_found(doctor, home):
    pack = shutil.copytree(DEFAULT_FOLDER, home / "pack")
    os.truncate(next(pack.glob("features.weights*")), 1000)
    with closing(sqlite3.connect(home / "gallery.db")) as db, db:
        db.execute("DELETE FROM crops WHERE rowid = (SELECT max(rowid) FROM crops)")
    status, found = doctor()
    assert status == 1 and found["pack"].startswith("fault") and found["camera"].startswith("ok")
    assert re.match("fault: .*restore", found["gallery"])


def test_fc22_a_doubtful_clock_is_a_fault_only_for_timed_rights(doctor, home, monkeypatch):
    monkeypatch.setattr(Machine, "synchronised", lambda _: False)
    (home / "clock.json").unlink(missing_ok=True)
    assert doctor("clock")[1]["clock"].startswith("warning")
    assert main([f"--home={home}", "clock", "zone", "Europe/Berlin"]) == 0
    assert main([f"--home={home}", "rights", "give", "Ada", "--schedule", "Mon 08:00-18:00"]) == 0
    assert re.match("fault: .*timed rights.*clock trust", doctor("clock")[1]["clock"])


def test_fc24_the_kernel_cache_is_judged(tmp_path, monkeypatch):
    monkeypatch.setattr(storage.cache, "folder", lambda: None)
    assert "NUMBA_CACHE_DIR" in storage.check_kernels(list).fix
    monkeypatch.setattr(storage.cache, "folder", lambda: tmp_path)
    assert storage.check_kernels(list).status == "fault"
    assert storage.check_kernels((tmp_path / "kernel").touch).status == "warning"
    assert storage.check_kernels(list).status == "ok"


def test_fc17_no_port_is_ever_opened(doctor, controller, tmp_path, monkeypatch):
    monkeypatch.setattr(port.serial, "Serial", lambda *_, **__: pytest.fail("it was opened"))

    def ports(path, mode="watch"):
        return doctor("ports", config=f'mode = "{mode}"\n{CAMERA}[serial]\nport = "{path}"')[1]

    assert ports(controller.path)["ports"].startswith("ok")
    assert re.search("fault: .*facespan pair", ports(controller.path, "door")["ports"])
    assert re.match("fault: .*plug it in", ports(tmp_path / "absent")["ports"])
    assert re.match("fault: .*not a serial port", ports(tmp_path)["ports"])


def test_the_broker_is_tried_and_left_as_it_was(doctor, broker):
    def mqtt(password):
        table = f'host = "127.0.0.1"\nport = {broker.port}\ntls = false\nusername = "{USER}"'
        return doctor("mqtt", config=f'{CAMERA}[mqtt]\n{table}\npassword = "{password}"')[1]["mqtt"]

    assert mqtt(PASSWORD).startswith("ok")
    assert re.match("fault: .*check username and password", refusal := mqtt("hunter2"))
    assert "hunter2" not in refusal
    (newcomer := broker.subscribe()).catch_up()
    assert not any(message.retained for message in newcomer.messages)


def test_a_running_service_is_asked_about_its_links(doctor, tmp_path):
    config = '[cameras.front]\nsource = "/dev/v4l/by-id/absent"\n[serial]\nport = "/dev/null"'
    (tmp_path / "service.toml").write_text(config)
    run = command(tmp_path / "home", "run", "--config", tmp_path / "service.toml")
    with subprocess.Popen(run, stderr=subprocess.PIPE, text=True) as service:
        try:
            assert any(line.startswith("ready: waiting for") for line in service.stderr)
            status, found = doctor("service", "ports", "camera", config=config)
            unaided = facespan(tmp_path / "home", "doctor", "--only", "camera")
        finally:
            service.terminate()
    assert status == 1 and "camera front is down" in found["service"]
    assert "the serial link is down" in found["ports"] and "absent" in found["camera"]
    assert re.match("fault +camera +front: .*absent.*\n +fix: plug it in", unaided.out)
