"""Opening the links that a door was given, and using them as one."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from edge import limits
from edge.door.messages import Grant, Happening, LinkEvent, Signal
from edge.errors import LinkError, UsageError
from firmware_host.links.door_link import DoorLink, Report
from firmware_host.links.gpio import GpioLink
from firmware_host.links.keys import read_key
from firmware_host.links.serial_door import SerialDoorLink

GPIO_PARTS = "relay", "left", "right", "green", "red", "buzzer", "tamper"
OSDP_BAUDS = 9600, 19200, 38400, 57600, 115200, 230400
LAST_OSDP_ADDRESS = 126
TAMPER_MARK = "tampered"

_HEADER_PINS = range(2, 28)
_PULLED_UP_AT_BOOT = range(9)  # a relay on one of these would be on until the service starts
_CONSOLE_PINS = 14, 15  # high whenever the serial console is enabled


@dataclass(frozen=True)
class LinkSettings:
    serial: str | None = None
    baud: int = 115200
    osdp: str | None = None
    osdp_baud: int = 9600
    osdp_address: int = 0
    osdp_plain_text: bool = False
    gpio: Mapping[str, int] = field(default_factory=dict)  # BCM numbers, by GPIO_PARTS
    unlock_s: float = 3.0  # of the GPIO relay

    def __post_init__(self) -> None:
        relay = self.gpio.get("relay")
        if self.serial is None and self.osdp is None and relay is None:
            raise UsageError("a door needs a link: --serial, --osdp or --gpio relay=PIN")
        if self.osdp is not None and relay is not None:
            raise UsageError("a relay beside --osdp would overrule the panel; choose one")
        for part, pin in self.gpio.items():
            if part not in GPIO_PARTS:
                raise UsageError(
                    f"{part!r} is not a GPIO part: choose from {', '.join(GPIO_PARTS)}"
                )
            if pin not in _HEADER_PINS:
                raise UsageError(f"GPIO{pin} is not on the header: use a BCM number from 2 to 27")
        if len(set(self.gpio.values())) < len(self.gpio):
            raise UsageError("two GPIO parts are on one pin")
        if relay in (*_PULLED_UP_AT_BOOT, *_CONSOLE_PINS):
            raise UsageError(f"GPIO{relay} is high while a Pi boots; put the relay on 16 to 27")
        if not 0 < self.unlock_s <= limits.MAX_UNLOCK_S:
            raise UsageError(
                f"an unlock lasts up to {limits.MAX_UNLOCK_S:g} s, not {self.unlock_s}"
            )
        if self.osdp_baud not in OSDP_BAUDS:
            raise UsageError(f"OSDP has no speed of {self.osdp_baud} baud")
        if not 0 <= self.osdp_address <= LAST_OSDP_ADDRESS:
            raise UsageError(f"an OSDP address is from 0 to {LAST_OSDP_ADDRESS}")


class DoorLinks:
    """Signals go to every link. A grant goes to the first alone, so it has one outcome."""

    def __init__(self, report: Report) -> None:
        self.links: list[DoorLink] = []
        self._report = report

    @property
    def up(self) -> bool:
        return all(link.up for link in self.links)

    @property
    def tampered(self) -> bool:
        return any(link.tampered for link in self.links)

    def grant(self, grant: Grant) -> None:
        opener, *others = self.links
        for link in others:
            if not link.up:  # or cutting its cable would hide its tamper input
                opener.drop(grant, f"the {link.name} link is down")
                return
        if self.tampered:  # its report may still be on the way
            opener.trip()
        opener.grant(grant)

    def show(self, signal: Signal) -> None:
        for link in self.links:
            link.show(signal)

    def report(self, event: LinkEvent) -> None:
        if event.happening == Happening.TAMPER:
            for link in self.links:
                link.trip()
        self._report(event)


@contextmanager
def open_links(
    home: Path, settings: LinkSettings, report: Report, *, patient: bool = False
) -> Iterator[DoorLinks]:
    """Grants go to the OSDP panel if there is one, else to the relay, else to the controller."""
    door, panel_lamps = DoorLinks(report), None
    if settings.osdp is not None:
        try:
            from firmware_host.links.osdp_reader import OsdpLink
        except (ImportError, AttributeError) as error:  # another package is named osdp too
            raise LinkError("OSDP needs libosdp: pip install 'libosdp>=4,<5'") from error
        key = None if settings.osdp_plain_text else read_key(home, "osdp")
        panel = OsdpLink(settings.osdp, settings.osdp_baud, settings.osdp_address, key, door.report)
        door.links.append(panel)
        panel_lamps = panel.lamps
    if settings.serial is not None:
        key = read_key(home, "serial")
        door.links.append(SerialDoorLink(settings.serial, settings.baud, key, door.report))
    if settings.gpio:
        mark = home / TAMPER_MARK
        pins = GpioLink(settings.gpio, settings.unlock_s, mark, door.report, panel_lamps)
        door.links.insert(0 if "relay" in settings.gpio else len(door.links), pins)
    with ExitStack() as stack:
        for link in door.links:
            link.patient = patient
            stack.enter_context(link)
        yield door
