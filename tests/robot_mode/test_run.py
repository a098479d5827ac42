"""`facespan run` and `facespan replay` as a user runs them."""

import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager

import cv2
import pytest

import facespan
from edge.door.schedule import ALWAYS
from edge.gallery.gallery import Gallery
from edge.synthetic.scene import Figure
from facespan.cli.main import main
from firmware_host.links.keys import new_key
from firmware_host.robot.wire import LINES
from tests.robot_mode.pan_tilt import PINS
from tests.robot_mode.tools import of_kind
from tests.tools.command import command
from tests.tools.media import write_video
from tests.tools.people import ADA, BEN, CY, frame, take, visit
from tests.tools.system import wait_for
from tests.tools.uno import ROOT, Uno


@pytest.fixture(scope="module")
def long_visit(tmp_path_factory):
    """Ada for five minutes, as a folder of links."""
    folder = tmp_path_factory.mktemp("visit")
    for number, image in enumerate(visit(ADA)):
        cv2.imwrite(str(folder / f"{number}.png"), image)
    for number in range(6, 3000):
        (folder / f"{number}.png").symlink_to(f"{number % 6}.png")
    return folder


@pytest.fixture
def home(tmp_path):
    with facespan.Recognizer(tmp_path / "home") as recognizer:
        recognizer.enroll("Ben", take(BEN))
    return tmp_path / "home"


@contextmanager
def running(home, *words, stop=signal.SIGTERM):
    """Yields the file that has its standard output."""
    printed, messages = home.parent / "printed", home.parent / "messages"
    with printed.open("w") as stdout, messages.open("w") as stderr:
        run = command(home, "run", "--json", *words)
        process = subprocess.Popen(run, stdout=stdout, stderr=stderr)
    try:
        wait_for(lambda: "ready:" in messages.read_text() or process.poll() is not None, 300)
        yield printed
    finally:
        process.send_signal(stop)
        process.wait(60)
        assert "Traceback" not in messages.read_text(), messages.read_text()
    assert process.returncode == (-stop if stop == signal.SIGKILL else 0)


def cli(capsys, home, *words):
    status = main(["--home", str(home), *map(str, words)])
    return status, *capsys.readouterr()


def records(text):
    return [json.loads(line) for line in text.splitlines()]


def contents(home):
    return {path: path.read_bytes() for path in home.rglob("*") if path.is_file()}


def test_a_controller_runs_the_robot_and_a_replay_repeats_it_exactly(
    home, long_visit, controller, tmp_path, capsys
):
    def heard(kind, *first_fields):
        found = (m for m in controller.messages() if m.kind == kind)
        return [m.fields for m in found if m.fields[: len(first_fields)] == first_fields]

    def ask(kind, sequence, *fields):
        controller.say(kind, sequence, *fields)
        controller.say(kind, sequence, *fields)
        wait_for(lambda: len(heard("REPLY", str(sequence))) >= 1, 60)
        return heard("REPLY", str(sequence))[0][2]

    with Gallery(home) as gallery:
        gallery.set_rights({"Ben": {"schedule": ALWAYS}})
    with new_key(home, "serial"):
        pass
    tape = tmp_path / "run.rec"
    words = "--mode", "robot", "--source", long_visit, "--serial", controller.path
    with running(home, *words, "--record", tape) as printed:
        wait_for(lambda: heard("POS"), 60)
        assert ask("START", 0) == ask("ENROLL", 1, 1, "Roe, Zoë") == "ok"
        wait_for(lambda: heard("NAMED", "1", "2"), 60)
        with facespan.Recognizer(home) as elsewhere:
            elsewhere.enroll("Cy", take(CY))
            elsewhere.rename("Roe, Zoë", "Ada")
            elsewhere_at = len(heard("POS"))
        wait_for(lambda: len(heard("POS")) > elsewhere_at and len(heard("NAMED")) > 1, 60)
        assert ask("LIST", 2) == ask("FORGET", 3, "Ada") == "ok"
        assert ask("FORGET", 4, "Ben") == "door_rights"
        wait_for(lambda: len(heard("UNNAMED")) > 1, 60)
        controller.say("READY", 5, "0" * 16, "0" * 32)
        assert ask("PAUSE", 6) == "ok"
        wait_for(lambda: heard("LEFT"), 60)
        assert controller.messages()[-1].kind == "LEFT"
        assert ask("RESUME", 7) == "ok"
        wait_for(lambda: heard("ENTERED", "2"), 60)

    assert heard("PERSON")[:3] == [("1", "Ben"), ("2", "Ada"), ("3", "Cy")]
    assert len(heard("LEARNT")) == 1
    kinds = [message.kind for message in controller.messages()]
    assert set(kinds) <= {"POS", *(kind for kind, _ in LINES.values())}
    events = [LINES.get(item["event"], [None])[0] for item in records(printed.read_text())]
    of_tracks = {"ENTERED", "NAMED", "UNNAMED", "ADVICE", "LEARNING", "LEARNT", "LEFT"}
    assert [k for k in kinds if k in of_tracks] == [k for k in events if k in of_tracks]

    before = contents(home)
    assert cli(capsys, home, "replay", tape, "--json") == (0, printed.read_text(), "")
    assert contents(home) == before
    assert tape.stat().st_mode & 0o777 == 0o600
    assert not any(word in tape.read_bytes() for word in (b'"Cy"', b"Roe, Zo", b"\x89PNG\r\n"))


