"""Clauses of the field cases that span several parts. The rest lie with their part's tests."""

import subprocess
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest
from paho.mqtt.client import Client

import facespan
from benchmarks.data import frames_of, people_of
from edge import limits
from edge.gallery.gallery import Gallery
from edge.synthetic.scene import Figure
from firmware_host.robot.outbox import Outbox
from firmware_host.robot.wire import Wire
from tests.mqtt.test_link import deliver, linked
from tests.robot_mode.tools import Bench, drained
from tests.tools.media import write_video
from tests.tools.people import ADA, BEN, frame, names, play, take, visit
from tests.tools.small_site import run

# Runs a command, and says when it is ready and when it first needs each kernel.
TELLING = """
import sys
from facespan.cli.main import main
from firmware_host.service.notify import Notifier
from kernels.cache import KernelCache

load = KernelCache.load_overload
KernelCache.load_overload = lambda *given: print("kernel", given[0]._name) or load(*given)
Notifier.ready = lambda _: print("READY")
sys.exit(main(sys.argv[1:]))
"""


@pytest.fixture
def box(tmp_path):
    with facespan.Recognizer(tmp_path) as recognizer:
        yield recognizer


def test_fc02_a_reversed_view_scores_as_its_copy_does(box):
    box.enroll("Ada", take(ADA))
    view = cv2.cvtColor(frame(ADA)[::-1], cv2.COLOR_BGR2RGB)[::-1, :, ::-1]
    (plain,), (viewed,) = box.process(frame(ADA), 0), box.process(view, 10)
    assert (viewed.name, viewed.score) == ("Ada", plain.score)


@pytest.mark.parametrize("person_id", [256, 65536, limits.MAX_PERSON_ID])
def test_fc06_an_id_reaches_a_robot_and_the_log_whole(box, tmp_path, person_id):
    with Gallery(tmp_path) as gallery:
        gallery.fill(replace(gallery.roster(), last_person_id=person_id - 1), (), ())
    box.enroll("Ada", take(ADA))
    bench, outbox = Bench(box, report_hz=0), Outbox()
    Wire(["1"]).post(outbox, [*bench.ask("START"), *bench.show(visit(ADA, 2)), *bench.ask("LIST")])
    sent = {message.kind: message.fields for message in drained(outbox)}
    assert sent["NAMED"][1] == sent["PERSON"][0] == str(person_id)
    assert run(tmp_path, "log", "--json").records[-1]["person_id"] == person_id


def test_fc09_twenty_real_strangers_are_unknown_to_galleries_of_0_to_3(box, shared):
    people = people_of(shared / "data/essex")
    clips = [frames_of(person / "second")[:6] for person in people[3:23]]
    for size in range(4):
        for clip in clips:
            box.end_tracks()
            assert {name for seen in names(play(box, clip)) for name in seen} == {None}
        assert box.enroll(str(size), frames_of(people[size % 3] / "first")).enrolled


def test_fc13_a_backlit_face_has_its_reason_and_no_picture_gives_nan(box):
    box.enroll("Ada", take(ADA))
    reasons = []
    for start_s, brightness in enumerate([0.5, 0.08]):
        on_white = np.full_like(frame(), 255)
        on_white[40:180, 100:220] = frame(Figure(ADA, brightness=brightness))[40:180, 100:220]
        tracks = [t for seen in play(box, [on_white, frame() * 0] * 2, 10 * start_s) for t in seen]
        assert all(np.isfinite([track.score, *track.box]).all() for track in tracks)
        reasons.append({track.reason for track in tracks})
    assert reasons == [{"match"}, {"too_dark"}]


def test_fc16_a_retained_command_never_reaches_the_box(broker, monkeypatch):
    other, receivers, handle = broker.subscribe(), set(), Client._handle_publish
    monkeypatch.setattr(Client, "_handle_publish", lambda self: receivers.add(self) or handle(self))
    for topic in "facespan", "facespan/porch/unlock", "facespan/porch/granted", "homeassistant/x":
        other.client.publish(topic, "unlock", retain=True)
    other.catch_up()
    with linked(broker) as link:
        deliver(link, other, "Ada")
    assert receivers == {other.client}


@pytest.mark.parametrize("mode", ["--mode robot", "--mode door --gpio relay=17"])
def test_fc24_no_kernel_is_left_to_compile_once_the_service_is_ready(
    box, tmp_path, monkeypatch, mode
):
    box.enroll("Ada", take(ADA))
    clip = write_video(tmp_path / "clip.avi", visit(ADA) + visit(BEN))
    monkeypatch.setenv("GPIOZERO_PIN_FACTORY", "mock")
    words = "--home", tmp_path, "run", "--source", clip, *mode.split()
    done = subprocess.run([sys.executable, "-c", TELLING, *words], capture_output=True, text=True)
    before, _, after = done.stdout.partition("READY")
    assert (done.returncode, "kernel" in before, "kernel" in after) == (0, True, False), after


def test_fc25_too_little_variety_asks_for_more_views(box):
    for frames in [frame(ADA)], [frame(ADA)] * 15:
        result = box.enroll("Ada", frames)
        assert result.views == 1 and any("more views" in advice for advice in result.advice)
        box.remove("Ada")
    assert box.enroll("Ada", [np.full_like(frame(), 128)] * 15).reason == "no_face"
