"""The box as an OSDP reader, through libosdp. It hands cards to a panel, which decides."""

import math
import time

import osdp
from osdp import commands, events

from edge.door.messages import Grant, Happening
from edge.errors import LinkError
from firmware_host.links.blinking import DARK, Blink, Lit, beeps
from firmware_host.links.door_link import DoorLink, Report
from firmware_host.links.port import Port

_REFRESH_S = 0.02
_SILENCE_S = 8.0  # after which OSDP counts a device as off line
_COLOURS = {
    osdp.LEDColor.Red: Lit({"red"}),
    osdp.LEDColor.Green: Lit({"green"}),
    osdp.LEDColor.Amber: Lit({"red", "green"}),
}
_CAPABILITIES = osdp.PDCapabilities(
    [
        (osdp.Capability.CardDataFormat, 1, 0),  # an array of bits
        (osdp.Capability.LEDControl, 4, 1),  # one timed LED, of three colours
        (osdp.Capability.AudibleControl, 2, 1),  # one timed buzzer
    ]
)


class _Mailbox(osdp.Channel):
    """libosdp's channel. The link moves the bytes, so that a port's errors reach its supervisor."""

    def __init__(self) -> None:
        self.incoming = b""
        self.outgoing: list[bytes] = []

    def read(self, max_bytes: int) -> bytes:
        data, self.incoming = self.incoming[:max_bytes], self.incoming[max_bytes:]
        return data

    def write(self, buf: bytes) -> int:
        self.outgoing.append(bytes(buf))
        return len(buf)

    def flush(self) -> None:
        self.incoming = b""


