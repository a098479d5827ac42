"""A real mosquitto on loopback, and a subscriber to it."""

import datetime
import getpass
import ipaddress
import json
import os
import shutil
import signal
import socket
import subprocess
from contextlib import contextmanager
from typing import NamedTuple

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from paho.mqtt.client import CallbackAPIVersion, Client

from firmware_host.mqtt.settings import MqttSettings
from tests.tools.system import require, wait_for

HOST = "127.0.0.1"
USER, PASSWORD = "box", "s3cret p@ss:wörd"
MOSQUITTO = shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin")


def certify(folder, name, issuer=None):
    """Writes NAME.crt and NAME.key: an authority's, or with `issuer` one for HOST."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])
    issuer_name, issuer_key = issuer or (subject, key)
    day, address = datetime.timedelta(days=1), x509.IPAddress(ipaddress.ip_address(HOST))
    use = x509.SubjectAlternativeName([address]) if issuer else x509.BasicConstraints(True, None)
    certificate = (
        x509.CertificateBuilder(issuer_name, subject, key.public_key(), 1, now - day, now + day)
        .add_extension(use, critical=False)
        .sign(issuer_key, hashes.SHA256())
    )
    pem, pkcs8 = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    (folder / f"{name}.crt").write_bytes(certificate.public_bytes(pem))
    (folder / f"{name}.key").write_bytes(
        key.private_bytes(pem, pkcs8, serialization.NoEncryption())
    )
    return subject, key


class Message(NamedTuple):
    topic: str
    payload: str
    retained: bool


class Subscriber:
    """It does not reconnect."""

    def __init__(self, port):
        self.messages, subscribed = [], []
        self.client = Client(CallbackAPIVersion.VERSION2, reconnect_on_failure=False)
        self.client.username_pw_set(USER, PASSWORD)
        self.client.on_subscribe = lambda *_: subscribed.append(True)
        self.client.on_message = lambda _c, _u, message: self.messages.append(
            Message(message.topic, message.payload.decode(), message.retain)
        )
        self.client.connect(HOST, port)
        self.client.subscribe("#")
        self.client.loop_start()
        wait_for(lambda: subscribed)

    def payloads(self, leaf):
        return [each.payload for each in self.messages if each.topic.endswith(f"/{leaf}")]

    def events(self, leaf):
        return [json.loads(payload) for payload in self.payloads(leaf)]

    def catch_up(self):
        """Returns once all that the broker had before this call has arrived."""
        count = len(self.payloads("mark"))
        self.client.publish("test/mark", "mark")
        wait_for(lambda: len(self.payloads("mark")) > count)


class Broker:
    """With a plain port, one with TLS, and one that also wants the client's certificate."""

    def __init__(self, folder):
        self.folder, self._subscribers = folder, []
        with socket.socket() as plain, socket.socket() as tls, socket.socket() as mutual:
            for each in plain, tls, mutual:
                each.bind((HOST, 0))
            self.port, self.tls_port, self.mutual_port = (
                each.getsockname()[1] for each in (plain, tls, mutual)
            )
        authority = certify(folder, "ca")
        certify(folder, "broker", authority)
        certify(folder, "box", authority)
        for options, user in (["-c"], USER), ([], "reader"), ([], "writer"):
            add = ["mosquitto_passwd", *options, "-b", folder / "passwords", user, PASSWORD]
            subprocess.run(add, check=True)
        (folder / "acl").write_text(
            f"user {USER}\ntopic #\nuser reader\ntopic read #\nuser writer\n"
            "topic write facespan/porch/#\ntopic write homeassistant/+/facespan-porch/#\n"
        )
        files = f"cafile {folder}/ca.crt\ncertfile {folder}/broker.crt\nkeyfile {folder}/broker.key"
        (folder / "conf").write_text(
            f"user {getpass.getuser()}\npassword_file {folder}/passwords\nacl_file {folder}/acl\n"
            f"log_dest file {folder}/log\nlistener {self.port} {HOST}\n"
            f"listener {self.tls_port} {HOST}\n{files}\n"
            f"listener {self.mutual_port} {HOST}\n{files}\nrequire_certificate true\n"
        )

    def settings(self, **changes):
        given = {"port": self.tls_port, "ca_file": self.folder / "ca.crt", "id": "porch"}
        login = {"host": HOST, "username": USER, "password": PASSWORD}
        return MqttSettings(**given | login | changes)

    def start(self):
        (log := self.folder / "log").write_text("")
        self._process = subprocess.Popen([MOSQUITTO, "-c", self.folder / "conf"])
        wait_for(lambda: " running" in log.read_text())

    def stop(self):
        self._process.kill()
        self._process.wait()
        while self._subscribers:
            self._subscribers.pop().client.loop_stop()

    @contextmanager
    def stalled(self):
        self._process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self._process.pid, os.WSTOPPED)
        yield
        self._process.send_signal(signal.SIGCONT)

    def subscribe(self):
        self._subscribers.append(Subscriber(self.port))
        return self._subscribers[-1]


@pytest.fixture
def broker(tmp_path_factory):
    require(MOSQUITTO, "mosquitto")
    broker = Broker(tmp_path_factory.mktemp("broker"))
    broker.start()
    yield broker
    broker.stop()
