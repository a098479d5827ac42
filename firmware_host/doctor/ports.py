"""Serial ports, pins and the broker. No port is ever opened, since that resets an Arduino."""

import grp
import importlib.util
import os
import re
import stat
from collections.abc import Iterator, Mapping
from pathlib import Path

from edge.errors import FacespanError, cause_of
from firmware_host.doctor.finding import Finding, fault, ok, warning
from firmware_host.links.keys import read_key
from firmware_host.links.opening import TAMPER_MARK
from firmware_host.mqtt.settings import MqttSettings
from firmware_host.service.settings import Settings

_BY_ID = Path("/dev/serial/by-id")
_SILENT = {
    "serial": "check its cable, sketch and baud, and that no other program has it; pair a new one",
    "osdp": "check A and B, baud, address, and the key at the panel",
}


def check_ports(settings: Settings, home: Path, links: Mapping[str, bool]) -> Iterator[Finding]:
    """`links` is the running service's word on each, if there is one."""
    door = settings.mode == "door"
    ports = {"serial": settings.serial.port, "osdp": settings.osdp.port if door else None}
    for link, port in ports.items():
        if port is not None:
            yield _check_port(link, Path(port), links.get(link))
            if door and not (link == "osdp" and settings.osdp.plain_text):
                yield _check_key(home, link)
    if door and settings.gpio.pins():
        yield _check_pins(home, links.get("gpio"))
    elif not any(ports.values()):
        yield ok("ports", f"none is set (found: {_present()})")


def check_broker(settings: MqttSettings, home: Path, up: bool | None) -> Finding:
    from firmware_host.mqtt.connection import Connection
    from firmware_host.mqtt.topics import Topics

    try:
        base = Topics(settings, home).base
        if not up:
            with Connection(settings) as connection:  # with no id, so it displaces nobody
                connection.retain(f"{base}/doctor", "")  # an empty message leaves nothing behind
    except (FacespanError, OSError) as error:
        return fault("mqtt", cause_of(error), "start the broker, or correct [mqtt] and reload")
    return ok("mqtt", f"{settings.label} takes messages under {base}")


def _check_port(link: str, path: Path, up: bool | None) -> Finding:
    try:
        status = path.stat()
    except OSError as error:
        fix = f"plug it in, or set port under [{link}] to another (found: {_present()})"
        return fault("ports", f"{path}: {cause_of(error)}", fix)
    if not stat.S_ISCHR(status.st_mode):
        return fault("ports", f"{path} is not a serial port", f"choose from: {_present()}")
    if not os.access(path, os.R_OK | os.W_OK):
        group = grp.getgrgid(status.st_gid).gr_name if status.st_mode & stat.S_IWGRP else "root"
        fix = f"add this user to the group '{group}', and start again"
        if group == "root":
            fix = "give the device to the group 'dialout', and turn off any login console on it"
        return fault("ports", f"{path}: permission denied", fix)
    if up is False:
        return fault("ports", f"{path} is there, but the {link} link is down", _SILENT[link])
    if re.fullmatch(r"/dev/tty(USB|ACM)\d+", str(path)):
        stable = [str(each) for each in _BY_ID.glob("*") if each.resolve() == path]
        fix = f"set port to {stable[0] if stable else 'its name in /dev/serial/by-path/'}"
        return warning("ports", f"{path} can change its number when it is replugged", fix)
    state = "the service's link is up" if up else "not opened, since that resets a controller"
    return ok("ports", f"{path}: {state}")


def _check_key(home: Path, link: str) -> Finding:
    try:
        read_key(home, link)
    except FacespanError as error:
        fix = "stop the service, pair, and start it again"
        return fault("ports", str(error), fix)
    return ok("ports", f"the {link} link has a key")


def _check_pins(home: Path, up: bool | None) -> Finding:
    if (mark := home / TAMPER_MARK).exists():
        fix = f"check the box, delete {mark} and restart"
        return fault("ports", "the tamper input has tripped", fix)
    if up:
        return ok("ports", "the service holds the GPIO pins")
    if importlib.util.find_spec("gpiozero") is None:
        return fault("ports", "GPIO needs gpiozero", "pip install gpiozero")
    chips = [chip for chip in Path("/dev").glob("gpiochip*") if os.access(chip, os.W_OK)]
    if up is False or not chips:
        fix = "install python3-lgpio, add this user to the group 'gpio', and free the pins"
        return fault("ports", "the GPIO pins cannot be used", fix)
    return ok("ports", "the GPIO pins are within reach, and were not touched")


def _present() -> str:
    return ", ".join(map(str, sorted(_BY_ID.glob("*")))) or "no USB serial port"