class OsdpLink(DoorLink):
    """With a `key`, it talks over the secure channel or not at all. With None, in plain text."""

    name = "osdp"

    def __init__(
        self, path: str, baud: int, address: int, key: bytes | None, report: Report
    ) -> None:
        super().__init__(report)
        self._path, self._baud, self._address, self._key = path, baud, address, key
        self._reader: osdp.PeripheralDevice | None = None
        self._darken()

    def lamps(self, now_s: float) -> Lit:
        """What the panel has asked to be lit and sounded."""
        colours = self._temporary.at(now_s)
        if colours is None:
            colours = self._permanent.at(now_s)
        return (colours or DARK) | (self._buzzer.at(now_s) or DARK)

    def _darken(self) -> None:
        self._permanent = self._temporary = self._buzzer = Blink(total_steps=0)

    def _connect(self) -> None:
        self._port, self._mailbox = Port(self._path, self._baud), _Mailbox()
        flags = [osdp.LibFlag.EnforceSecure] if self._key else []  # a key alone enforces nothing
        info = osdp.PDInfo(
            self._address, self._mailbox, self._key, flags=flags, baud_rate=self._baud
        )
        # Its own thread is never started. That one dies with the port while the flags stay true,
        # and could send a card between a deadline and the flush.
        self._reader = osdp.PeripheralDevice(
            info, _CAPABILITIES, osdp.LogLevel.Emergency, self._obey, self._completed
        )
        self._queued = self._card_in_reply = self._tamper_told = False
        self._card_reply, self._card_deadline_s = b"", 0.0
        self._polled_s = self._usable_s = time.monotonic()

    def _disconnect(self) -> None:
        super()._disconnect()
        self._darken()
        if reader := self._reader:
            self._reader = None
            reader.flush_events()
            # The context holds the wrapper's methods, in a cycle that the collector cannot see.
            reader.ctx.set_command_callback(lambda _: (0, None))
            reader.ctx.set_event_completion_callback(lambda *_: None)

    def _objection(self, grant: Grant, now_s: float) -> str:
        no_card = "" if grant.card else "no card number for the panel"
        return super()._objection(grant, now_s) or no_card

    def _serve(self) -> float:
        assert self._port and self._reader
        reader = self._reader
        self._mailbox.incoming += self._port.read(256)
        self._queue_card(reader)
        reader.ctx.refresh()
        while reader.get_command(-1):  # libosdp keeps each one, handled or not
            pass
        self._send_replies(self._port)
        self._judge_panel(reader)
        if self.up and self.tampered and not self._tamper_told:
            status = events.Status(type=osdp.StatusReportType.Local, report=self._local_status())
            self._tamper_told = reader.submit_event(status)
        return 0.0 if self._mailbox.incoming else _REFRESH_S

    def _queue_card(self, reader: osdp.PeripheralDevice) -> None:
        """libosdp would keep a card until some panel asks, however late."""
        if self._pending and (self._closing or time.monotonic() >= self._deadline_s):
            self._settle(Happening.GRANT_DROPPED, "the panel did not ask for the card in time")
        if self._queued and not self._pending:
            self._queued = self._tamper_told = False
            reader.flush_events()
        if self._pending and (card := self._pending.card) and not self._queued:
            data = (card.wiegand() << -card.bits % 8).to_bytes(math.ceil(card.bits / 8), "big")
            event = events.CardRead(format=osdp.CardFormat.Wiegand, data=data, bits=card.bits)
            self._queued = reader.submit_event(event)

    def _send_replies(self, port: Port) -> None:
        while self._mailbox.outgoing:
            reply = self._mailbox.outgoing.pop(0)
            self._polled_s = time.monotonic()
            if self._card_in_reply:
                self._card_reply, self._card_deadline_s = reply, self._deadline_s
            # A panel that missed a reply repeats its poll, and libosdp then repeats the card.
            stale = self.tampered or self._polled_s >= self._card_deadline_s
            if stale and reply == self._card_reply:
                raise LinkError("the panel asked for a card that had expired")
            if not port.offer(reply):
                raise LinkError("the port takes no more bytes")
            if self._card_in_reply:
                self._card_in_reply = self._queued = False
                self._settle(Happening.CARD_SENT)

    def _judge_panel(self, reader: osdp.PeripheralDevice) -> None:
        now_s = time.monotonic()
        polled = now_s - self._polled_s < _SILENCE_S
        if polled and (reader.is_sc_active() if self._key else reader.is_online()):
            self._usable_s = now_s
            self._came_up()
        elif self.up or now_s - self._usable_s >= _SILENCE_S:
            insecure = (
                "the panel has no secure channel; give it the key from `facespan pair --osdp`"
            )
            self._went_down(insecure if polled and self._key else "the panel does not poll")
            self._darken()
            self._queue_card(reader)

    def _completed(self, event: events.Event, status: osdp.CompletionStatus) -> None:
        if isinstance(event, events.CardRead) and self._queued:
            if status == osdp.CompletionStatus.Ok:
                self._card_in_reply = True
            else:
                self._queued = False
                self._settle(Happening.GRANT_DROPPED, "libosdp could not send the card")

    def _obey(self, command: commands.Command) -> commands.Command | None:
        now_s = time.monotonic()
        match command:
            case commands.LED(temporary=temporary, permanent=permanent):
                if permanent:
                    self._permanent = _blink(permanent, math.inf, now_s)
                if temporary:
                    cancel = temporary.control_code == osdp.TemporaryLEDControlCode.Cancel
                    steps = 0 if cancel else temporary.timer_count
                    self._temporary = _blink(temporary, steps, now_s)
            case commands.Buzzer(control_code=osdp.BuzzerControlCode.DefaultTone):
                tone = beeps(command.rep_count or math.inf, command.on_count, command.off_count)
                self._buzzer = tone._replace(began_s=now_s)
            case commands.Buzzer():
                self._buzzer = Blink()
            case commands.Status(type=osdp.StatusReportType.Local):
                return commands.Status(type=command.type, report=self._local_status())
            case _:  # a new key or address among them, which a restart would forget
                raise osdp.NakError(osdp.NakCode.Record)
        return None

    def _local_status(self) -> bytes:
        return bytes([self.tampered, False])  # tamper, power failure


def _blink(
    led: commands.TemporaryLEDParams | commands.PermanentLEDParams, steps: float, now_s: float
) -> Blink:
    on, off = (_COLOURS.get(colour, DARK) for colour in (led.on_color, led.off_color))
    return Blink(on, led.on_count, led.off_count, steps, off, now_s)
