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
    "watch": "firmware_host.watch.mode:WatchMode",
    "door": "firmware_host.door.mode:DoorMode",
    "robot": "firmware_host.robot.mode:RobotMode",
}
TAPED_WATCH = "firmware_host.recording.watching:TapedWatchMode"
# By the field of `Settings` that turns each on.
PARTS = {
    "admin": "firmware_host.admin.part:open_admin",
    "metrics": "firmware_host.service.metrics:serve_metrics",
    "mqtt": "firmware_host.mqtt.publisher:open_mqtt",
}


def mode_for(service: Service) -> Mode:
    mode = service.settings.mode
    is_taped_watch = mode == "watch" and (service.record or service.show)
    make: OpenMode = resolve_name(TAPED_WATCH if is_taped_watch else MODES[mode])
    return make(service)


def part_for(name: str, service: Service) -> AbstractContextManager[object]:
    make: OpenPart = resolve_name(PARTS[name])
    return make(service)
