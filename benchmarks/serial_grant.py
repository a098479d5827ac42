"""How soon a grant is on the wire and at the simulated Uno's strike, with vision at full load.

python -m benchmarks.serial_grant [--grants N]
"""

import argparse
import tempfile
import time
from pathlib import Path
from unittest import mock

from benchmarks.load import full_load, spread_ms
from edge.door.messages import Happening
from firmware_host.links.port import Port
from tests.links.tools import OUTCOMES, opened
from tests.tools.uno import Pin, Uno, build


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--grants", type=int, default=300)
    grants = parser.parse_args().grants
    asked_s, written_s, struck_s, offer = [], {}, [], Port.offer

    def timed_offer(port: Port, line: bytes) -> bool:
        # Before the write, since the write hands this core to the simulator.
        if line.startswith(b"$GRANT"):
            written_s.setdefault(line, time.monotonic() - asked_s[-1])
        return offer(port, line)

    with (
        tempfile.TemporaryDirectory() as folder,
        full_load(Path(folder)) as process_a_frame,
        Uno(build(Path(folder)), Path(folder)) as uno,
        mock.patch.object(Port, "offer", timed_offer),
    ):
        uno.pair()
        for number in range(grants):
            uno.reset()  # ends the last pulse
            with opened(uno.home, serial=uno.path) as door:
                start_s = time.monotonic() + number % 20 / 200  # anywhere in a heartbeat
                while time.monotonic() < start_s:
                    process_a_frame()
                asked_s.append(time.monotonic())
                door.send_grant(1.0)
                while not door.of(*OUTCOMES):
                    process_a_frame()
            if door.of(Happening.UNLOCKED):
                struck_s.append(uno.rises(Pin.STRIKE)[-1] - asked_s[-1])
    print(f"to the port's write: {spread_ms(list(written_s.values()))}")
    print(f"to the strike: {spread_ms(struck_s)}")


if __name__ == "__main__":
    main()