@pytest.mark.parametrize("mode", ["watch", "door"])
def test_no_other_mode_takes_a_robots_commands(home, long_visit, controller, mode):
    with new_key(home, "serial"):
        pass
    with running(home, "--mode", mode, "--source", long_visit, "--serial", controller.path) as out:
        wait_for(lambda: of_kind(records(out.read_text()), "face") and controller.messages(), 60)
        commands = [("PAUSE",), ("START",), ("ENROLL", 1, "Eve"), ("FORGET", "Ben"), ("LIST",)]
        for sequence, (kind, *fields) in enumerate([*commands, ("RATE", 1), ("STATE",)]):
            controller.say(kind, sequence, *fields)
        with facespan.Recognizer(home) as recognizer:  # It is still looking, and well after them.
            recognizer.enroll("Ada", take(ADA))
            wait_for(lambda: '"Ada"' in out.read_text(), 60)
    assert {m.kind for m in controller.messages()} <= {"HELLO", "SYNC", "FACE", "GONE"}
    with Gallery(home) as gallery:
        assert [person.name for person in gallery.people()] == ["Ben", "Ada"]


def test_fc21_a_killed_runs_recording_replays_as_far_as_it_got(
    home, long_visit, tmp_path, capsys, caplog
):
    words = "--mode", "robot", "--source", long_visit, "--record", tmp_path / "run.rec"
    with running(home, *words, stop=signal.SIGKILL) as printed:
        wait_for(lambda: printed.read_text().count("position") > 10, 60)
    status, out, _ = cli(capsys, home, "replay", tmp_path / "run.rec", "--json")
    *same, last = out.splitlines()
    assert (status, json.loads(last)["event"]) == (0, "left")
    assert len(same) > 5 and printed.read_text().splitlines()[: len(same)] == same
    assert "cut short" in caplog.text


def test_watch_mode_records_two_cameras_and_shows_them_side_by_side(home, tmp_path, capsys):
    left, right = (write_video(tmp_path / f"{n}.avi", visit(n, 4)) for n in (BEN, CY))
    tape, video = tmp_path / "run.rec", tmp_path / "a: 100%d.mkv"
    words = "--source", left, "--source", right, "--record", tape, "--show", video, "--mirrored"
    status, out, _ = cli(capsys, home, "run", "--json", *words)
    live = [{key: item[key] for key in item if key != "time"} for item in records(out)]
    assert status == 0 and {item["name"] for item in live} >= {"Ben", None}
    assert records(cli(capsys, home, "replay", tape, "--json")[1]) == live
    assert video.stat().st_mode & 0o777 == 0o600
    assert cv2.VideoCapture(str(shutil.copy(video, tmp_path / "v.mkv"))).read()[1].shape == (
        *(480, 1280, 3),
    )

    status, out, err = cli(capsys, tmp_path / "other", "replay", tape)
    assert (status, out, "another home" in err) == (1, "", True)


