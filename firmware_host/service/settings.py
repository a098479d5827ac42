"""Everything that `facespan run` can be told. Each dataclass is a table of the TOML file."""

import re
from dataclasses import dataclass, field, replace
from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Literal

from edge import limits
from edge.camera import WHOLE_PICTURE, Camera
from edge.door.settings import DoorSettings, Proof
from edge.errors import UsageError
from firmware_host.admin.settings import AdminSettings
from firmware_host.links.opening import GPIO_PARTS, LinkSettings
from firmware_host.mqtt.settings import MqttSettings
from firmware_host.robot.settings import RobotSettings
from firmware_host.service.schema import Between, SettingError
from firmware_host.sources.cameras import is_same_camera
from firmware_host.sources.settings import CameraSettings


def _check_port(port: str | None) -> None:
    if port == "":
        raise UsageError("the port's name is empty; give one from /dev/serial/by-id/, or none")


@dataclass(frozen=True)
class SerialSettings:
    port: str | None = None
    baud: Annotated[int, Between(limits.MIN_BAUD, limits.MAX_BAUD)] = LinkSettings.baud

    def __post_init__(self) -> None:
        _check_port(self.port)


@dataclass(frozen=True)
class DoorChoices:
    proof: Proof = DoorSettings.proof
    least_width: float = DoorSettings.least_width
    camera: str | None = None

    def __post_init__(self) -> None:
        DoorSettings(least_width=self.least_width)


@dataclass(frozen=True)
class OsdpSettings:
    port: str | None = None
    baud: int = LinkSettings.osdp_baud
    address: int = LinkSettings.osdp_address
    plain_text: bool = False

    def __post_init__(self) -> None:
        _check_port(self.port)
        LinkSettings(osdp="any", osdp_baud=self.baud, osdp_address=self.address)


@dataclass(frozen=True)
class GpioSettings:
    """The BCM number of each part that is fitted."""

    relay: int | None = None
    left: int | None = None
    right: int | None = None
    green: int | None = None
    red: int | None = None
    buzzer: int | None = None
    tamper: int | None = None
    unlock_s: float = LinkSettings.unlock_s

    def __post_init__(self) -> None:
        LinkSettings(serial="any", gpio=self.pins(), unlock_s=self.unlock_s)

    def pins(self) -> dict[str, int]:
        return {part: pin for part in GPIO_PARTS if (pin := getattr(self, part)) is not None}


@dataclass(frozen=True)
class MetricsSettings:
    listen: str = "127.0.0.1"
    port: Annotated[int, Between(1, 65535)] = 9470

    def __post_init__(self) -> None:
        try:
            ip_address(self.listen)
        except ValueError:
            raise UsageError('listen is an address of this box, such as "127.0.0.1"') from None


@dataclass(frozen=True)
class Settings:
    mode: Literal["watch", "door", "robot"] = "watch"
    pack: Path | None = None
    stranger_rate: Annotated[float, Between(limits.MIN_STRANGER_RATE, limits.MAX_STRANGER_RATE)] = (
        1e-3
    )
    liveness: bool = False
    cameras: dict[str, CameraSettings] = field(default_factory=dict)
    serial: SerialSettings = SerialSettings()
    door: DoorChoices = DoorChoices()
    osdp: OsdpSettings = OsdpSettings()
    gpio: GpioSettings = GpioSettings()
    robot: RobotSettings = field(default_factory=RobotSettings)
    # A part is on if the file has its table.
    metrics: MetricsSettings | None = None
    mqtt: MqttSettings | None = None
    admin: AdminSettings | None = None

    def __post_init__(self) -> None:
        self._check_cameras()
        if self.mode == "door":
            if self.door.camera is None and len(self.cameras) > 1:
                raise UsageError(
                    "a door has one camera: give --source once, or name it as camera under [door]"
                )
            self.door_links()
            if (
                self.door.proof == Proof.PASSIVE
                and "://" in self.cameras[self.door_camera or ""].source
            ):
                # A challenge times the round trip, and a card shows that someone is there now.
                raise SettingError(
                    ("door", "proof"),
                    "a network camera's frames may be late with nothing to show it, so passive "
                    "proof could open for someone who has left; choose challenge or card",
                )

    @property
    def checks_liveness(self) -> bool:
        return self.liveness or self.mode == "door" or self.mqtt is not None

    @property
    def door_camera(self) -> str | None:
        """The camera that can grant. Any others only watch."""
        return (self.door.camera or next(iter(self.cameras))) if self.mode == "door" else None

    def mountings(self) -> dict[str, Camera]:
        """A door applies its zone itself: it must see who stands just outside it."""
        found = {name: camera.mounting() for name, camera in self.cameras.items()}
        if name := self.door_camera:
            found[name] = replace(found[name], zone=WHOLE_PICTURE)
        return found

    def rigs(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for name, camera in self.cameras.items():
            if camera.rig is not None:
                found.setdefault(camera.rig, []).append(name)
        return found

    def door_rules(self) -> DoorSettings:
        zone = self.cameras[self.door_camera].zone if self.door_camera else None
        return DoorSettings(self.door.proof, zone or DoorSettings.zone, self.door.least_width)

    def door_links(self) -> LinkSettings:
        if self.serial.port is None and self.osdp.port is None and self.gpio.relay is None:
            raise UsageError(
                "a door needs a link: a port under [serial] or [osdp], or a relay under [gpio] "
                "(as options: --serial, --osdp or --gpio relay=PIN)"
            )
        return LinkSettings(
            serial=self.serial.port,
            baud=self.serial.baud,
            osdp=self.osdp.port,
            osdp_baud=self.osdp.baud,
            osdp_address=self.osdp.address,
            osdp_plain_text=self.osdp.plain_text,
            gpio=self.gpio.pins(),
            unlock_s=self.gpio.unlock_s,
        )

    def _check_cameras(self) -> None:
        if not self.cameras:
            raise UsageError("no camera: give --source, or a table such as [cameras.front]")
        if len(self.cameras) > limits.MAX_SOURCES:
            raise UsageError(f"at most {limits.MAX_SOURCES} sources can be watched at once")
        most = limits.MAX_CAMERA_NAME_CHARACTERS
        held: dict[str, str] = {}
        for name, camera in self.cameras.items():
            if not re.fullmatch(f"[A-Za-z0-9_-]{{1,{most}}}", name):
                problem = f"a camera's name is up to {most} of A-Z, a-z, 0-9, _ and -, not {name!r}"
                raise SettingError(("cameras", name), problem)
            if camera.live and "://" not in camera.source:
                for other, source in held.items():
                    if is_same_camera(source, camera.source):
                        problem = f"camera {other} has {camera.label} already"
                        raise SettingError(("cameras", name, "source"), problem)
                held[name] = camera.source
        for rig, names in self.rigs().items():
            if len(names) < 2:
                problem = f"no other camera is in the rig {rig!r}; a rig needs two or more"
                raise SettingError(("cameras", names[0], "rig"), problem)
        if self.door.camera not in (None, *self.cameras):
            choices = ", ".join(self.cameras)
            problem = f"there is no camera {self.door.camera!r}; choose from {choices}"
            raise SettingError(("door", "camera"), problem)
