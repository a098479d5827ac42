"""Switches the relay off after the service has ended, as the unit's ExecStopPost.

A Pi's pin keeps its level when its program is killed, which would leave the door open. The pin is
noted while the service runs, since by its end the settings may say something else, or nothing.
"""

import os
import sys
from pathlib import Path

from edge.errors import cause_of


def _note() -> Path | None:
    """systemd empties this folder once the service has stopped."""
    folder = os.environ.get("RUNTIME_DIRECTORY")
    return Path(folder, "relay.pin") if folder else None


def note_relay(pin: int) -> None:
    if note := _note():
        note.write_text(str(pin))


def switch_off() -> int:
    if (note := _note()) is None or not note.exists():
        return 0
    pin = note.read_text()
    try:
        import gpiozero

        gpiozero.OutputDevice(int(pin), initial_value=False).close()
    except Exception as error:  # each backend has errors of its own
        print(f"cannot switch off the relay on GPIO{pin}: {cause_of(error)}", file=sys.stderr)
        return 1
    print(f"the relay on GPIO{pin} is off", file=sys.stderr)
    return 0


if __name__ == "__main__":
    sys.exit(switch_off())
