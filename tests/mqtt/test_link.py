import json
import re
import time
from contextlib import contextmanager

import pytest

from edge import limits
from edge.errors import LinkError, UsageError
from firmware_host.mqtt.connection import Connection
from firmware_host.mqtt.link import MqttLink
from firmware_host.mqtt.settings import MqttSettings
from firmware_host.mqtt.topics import Topics
from tests.tools.broker import PASSWORD, certify
from tests.tools.system import wait_for

SEEN = "facespan/porch/seen"


@contextmanager
def linked(broker, **changes):
    settings = broker.settings(**changes)
    topics = Topics(settings, broker.folder)
    with MqttLink(settings, topics, lambda: topics.discovery(door=True), lambda up: None) as link:
        yield link


def deliver(link, subscriber, payload):
    """With a deadline that even a loaded machine keeps."""
    wait_for(lambda: link.up)
    link.send(SEEN, payload, time.monotonic() + 60)
    wait_for(lambda: payload in subscriber.payloads("seen"))


def test_fc16_a_newcomer_gets_the_states_and_no_event(broker):
    with linked(broker) as link:
        deliver(link, broker.subscribe(), "Ada")
        newcomer = broker.subscribe()
        newcomer.catch_up()
    assert {each.topic for each in newcomer.messages if each.retained} == {
        "facespan/porch/availability",
        "homeassistant/event/facespan-porch/seen/config",
        "homeassistant/event/facespan-porch/granted/config",
        "homeassistant/binary_sensor/facespan-porch/problem/config",
    }
    wait_for(lambda: newcomer.payloads("availability") == ["online", "offline"])
    assert newcomer.payloads("seen") == []


def test_a_connection_that_breaks_shows_as_offline(broker):
    subscriber = broker.subscribe()
    with Connection(broker.settings(), "box", ("box/availability", "offline")):
        pass
    wait_for(lambda: subscriber.payloads("availability") == ["offline"])


def test_fc16_after_a_restart_the_states_return_and_missed_events_do_not(broker):
    with linked(broker) as link:
        wait_for(lambda: link.up)
        broker.stop()
        link.send(SEEN, "before it noticed", time.monotonic())
        wait_for(lambda: not link.up)
        link.send(SEEN, "while down", time.monotonic() + 60)
        broker.start()
        subscriber = broker.subscribe()
        deliver(link, subscriber, "fresh")
        assert subscriber.payloads("availability") == ["online"]
        assert len(subscriber.payloads("config")) == 3
    assert subscriber.payloads("seen") == ["fresh"]


@pytest.mark.parametrize("dropped", [False, True], ids=["briefly", "until the link is down"])
def test_fc11_a_stalled_broker_wakes_to_no_old_event(broker, dropped):
    subscriber = broker.subscribe()
    with linked(broker) as link:
        deliver(link, subscriber, "before")
        with broker.stalled():
            for _ in range(2 * limits.MAX_QUEUED_MQTT_EVENTS):  # and none of these waits for it
                link.send(SEEN, "stale", time.monotonic())
            time.sleep(limits.MAX_RESULT_AGE_S + 0.1)
            wait_for(lambda: not (dropped and link.up))
        wait_for(lambda: link._events.empty())
        deliver(link, subscriber, "after")
    assert subscriber.payloads("seen") == ["before", "after"]


def test_a_clients_certificate_plain_text_and_the_least_permissions_work_too(broker):
    own = {"certificate": broker.folder / "box.crt", "key": broker.folder / "box.key"}
    subscriber = broker.subscribe()
    with linked(broker, port=broker.mutual_port, **own) as link:
        deliver(link, subscriber, "mutual")
    with linked(broker, port=broker.port, tls=False, ca_file=None) as link:
        deliver(link, subscriber, "plain")
    with linked(broker, username="writer") as link:
        deliver(link, subscriber, "written")


def test_each_refusal_names_its_cause_and_no_password(broker):
    certify(broker.folder, "other")
    for changes, cause in [
        ({"password": PASSWORD + "!"}, "check username and password"),
        ({"username": "reader"}, "refused state: .* access list"),
        ({"ca_file": None}, "certificate is not trusted"),
        ({"ca_file": broker.folder / "other.crt"}, "certificate is not trusted"),
        ({"host": "localhost"}, "Hostname mismatch"),
        ({"ca_file": broker.folder / "absent"}, "absent: No such file"),
        ({"ca_file": broker.folder / "acl"}, "acl: it is not unencrypted PEM"),
        ({"certificate": broker.folder / "box.crt"}, "box.crt or its key"),
        ({"port": broker.port}, "set tls = false"),
        ({"tls": False, "ca_file": None}, "check tls"),
        ({"port": broker.mutual_port}, "wants a certificate"),
    ]:
        with pytest.raises(LinkError, match=cause) as caught:  # noqa: SIM117
            with Connection(broker.settings(**changes)) as connection:
                connection.retain("state", "1")
        assert PASSWORD not in str(caught.value)


def test_a_wrong_password_is_logged_once_and_not_shown(broker, caplog):
    with linked(broker, password=PASSWORD + "!") as link:
        wait_for(lambda: (broker.folder / "log").read_text().count("not authorised") > 1)
        assert not link.up
    assert caplog.text.count("refused the login") == 1
    assert PASSWORD not in caplog.text + repr(broker.settings())


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"host": "mqtt://me:hunter2@broker"}, "only a name"),
        ({"host": "broker:1883"}, "only a name"),
        ({"host": ""}, "only a name"),
        ({"port": 0}, "from 1 to"),
        ({"password": "hunter2"}, "needs a username"),
        ({"tls": False, "ca_file": "ca.crt"}, "without TLS"),
        ({"id": "a/b+#"}, "id takes"),
        ({"id": "porch\n"}, "id takes"),
        ({"topic_prefix": "home/#"}, "topic_prefix takes"),
    ],
)
def test_fc04_bad_settings_are_refused(changes, cause):
    with pytest.raises(UsageError, match=cause) as caught:
        MqttSettings(**{"host": "broker", **changes})
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    "host", ["broker", "home_assistant.local", "10.0.0.2", "::1", "fe80::1%en0"]
)
def test_tls_is_the_default(host):
    assert MqttSettings(host).address == (host, 8883)


def test_each_home_keeps_an_id_of_its_own(tmp_path_factory):
    first, second = (tmp_path_factory.mktemp("home") for _ in range(2))
    bases = [Topics(MqttSettings("broker"), home).base for home in (first, first, second)]
    assert bases[0] == bases[1] != bases[2]


def test_discovery_is_as_home_assistant_documents_it(tmp_path):
    topics = Topics(MqttSettings("broker", name="Zoë's door"), tmp_path)
    configs = {topic: json.loads(text) for topic, text in topics.discovery(door=True).items()}
    for topic, config in configs.items():
        assert re.fullmatch(r"homeassistant/\w+/[\w-]+/[\w-]+/config", topic, re.ASCII)
        assert config["availability_topic"] == topics.availability
        assert config["device"] == {"identifiers": [topics.device], "name": "Zoë's door"}
        assert ("event_types" in config) == ("/event/" in topic)
    for key in "unique_id", "state_topic":
        assert len({config[key] for config in configs.values()}) == 3
    assert [t for t, text in topics.discovery(door=False).items() if not text] == [
        f"homeassistant/event/{topics.device}/granted/config"
    ]
