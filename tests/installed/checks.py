"""One story, in order, run as root inside the machine that scripts/test-service has booted.

facespan is installed there with --lan, its camera has no pictures yet, and there is no network.
"""

import json
import os
import pty
import re
import shutil
import signal
import ssl
import subprocess
import threading
import time
import tty
import urllib.request
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path

import pytest

if Path("/run/systemd/container").read_text().strip() != "rig":
    raise SystemExit(
        "these checks erase the service's data, so only scripts/test-service runs them"
    )

CLONE, HOME = Path("/srv/facespan"), Path("/var/lib/facespan")
CONFIG, DROP_IN = (
    Path("/etc/facespan/facespan.toml"),
    Path("/run/systemd/system/facespan.service.d"),
)
PORT, PYTHON = Path("/dev/serial/by-id/rig"), "/opt/facespan/current/bin/python"
PASSWORD = "rig-p@ssword"
HAS_CAMERA = find_spec("picamera2") is not None
needs_camera = pytest.mark.skipif(not HAS_CAMERA, reason="this system has no virtual camera")


def sh(script, status=0):
    done = subprocess.run(script, shell=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    output = done.stdout.decode()
    assert status in (None, done.returncode), f"{script}\n{output}"
    return output


def journal():
    return sh("journalctl --sync; journalctl --unit facespan --output cat")


def wait_for(condition, seconds=180):
    deadline_s = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline_s, journal()[-3000:]
        time.sleep(0.5)
    return result


def shown(name):
    return sh(f"systemctl show -P {name} facespan").strip()


def process():
    return int(shown("MainPID")) if shown("ActiveState") == "active" else 0


def people():
    return [json.loads(line)["name"] for line in sh("facespan people --json").splitlines()]


def doctor(options=""):
    lines = sh(f"facespan doctor --json {options}", None).splitlines()
    return [json.loads(line) for line in lines]


@contextmanager
def changed(config=None, unit=None):
    """Restarts the service with other settings or more lines in its unit, and then as it was."""
    before = CONFIG.read_text()
    CONFIG.write_text(config or before)
    DROP_IN.mkdir()
    (DROP_IN / "rig.conf").write_text(f"[Service]\n{unit or ''}\n")
    sh("systemctl daemon-reload && systemctl restart facespan")
    yield
    CONFIG.write_text(before)
    shutil.rmtree(DROP_IN)
    sh("systemctl daemon-reload && systemctl restart facespan")


class Controller:
    """The far end of a pty."""

    def plug_in(self):
        self._master, self._slave = pty.openpty()
        tty.setraw(self._slave)
        os.set_blocking(self._master, False)
        shutil.chown(name := os.ttyname(self._slave), group="dialout")
        Path(name).chmod(0o660)
        PORT.parent.mkdir(parents=True, exist_ok=True)
        PORT.symlink_to(name)

    def unplug(self):
        PORT.unlink()
        os.close(self._master)
        os.close(self._slave)

    def read(self):
        with suppress(BlockingIOError):
            return os.read(self._master, 1 << 16)
        return b""


controller = Controller()


@contextmanager
def subscribed():
    """Yields the (topic, payload) pairs so far."""
    heard, login = [], ["-u", "box", "-P", PASSWORD]
    listener = subprocess.Popen(["mosquitto_sub", *login, "-v", "-t", "#"], stdout=subprocess.PIPE)

    def listen():
        for line in listener.stdout:
            heard.append(line.decode().strip().split(" ", 1))

    threading.Thread(target=listen, daemon=True).start()
    try:
        yield heard
    finally:
        listener.kill()
        listener.wait()


def expect_ada():
    """Afresh, both on the pty and on the broker."""
    while controller.read():
        pass
    lines = bytearray()
    with subscribed() as heard:
        wait_for(lambda: lines.extend(controller.read()) or re.search(rb"FACE.*match.*Ada", lines))
        seen = wait_for(lambda: [text for _, text in heard if '"event_type": "known"' in text])
    assert json.loads(seen[0]).items() >= {"name": "Ada", "camera": "front", "live": True}.items()


def test_it_is_ready_and_sandboxed_before_it_has_a_camera():
    assert process() and shown("UnitFileState") == "enabled"
    assert sh("systemd-analyze verify --recursive-errors=no --man=no facespan.service") == ""
    print(sh("systemd-analyze security --threshold=39 facespan.service").splitlines()[-1])
    assert "compiling" not in journal()
    assert [each["status"] for each in doctor("--only kernels --only camera")] == ["ok", "fault"]


def test_fc23_the_venv_has_the_systems_numpy():
    where = "-c 'import numpy; print(numpy.__file__)'"
    assert sh(f"{PYTHON} {where}") == sh(f"/usr/bin/python3 {where}")
    sh(f"{PYTHON} -c 'import cv2, numba{', picamera2' * HAS_CAMERA}'")


def test_the_setup_link_was_printed_and_the_page_answers_the_lan():
    assert re.search(r"https://\S+:8470/\S{20,}", Path("/srv/install.out").read_text())
    wait_for(lambda: ":2116 00000000:0000 0A" in Path("/proc/net/tcp").read_text())
    assert " 00000000:2116 " in Path("/proc/net/tcp").read_text()  # 8470, on every address
    own = ssl.create_default_context()
    own.check_hostname, own.verify_mode = False, ssl.CERT_NONE
    with urllib.request.urlopen("https://127.0.0.1:8470/", context=own) as page:
        assert b"facespan" in page.read()


def test_the_sandbox_lets_it_judge_the_clock():
    call = "import ctypes; assert ctypes.CDLL(None).adjtimex((ctypes.c_long * 64)()) >= 0"
    with changed(unit=f'ExecStartPre={PYTHON} -c "{call}"'):
        assert process()


def test_sudo_reaches_private_folders_and_leaves_the_home_to_the_service():
    sh(f"{PYTHON} -P {CLONE}/tests/installed/film.py /srv/film && mv /srv/film /srv/frames")
    sh("useradd --create-home pi && chmod 700 ~pi && mkdir ~pi/ada")
    sh("cp /srv/frames/00[0-9].jpg ~pi/ada && chown -R pi: ~pi")
    sh("cd ~pi && facespan enroll Ada ada")
    sh("cd ~pi && echo a long passphrase | facespan backup box.bak")
    assert people() == ["Ada"]
    assert sh(f"find {HOME} /var/cache/facespan ! -user facespan") == ""
    assert "sudo facespan" in sh("setpriv --reuid pi --regid pi --clear-groups facespan people", 2)
    assert "sudo facespan" in sh("/opt/facespan/current/bin/facespan people", 2)


def test_a_reload_adds_a_port_and_a_broker_with_tls():
    sh(
        "cd /etc/mosquitto && openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost"
        " -addext subjectAltName=DNS:localhost -keyout rig.key -out /etc/facespan/broker.crt"
        f" && cp /etc/facespan/broker.crt rig.crt && mosquitto_passwd -c -b rig.pw box {PASSWORD}"
        " && chown mosquitto: rig.*"
    )
    Path("/etc/mosquitto/conf.d/rig.conf").write_text(
        "password_file /etc/mosquitto/rig.pw\nlistener 1883 127.0.0.1\nlistener 8883 127.0.0.1\n"
        "certfile /etc/mosquitto/rig.crt\nkeyfile /etc/mosquitto/rig.key\n"
    )
    sh("systemctl restart mosquitto")
    controller.plug_in()
    login = f'host = "localhost"\nca_file = "broker.crt"\nusername = "box"\npassword = "{PASSWORD}"'
    text = CONFIG.read_text().replace("\n[serial]\n", f'\n[serial]\nport = "{PORT}"\n')
    CONFIG.write_text(f"{text}\n[mqtt]\n{login}\n")
    before = process()
    sh("systemctl reload facespan")
    with subscribed() as heard:
        wait_for(lambda: any(payload == "online" for _, payload in heard))
        wait_for(lambda: any(topic.endswith("/seen/config") for topic, _ in heard))
    assert process() == before


@needs_camera
def test_it_names_ada_from_picamera2_on_the_pty_and_the_broker():
    assert 'source = "picamera2:0"' in CONFIG.read_text()
    expect_ada()


@needs_camera
def test_doctor_and_enroll_work_while_it_holds_the_camera():
    before, findings = process(), doctor("--seconds 10")
    print(*findings, sep="\n")
    assert [each for each in findings if each["status"] == "fault"] == []
    passed = {each["check"] for each in findings if each["status"] == "ok"}
    assert passed >= {"service", "light", "face", "ports", "mqtt", "pack", "gallery", "kernels"}
    sh("facespan people remove Ada && facespan enroll Ada picamera2:0 --seconds 10")
    expect_ada()
    assert process() == before


def test_a_bad_reload_fails_with_the_line_and_changes_nothing():
    before, good = process(), CONFIG.read_text()
    CONFIG.write_text(f"{good}pasword = '{PASSWORD}'\n")
    sh("systemctl reload facespan", 1)
    wait_for(lambda: f"facespan.toml:{good.count(chr(10)) + 1}:" in journal())
    CONFIG.write_text(good)
    assert process() == before


@needs_camera
def test_it_comes_back_from_kill_9():
    with subscribed() as heard:
        wait_for(lambda: heard)
        os.kill(before := process(), signal.SIGKILL)
        wait_for(lambda: any(payload == "offline" for _, payload in heard))
    wait_for(lambda: process() not in (0, before))
    expect_ada()


@needs_camera
def test_fc12_it_comes_back_from_a_stalled_camera():
    before = process()
    os.kill(capture := int(sh(f"pgrep --parent {before}")), signal.SIGSTOP)
    wait_for(lambda: not Path(f"/proc/{capture}").exists())
    expect_ada()
    assert process() == before


@needs_camera
def test_fc18_it_comes_back_from_a_lost_port():
    before = process()
    controller.unplug()
    wait_for(lambda: "serial link is down" in shown("StatusText"))
    controller.plug_in()
    expect_ada()
    assert process() == before


@needs_camera
def test_it_comes_back_from_a_broker_restart():
    before = process()
    sh("systemctl stop mosquitto")
    wait_for(lambda: "mqtt link is down" in shown("StatusText"))
    sh("systemctl start mosquitto")
    expect_ada()
    assert process() == before


def test_the_watchdog_replaces_a_frozen_service():
    os.kill(before := process(), signal.SIGSTOP)
    wait_for(lambda: process() not in (0, before))
    assert "Watchdog timeout" in journal()


def test_fc15_the_relay_is_switched_off_after_a_crash_whatever_the_file_says_by_then():
    door = 'mode = "door"\n[cameras.front]\nsource = "/dev/video9"\n[gpio]\nrelay = 17\n'
    with changed(door, "Environment=GPIOZERO_PIN_FACTORY=mock"):
        wait_for(lambda: "holds the GPIO pins" in doctor("--only ports")[0]["message"])
        CONFIG.write_text("half an edit")
        os.kill(process(), signal.SIGKILL)
        wait_for(lambda: "the relay on GPIO17 is off" in journal())
        wait_for(lambda: shown("ActiveState") == "failed" and shown("ExecMainStatus") == "2")


def test_sigterm_is_clean_and_the_journal_has_no_secret():
    sh("systemctl stop facespan")
    assert (shown("Result"), shown("ExecMainStatus")) == ("success", "0")
    assert PASSWORD not in journal() and "Traceback" not in journal()


def test_the_gallerys_key_can_be_a_systemd_credential():
    page = (CLONE / "docs/storage.md").read_text()
    steps = re.search(r"```sh\n(sudo [^`]*systemd-creds[^`]*)```", page)[1]
    sh("set -e\n" + steps.replace("sudo ", ""))
    sh("systemctl restart facespan")
    assert not (HOME / "gallery.key").exists() and people() == ["Ada"]
    assert not list(Path("/run").glob("facespan-key*"))
    if HAS_CAMERA:
        expect_ada()


def test_a_failed_upgrade_leaves_the_old_service_working():
    before, release = process(), Path("/opt/facespan/current").resolve()
    sh("mkdir /srv/no-wheels")
    assert "old release stays" in sh(f"{CLONE}/deploy/install.sh --wheels /srv/no-wheels", 1)
    assert process() == before
    sh(f"cp -R {CLONE} /srv/bad")
    sh("echo 'raise SystemExit(1)' >>/srv/bad/firmware_host/service/runner.py")
    assert "did not come up" in sh("/srv/bad/deploy/install.sh --wheels /srv/wheels", 1)
    assert process() and list(Path("/opt/facespan").glob("release-*")) == [release]
    if HAS_CAMERA:
        expect_ada()


def test_an_offline_upgrade_keeps_the_settings_and_people():
    settings, release = CONFIG.read_bytes(), Path("/opt/facespan/current").resolve()
    sh(f"echo 'NEWER = True' >>{CLONE}/facespan/__init__.py")
    sh(f"{CLONE}/deploy/install.sh --lan --wheels /srv/wheels")
    sh(f"{PYTHON} -I -c 'from facespan import NEWER'")
    assert not release.exists() and CONFIG.read_bytes() == settings and people() == ["Ada"]
    if HAS_CAMERA:
        expect_ada()


def test_uninstalling_keeps_the_data_for_an_offline_install():
    sh(f"{CLONE}/deploy/install.sh --uninstall")
    assert shown("LoadState") == "not-found" and not shutil.which("facespan")
    assert sh("pgrep --uid facespan", 1) == "" and not Path("/opt/facespan").exists()
    sh(f"{CLONE}/deploy/install.sh --wheels /srv/wheels")
    assert process() and people() == ["Ada"]


def test_purging_leaves_nothing():
    sh(f"{CLONE}/deploy/install.sh --uninstall --purge")
    assert sh("find /etc /opt /usr/local /var -name '*facespan*' -o -name gallery.key") == ""
    sh("id facespan", 1)
