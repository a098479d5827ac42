"""A control panel from the `osdp` package, which shares no code with libosdp.

It runs in a venv of its own: independent_panel.py WIRE_DESCRIPTOR ADDRESS [KEY].
It prints what it hears as JSON Lines, and sends each line of input, "CODE HEX", as a command.
"""

import json
import logging
import os
import select
import sys
import time

import osdp
from osdp._secure_channel import SecureChannel


def say(**record):
    print(json.dumps(record), flush=True)


class Wire(osdp.OsdpConnection):
    baud_rate, is_open = 115200, True

    def __init__(self, descriptor):
        self._descriptor, self._sent_s = descriptor, None

    def open(self):
        """The descriptor is inherited, and stays open."""

    close = open

    def write(self, buf):
        while select.select([self._descriptor], [], [], 0)[0]:
            os.read(self._descriptor, 4096)  # a reply that came too late
        self._sent_s = time.monotonic()
        os.write(self._descriptor, buf)

    def read(self, size=1):
        if not select.select([self._descriptor], [], [], 1.0)[0]:
            say(unanswered=True)
            return b""
        if self._sent_s:
            say(reply_s=time.monotonic() - self._sent_s)
            self._sent_s = None
        return os.read(self._descriptor, size)


class RawCommand(osdp.Command):
    """The package has no buzzer call, and its LED call has a wrong control code."""

    command_code = None

    def __init__(self, address, code, data):
        self.address, self.command_code, self._data = address, code, data

    def security_control_block(self):
        return bytes([2, 0x17 if self._data else 0x15])

    def data(self):
        return self._data

    def custom_command_update(self, command_buffer):
        """Nothing is added to a command."""


class Panel(osdp.ControlPanel):
    def on_raw_card_data_reply_received(self, address, card):
        say(card=[card.bit_count, bytes(card.data[: -(-card.bit_count // 8)]).hex()])

    def on_nak_reply_received(self, address, nak):
        say(nak=nak.error_code.value)

    def on_local_status_report_reply_received(self, address, status):
        say(tamper=bool(status.tamper))


def main(descriptor, address, key=None):
    logging.disable()
    # It would derive each reader's key from a master key. Installers type the reader's key in.
    SecureChannel.calculate_scbk = lambda _: bytes.fromhex(key)
    panel = Panel(bytes(16))
    bus = panel.start_connection(Wire(int(descriptor)))
    panel.add_device(bus, int(address), True, key is not None)
    for code, *data in map(str.split, sys.stdin):
        command = RawCommand(int(address), int(code, 16), bytes.fromhex("".join(data)))
        panel._buses[bus].send_command(command)
    os._exit(0)  # its polling thread has no prompt way to stop


if __name__ == "__main__":
    main(*sys.argv[1:])
