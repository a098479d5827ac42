"""The modes and the optional parts, each imported only when it is used."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager
from pkgutil import resolve_name
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from firmware_host.service.mode import Mode
    from firmware_host.service.service import Service

    OpenMode = Callable[[Service], Mode]
    OpenPart = Callable[[Service], AbstractContextManager[object]]

MODES = {
    "watch": "firmware_host.service.watching:WatchMode",
    "door": "firmware_host.service.door:DoorMode",
}
# By the field of `Settings` that turns each on.
PARTS = {
    "metrics": "firmware_host.service.metrics:serve_metrics",
}


def mode_for(service: Service) -> Mode:
    make: OpenMode = resolve_name(MODES[service.settings.mode])
    return make(service)


def part_for(name: str, service: Service) -> AbstractContextManager[object]:
    make: OpenPart = resolve_name(PARTS[name])
    return make(service)