def test_fc07_a_recording_moves_with_a_backup_and_loses_whoever_is_erased(
    home, tmp_path, capsys, caplog
):
    def named(home):
        return {item["name"] for item in records(cli(capsys, home, "replay", tape, "--json")[1])}

    with facespan.Recognizer(home) as recognizer:
        recognizer.enroll("Cy", take(CY))
    clip, tape = write_video(tmp_path / "a.avi", visit(BEN, 3) + visit(CY, 3)), tmp_path / "run.rec"
    assert cli(capsys, home, "run", "--source", clip, "--record", tape)[0] == 0
    for place, word in (home, "backup"), (tmp_path / "desk", "restore"):
        words = command(place, word, tmp_path / "box.backup")
        subprocess.run(words, input=b"a long passphrase\n", capture_output=True, check=True)
    assert named(tmp_path / "desk") - {None} == {"Ben", "Cy"}
    cli(capsys, home, "people", "remove", "Ben")
    assert named(home) - {None} == {"Cy"}
    assert "no longer enrolled" in caplog.text


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        ("--record clip.avi", 1, "exists already"),
        ("--show link.avi", 1, "exists already"),
        ("--show new.avi --record new.avi", 1, "exists already"),
        ("--record new.rec --show new.gif", 2, "must end in"),
        ("--show new.avi --record absent/new.rec", 1, "No such file"),
        ("--mode door --serial port --record new.rec", 2, "not at a door"),
        ("--cpu-percent 50", 2, "need --mode robot"),
        ("--mode robot --report-rate 61", 2, "between 0 and 60"),
        ("--mode robot --rig", 2, "two or more"),
        ("--mode robot --serial port --record new.rec", 1, "cannot open serial port"),
    ],
)
def test_a_bad_option_is_refused_and_harms_no_file(
    tmp_path, monkeypatch, capsys, words, status, cause
):
    (folder := tmp_path / "work").mkdir()
    monkeypatch.chdir(folder)
    (folder / "link.avi").symlink_to(write_video(folder / "clip.avi", [frame()]))
    before = contents(folder)
    outcome = cli(capsys, tmp_path / "home", "run", "--source", "clip.avi", *words.split())
    assert outcome[0] == status and cause in outcome[2] and outcome[2].count("\n") == 1
    assert contents(folder) == before


def test_the_pan_tilt_sketch_and_the_command_understand_each_other(home, tmp_path, sketch):
    clip = write_video(tmp_path / "clip.avi", [frame(Figure(ADA, x=230, y=80))] * 300, 5)
    with (
        Uno(sketch, home) as uno,
        running(home, "--mode", "robot", "--source", clip, "--serial", uno.path) as printed,
    ):
        wait_for(lambda: '"RATE", "result": "ok"' in printed.read_text(), 60)
        wait_for(lambda: all(max(uno.pulses_s(pin), default=0) > 1600e-6 for pin in PINS), 60)


def test_the_greeter_greets_a_friend_and_learns_a_strangers_name(home, tmp_path):
    clip = write_video(tmp_path / "clip.avi", [*visit(BEN), frame(), *visit(ADA, 30)], 5, "FFV1")
    greeter = [sys.executable, ROOT / "examples/greeter.py", clip]
    environment = {**os.environ, "FACESPAN_HOME": str(home), "PYTHONPATH": str(ROOT)}
    done = subprocess.run(greeter, input="Zoë\n", env=environment, capture_output=True, text=True)
    assert done.stdout == "Hello, Ben!\nHello! What is your name? Hello, Zoë!\n", done.stderr
