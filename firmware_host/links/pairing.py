"""Giving a serial controller its key."""

import itertools
import secrets
import select
import time
from collections.abc import Callable
from contextlib import closing

from edge.errors import LinkError, cause_of
from firmware_host.links.codec import SEQUENCES, Decoder, Message, encode
from firmware_host.links.port import PORT_ERRORS, Port
from firmware_host.links.session import CHALLENGE_BYTES, Answer, Session

_ANSWER_WAIT_S = 1.0
_BUTTON_POLL_S = 0.1
_CONFIRMING_TRIES = 5


def install_key(
    path: str, baud: int, key: bytes, timeout_s: float, ask_for_button: Callable[[], None]
) -> bool:
    """Returns once the controller has proved that it holds `key`: whether it reports tampering."""
    try:
        with closing(Port(path, baud)) as port:
            controller = Asker(port)
            _await_button(controller, path, time.monotonic() + timeout_s, ask_for_button)
            for _ in range(_CONFIRMING_TRIES):
                controller.ask("KEY", key.hex().upper())
                if answer := controller.state_under(key):
                    return answer.tampered
    except PORT_ERRORS as error:
        raise LinkError(f"lost serial port {path}: {cause_of(error)}; pair again") from error
    raise LinkError(f"the controller on {path} did not confirm the new key; pair again")


class Asker:
    """Asks a controller one thing at a time, and waits for the answer."""

    def __init__(self, port: Port) -> None:
        self._port, self._decoder, self._counts = port, Decoder(), itertools.count()

    def ask(self, kind: str, *fields: str) -> Message | None:
        return self.exchange(Message(kind, next(self._counts) % SEQUENCES, fields))

    def state_under(self, key: bytes) -> Answer | None:
        challenge = secrets.token_hex(CHALLENGE_BYTES).upper()
        ready = self.ask("HELLO", challenge)
        if not ready or ready.kind != "READY" or not ready.fields:
            return None
        session, count = Session(key, challenge, ready.fields[0]), next(self._counts)
        ack = self.exchange(session.seal("SHOW", count, 0, "idle"))
        if ack and ack.kind == "ACK" and session.verifies(ack, count):
            return Answer.parse(ack.fields)
        return None

    def exchange(self, request: Message) -> Message | None:
        deadline_s = time.monotonic() + _ANSWER_WAIT_S
        self._port.write(encode(request), deadline_s)
        while (left_s := deadline_s - time.monotonic()) > 0:
            select.select([self._port], [], [], left_s)
            for message in self._decoder.feed(self._port.read()):
                if message.sequence == request.sequence:
                    return message
        return None


def _await_button(
    controller: Asker, path: str, deadline_s: float, ask_for_button: Callable[[], None]
) -> None:
    """The key stays off the wire until a controller is about to take it."""
    asked = False
    while time.monotonic() < deadline_s:
        if (answer := controller.ask("PAIR")) and answer.kind == "PAIRING":
            if answer.fields[:1] == ("ready",):
                return
            if not asked:
                asked = True
                ask_for_button()
        time.sleep(_BUTTON_POLL_S)
    if asked:
        raise LinkError("the controller's pairing button was not pressed; nothing has changed")
    raise LinkError(f"no door controller answers on {path}; check its sketch and --baud")
