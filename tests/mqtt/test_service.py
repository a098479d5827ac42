"""From frames and a door's news to a real broker."""

import json
import subprocess
import time
from datetime import UTC, datetime

import cv2
import pytest

from edge.door.door import Decision
from edge.door.messages import Grant, Happening, LinkEvent
from edge.gallery.records import Person
from facespan import Recognizer
from firmware_host.mqtt.publisher import Publisher
from firmware_host.mqtt.settings import MqttSettings
from firmware_host.mqtt.topics import Topics
from firmware_host.service.mode import DoorDecision
from firmware_host.service.station import View
from firmware_host.watch.reporting import Reporter
from tests.installed.film import FPS, film
from tests.tools.broker import PASSWORD, USER
from tests.tools.command import command
from tests.tools.people import ADA, take
from tests.tools.system import wait_for

NAME = 'Zoë a/b+# "李明"'


class Sent(list):
    def send(self, topic, payload, at_s):
        self.append((topic, json.loads(payload)))


@pytest.fixture
def published(tmp_path):
    sent = Sent()
    return Publisher(sent, Topics(MqttSettings("broker", id="porch"), tmp_path)), sent


def watch(publisher, home, enrolled, paths, fps):
    reporter = Reporter(publisher.hear)
    with Recognizer(home, liveness=True) as recognizer:
        assert recognizer.enroll(NAME, enrolled).enrolled
        for number, path in enumerate(paths):
            tracks = recognizer.process(cv2.imread(str(path)), number / fps, camera="front")
            reporter.see(tracks, number / fps)
            publisher.see(View("front", number / fps, tracks, None, None, None))
            yield from tracks
    reporter.see_off(time.monotonic(), everyone=True)


def test_fc04_a_live_visitor_is_named_in_the_payload_alone(published, tmp_path):
    publisher, sent = published
    paths = sorted(film(tmp_path / "film", (320, 240), absent_s=0).iterdir())
    list(watch(publisher, tmp_path / "home", take(ADA), paths, FPS))
    topic, event = sent[-1]
    assert topic == "facespan/porch/seen"
    assert (event["event_type"], event["name"], event["live"]) == ("known", NAME, True)
    assert event["camera"] == "front"


def test_granted_waits_for_the_lock_and_is_told_once(published):
    publisher, sent = published
    ada = Person(7, "Ada", 1, 3)
    now_s = time.monotonic()

    def grant(allowed, *happenings):
        publisher.hear(DoorDecision(Decision(allowed, "challenge", now_s, ada), "front", None))
        for happening in happenings:
            publisher.hear(LinkEvent("serial", happening, now_s, grant=Grant(7, None, now_s + 1)))

    grant(False, Happening.UNLOCKED)
    grant(True, Happening.GRANT_DROPPED, Happening.UNLOCKED)
    assert sent == []
    grant(True, Happening.UNLOCKED, Happening.UNLOCKED)
    [(topic, event)] = sent
    assert topic == "facespan/porch/granted"
    assert datetime.fromisoformat(event.pop("time")) <= datetime.now(UTC)
    assert event == {
        "event_type": "unlocked",
        "name": "Ada",
        "camera": "front",
        "live": None,
        "reason": "challenge",
        "person_id": 7,
    }


def test_run_connects_with_tls_and_keeps_the_password_to_itself(broker, tmp_path):
    visit = sorted(film(tmp_path / "visit", (320, 240), present_s=1.5).iterdir())
    (tmp_path / "film").mkdir()
    for number, path in enumerate(20 * visit):  # since a loaded machine may drop an event as late
        (tmp_path / "film" / f"{number}.jpg").hardlink_to(path)
    (config := tmp_path / "facespan.toml").write_text(
        f'[cameras.front]\nsource = "film"\nfps = {FPS}\n'
        f'[mqtt]\nhost = "127.0.0.1"\nport = {broker.tls_port}\n'
        f'ca_file = "{broker.folder}/ca.crt"\nusername = "{USER}"\npassword = "{PASSWORD}"\n'
    )
    subscriber = broker.subscribe()
    run = command(tmp_path / "home", "run", "--config", config)
    with subprocess.Popen(run, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as service:
        try:
            event = wait_for(lambda: subscriber.events("seen"), 300)[0]
        finally:
            service.terminate()
        assert PASSWORD.encode() not in service.stdout.read()
    wait_for(lambda: subscriber.payloads("availability")[-1] == "offline")
    assert subscriber.events("health")[0] == {"ok": True, "faults": []}
    assert event["event_type"] in subscriber.events("seen/config")[0]["event_types"]
    assert (event["name"], event["camera"]) == (None, "front")
    assert subscriber.payloads("granted/config")[0] == ""
