"""Runs that share a home, and settings or messages that would be unsafe."""

import signal
import subprocess
from functools import partial

import pytest

from edge.errors import SourceError, UsageError
from firmware_host.service import client, locks
from firmware_host.service.config import read_settings
from firmware_host.sources.credentials import hide_credentials
from firmware_host.sources.source import open_source
from firmware_host.visits import database as visits
from tests.service.tools import FRONT, running
from tests.tools.command import command, facespan
from tests.tools.media import write_video
from tests.tools.people import ADA, visit
from tests.tools.system import wait_for


def test_a_run_beside_the_service_takes_neither_its_socket_nor_its_visits(home, stage, tmp_path):
    clip = write_video(tmp_path / "clip.avi", visit(ADA))
    with running(home, FRONT):
        wait_for(lambda: client.health(home)["cameras"]["front"]["up"])
        visits.create(home)
        with visits.transaction(home, write=True) as db:
            db.execute("INSERT INTO visits VALUES ('one', x'00', x'00')")
        outcome = facespan(home, "run", "--source", clip)
        assert (outcome.status, "Ada" in outcome.out) == (0, True)
        assert list(client.health(home)["cameras"]) == ["front"]
    assert facespan(home, "run", "--source", clip).status == 0
    with visits.transaction(home) as db:
        assert db.execute("SELECT id FROM visits").fetchall() == [("one",)]


def test_the_service_starts_beside_a_run_and_answers_once_that_ends(home, stage):
    words = command(home, "run", "--source", "picamera2")
    with subprocess.Popen(words) as first:
        try:
            wait_for(lambda: "1" in (client.health(home) or {}).get("cameras", ()), 300)
            with running(home, FRONT):
                first.terminate()
                assert first.wait() == 0
                wait_for(lambda: "front" in (client.health(home) or {}).get("cameras", ()))
        finally:
            first.kill()


def test_fc07_a_removal_waits_while_any_of_two_doors_runs(home, monkeypatch):
    waits = []
    monkeypatch.setattr(locks.time, "sleep", waits.append)
    with locks.keeping_door(home):
        with locks.keeping_door(home):
            locks.outwait_grants(home)
        locks.outwait_grants(home)
    locks.outwait_grants(home)
    assert len(waits) == 2


def test_fc11_a_door_on_a_stream_needs_a_proof_that_a_delay_cannot_pass(tmp_path):
    def read(camera, proof):
        (config := tmp_path / "door.toml").write_text(
            f'mode = "door"\n{FRONT}[cameras.yard]\nsource = "rtsp://127.0.0.1/yard"\n'
            f'[gpio]\nrelay = 17\n[door]\ncamera = "{camera}"\nproof = "{proof}"\n'
        )
        return read_settings(config)

    assert read("front", "passive") and read("yard", "challenge") and read("yard", "card")
    with pytest.raises(UsageError, match=r"toml:10: .*choose challenge or card"):
        read("yard", "passive")


@pytest.mark.parametrize(
    "address",
    [
        "rtsps://127.0.0.1:7441/aB3hunter2xYz9Qr?enableSrtp",
        "rtsp://127.0.0.1:7447/aBchunterTwoxYzQ",
        "rtsp://127.0.0.1/5f2c81d0-hunter-47aa-9c1e/live: the stream will not open",
    ],
)
def test_a_token_in_a_streams_path_is_hidden(address):
    assert "hunter" not in hide_credentials(address)


@pytest.mark.parametrize(
    "path", ["h264Preview_01_main", "Streaming/Channels/101", "front-door-camera"]
)
def test_a_plain_path_is_shown(path):
    assert hide_credentials(f"rtsp://127.0.0.1/{path}").endswith(path)


@pytest.mark.parametrize("start", ["", "rtsp:/", " rtsp://", "rtsp//", "rtsp;//"])
@pytest.mark.parametrize("rest", ["me:hunter2@cam/one", "cam/user=me&password=hunter2"])
def test_a_mistyped_address_is_refused_without_its_password(start, rest):
    with pytest.raises(SourceError, match="rtsp://") as refusal:
        open_source(start + rest, 10)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize("ending", [signal.SIGHUP, signal.SIGQUIT])
def test_fc15_no_key_or_closed_terminal_leaves_a_door_without_letting_go(
    home, stage, monkeypatch, ending
):
    monkeypatch.setenv("GPIOZERO_PIN_FACTORY", "mock")
    words = command(home, "run", "--mode", "door", "--source", "picamera2", "--gpio", "relay=17")
    usual = partial(signal.signal, signal.SIGHUP, signal.SIG_DFL)  # even if we run under nohup
    with subprocess.Popen(words, process_group=0, preexec_fn=usual) as door:
        try:
            wait_for(lambda: (client.health(home) or {}).get("links"), 300)
            door.send_signal(signal.SIGTSTP)
            door.send_signal(ending)
            assert door.wait(60) == 0
        finally:
            door.kill()
    assert "stopped" in facespan(home, "log").out
