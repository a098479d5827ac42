"""One connection to a broker, used by one thread. Nothing that it was given outlives it."""

import socket
import ssl
import struct
import time
from contextlib import suppress
from typing import Any, Self

from paho.mqtt.client import Client, MQTTv5
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from edge import limits
from edge.errors import LinkError, cause_of
from firmware_host.mqtt.settings import MqttSettings

_KEEPALIVE_S = 15
_CONNACK = 0  # stands in for a message id, and those start at 1
_RESET_ON_CLOSE = struct.pack("ii", 1, 0)
_ADVICE = {
    "Bad user name or password": "check username and password",
    "Not authorized": "check username and password, and the broker's access list",
    "Unsupported protocol version": "it must speak MQTT 5",
}


class Connection:
    """Every method raises `LinkError` if the broker is gone, silent or unwilling.

    paho's own thread is not used, since after a reconnection it sends what was left waiting.
    """

    def __init__(
        self, settings: MqttSettings, client_id: str = "", will: tuple[str, str] | None = None
    ) -> None:
        self._settings, self._logged_in = settings, False
        self._answers: dict[int, ReasonCode | None] = {}
        self._client = client = Client(
            CallbackAPIVersion.VERSION2, client_id, protocol=MQTTv5, reconnect_on_failure=False
        )
        client.connect_timeout = limits.BROKER_TIMEOUT_S
        client.on_connect = lambda _c, _u, _flags, code, _p: self._answers.update({_CONNACK: code})
        client.on_publish = lambda _c, _u, number, code, _p: self._answers.update({number: code})
        client.on_unsubscribe = lambda _c, _u, number, *_: self._answers.update({number: None})
        if settings.username:
            client.username_pw_set(settings.username, settings.password)
        if settings.tls:
            client.tls_set_context(tls_context(settings))
        if will:
            client.will_set(*will, qos=1, retain=True)

    def __enter__(self) -> Self:
        try:
            self._client.connect(*self._settings.address, _KEEPALIVE_S, clean_start=True)
            # The defaults would hold small packets back, and go on sending after a close.
            self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, _RESET_ON_CLOSE)
        except ssl.SSLCertVerificationError as error:
            advice = "check host, ca_file and this box's clock"
            cause = f"its certificate is not trusted ({error.verify_message.rstrip('.')}); {advice}"
            raise self._failure(cause) from error
        except (ssl.SSLError, ConnectionResetError) as error:
            advice = "set tls = false if this port has no TLS, or see if it wants a certificate"
            cause = getattr(error, "reason", None) or cause_of(error)
            raise self._failure(f"TLS failed ({cause}); {advice}") from error
        except OSError as error:
            raise self._failure(f"{cause_of(error)}; check host, port and tls") from error
        try:
            self._await(_CONNACK, "the login", limits.BROKER_TIMEOUT_S)
        except LinkError:
            self.__exit__()
            raise
        self._logged_in = True
        return self

    def __exit__(self, *_: object) -> None:
        """With no goodbye, so the broker publishes the will."""
        with suppress(OSError):
            self._socket.close()

    def retain(self, topic: str, payload: str) -> None:
        """Have the broker keep a state."""
        message = self._client.publish(topic, payload, qos=1, retain=True)
        self._await(message.mid, topic, limits.BROKER_TIMEOUT_S)

    def announce(self, topic: str, payload: str, deadline_s: float) -> bool:
        """Whether an event left by that monotonic time. If not, it never will."""
        if time.monotonic() >= deadline_s:
            return False
        # A stalled broker's kernel would take the event, and hand it over when the broker wakes.
        self._echo(limits.BROKER_TIMEOUT_S)
        if time.monotonic() >= deadline_s:
            return False
        properties: Any = Properties(PacketTypes.PUBLISH)  # type: ignore[no-untyped-call]
        properties.MessageExpiryInterval = limits.EVENT_EXPIRY_S
        self._answers.pop(self._client.publish(topic, payload, properties=properties).mid, None)
        self._echo(limits.EVENT_EXPIRY_S)  # or TCP would repeat it when the network comes back
        return True

    def tend(self, wait_s: float = 0.0) -> None:
        """Read what has come, and keep the connection alive."""
        if self._client.loop(wait_s) or self._client.socket() is None:
            advice = "" if self._logged_in else "; check tls, and whether it wants a certificate"
            raise self._failure(f"it closed the connection{advice}")

    @property
    def _socket(self) -> socket.socket:
        if not isinstance(connected := self._client.socket(), socket.socket):
            raise ConnectionResetError("it closed the connection")
        return connected

    def _echo(self, wait_s: float) -> None:
        """Leaving a topic that was never joined has no effect, but must be answered."""
        _, number = self._client.unsubscribe(self._settings.topic_prefix)
        self._await(number or -1, "a message", wait_s)

    def _await(self, number: int, what: str, wait_s: float) -> None:
        deadline_s = time.monotonic() + wait_s
        while number not in self._answers:
            if (left_s := deadline_s - time.monotonic()) <= 0:
                raise self._failure(f"no answer in {wait_s:g} s")
            try:
                self.tend(left_s)
            except LinkError:
                if number not in self._answers:  # a refusal comes just before the end
                    raise
        if (code := self._answers.pop(number)) is not None and code.is_failure:
            raise self._failure(f"it refused {what}: {_ADVICE.get(str(code), str(code))}")

    def _failure(self, cause: str) -> LinkError:
        return LinkError(f"MQTT broker {self._settings.label}: {cause}")


def tls_context(settings: MqttSettings) -> ssl.SSLContext:
    path = settings.ca_file
    try:
        context = ssl.create_default_context(cafile=path)
        # Python 3.13 turned this on, and it refuses the authorities that most guides have one make.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        if path := settings.certificate:
            context.load_cert_chain(path, settings.key, password="")  # never asks at a terminal
    except OSError as error:
        cause = "it is not unencrypted PEM" if isinstance(error, ssl.SSLError) else cause_of(error)
        files = f"{path} or its key" if path and path == settings.certificate else path
        raise LinkError(f"MQTT: cannot use {files}: {cause}") from error
    return context
