"""Check the box, and say how to fix each fault.

Stand where visitors will while it runs, so that it can judge the light and the size of a face. It
borrows frames from a running service, and opens no serial port.
"""

from __future__ import annotations

import argparse
import logging
import stat
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from edge.errors import FacespanError, UsageError
from facespan.cli.common import options
from facespan.cli.common.output import DONE, REFUSED, WRONG_USAGE, Output
from firmware_host.doctor.finding import Finding, fault, ok, warning
from firmware_host.home import SERVICE_CONFIG, SERVICE_HOME, default_home

if TYPE_CHECKING:
    from firmware_host.service.schema import Table
    from firmware_host.service.settings import Settings

CHECKS = "settings", "service", "pack", "kernels", "gallery", "clock", "ports", "mqtt", "camera"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--config", type=Path, metavar="FILE", help="default: the installed service's settings"
    )
    parser.add_argument(
        "--source",
        action="append",
        dest="sources",
        metavar="SOURCE",
        help=f"check this, not the settings' cameras: {options.SOURCE_HELP}",
    )
    parser.add_argument("--serial", metavar="PORT", help="check this, not the settings' port")
    parser.add_argument(
        "--only",
        action="append",
        choices=CHECKS,
        metavar="CHECK",
        help=f"one of {', '.join(CHECKS)}; repeat it for more",
    )
    options.add_seconds(parser)


def run(args: argparse.Namespace, output: Output) -> int:
    logging.getLogger("firmware_host.sources").setLevel(logging.ERROR)  # a finding says the same
    status = DONE
    for finding in _Examination(args).findings():
        output.result(finding._asdict(), f"{finding.status:8}{finding.check:9}{finding.message}")
        if finding.fix:
            output.text(f"{'':17}fix: {finding.fix}")
        if finding.status == "fault":
            status = max(status, WRONG_USAGE if finding.check == "settings" else REFUSED)
    return status


class _Examination:
    """One check's fault never keeps the others from running."""

    def __init__(self, args: argparse.Namespace) -> None:
        self._args, self._wanted = args, args.only or CHECKS
        self._home: Path = args.home or default_home()
        installed = self._home == SERVICE_HOME and SERVICE_CONFIG.parent.exists()
        self._config: Path | None = args.config or (SERVICE_CONFIG if installed else None)
        self._settings: Settings | None = None
        self._health: dict[str, Any] = {}

    def findings(self) -> Iterator[Finding]:
        yield from self._read_settings()
        if set(self._wanted) == {"settings"}:  # as before each reload, so it stays quick
            return
        from firmware_host.doctor import ports, storage

        settings, home, wanted = self._settings, self._home, self._wanted
        service = list(self._ask_service())
        links = self._health.get("links", {})
        if "service" in wanted:
            yield from service
        if "gallery" in wanted:
            yield from storage.check_gallery(home, door=bool(settings and settings.door_camera))
        if "clock" in wanted:
            yield storage.check_clock(home)
        if "ports" in wanted and settings:
            yield from ports.check_ports(settings, home, links)
        if "mqtt" in wanted and settings and settings.mqtt:
            yield ports.check_broker(settings.mqtt, home, links.get("mqtt"))
        if {"pack", "kernels", "camera"} & {*wanted}:
            yield from self._check_recognition()

    def _read_settings(self) -> Iterator[Finding]:
        from firmware_host.service.config import read_settings

        try:
            self._settings = read_settings(self._config, self._with_options)
        except UsageError as error:
            if self._config is None:
                raise
            yield fault("settings", str(error), "correct it; a running service keeps the old ones")
            return
        if self._config and "settings" in self._wanted:
            settings = self._settings
            logins = [camera.address != camera.label for camera in settings.cameras.values()]
            secret = any(logins) or (settings.mqtt and settings.mqtt.password)
            if secret and all(
                path.stat().st_mode & stat.S_IROTH for path in (self._config, self._config.parent)
            ):
                problem = f"{self._config} holds a password that every user can read"
                yield warning("settings", problem, f"sudo chmod o-r {self._config}")
            else:
                yield ok("settings", f"{self._config}: {settings.mode} mode")

    def _with_options(self, tables: Table) -> Table:
        changed: dict[str, Any] = dict(tables)
        # Settings need a camera. With neither a file nor --source, this one is never opened.
        if sources := self._args.sources or (None if self._config else ["/dev/video0"]):
            changed["cameras"] = {str(n): {"source": text} for n, text in enumerate(sources, 1)}
            if isinstance(door := changed.get("door"), dict):
                changed["door"] = door | {"camera": "1"}
        if self._args.serial is not None:
            changed["serial"] = {"port": self._args.serial}
        return changed

    def _ask_service(self) -> Iterator[Finding]:
        from firmware_host.service import client

        read_journal = "see `journalctl -u facespan`"
        try:
            self._health = client.health(self._home) or {}
        except FacespanError as error:
            yield fault("service", str(error), f"{read_journal}, and restart it")
            return
        for problem in self._health.get("faults", ()):
            yield fault("service", problem, f"see the checks below, or {read_journal}")
        if self._health.get("ok"):
            yield ok("service", f"running in {self._health['mode']} mode")
        elif not self._health and self._config == SERVICE_CONFIG:
            fix = f"`sudo systemctl start facespan`; if that fails, {read_journal}"
            yield fault("service", "not running", fix)

    def _check_recognition(self) -> Iterator[Finding]:
        from facespan.recognizer import Recognizer
        from firmware_host.doctor import camera, storage
        from firmware_host.recognition.packs import open_pack
        from firmware_host.sources.settings import CameraSettings

        settings, home, wanted = self._settings, self._home, self._wanted
        chosen, recognizer = settings.pack if settings else None, None
        with ExitStack() as stack:
            finding = storage.check_pack(home, chosen)
            if "pack" in wanted or finding.status == "fault":
                yield finding
            if finding.status == "ok":
                # With nobody enrolled, so that a damaged gallery is no obstacle.
                empty = stack.enter_context(tempfile.TemporaryDirectory())
                recognizer = Recognizer(empty, pack=open_pack(home, chosen).folder, liveness=True)
                finding = storage.check_kernels(stack.enter_context(recognizer).warm_up)
                if "kernels" in wanted:
                    yield finding
            if "camera" not in wanted or settings is None:
                return
            held = {name: each["source"] for name, each in self._health.get("cameras", {}).items()}
            if not (self._config or self._args.sources):
                if not held:
                    yield warning("camera", "none was named", "give --source or --config")
                    return
                settings = replace(settings, cameras={n: CameraSettings(held[n]) for n in held})
            for name in settings.cameras:
                yield from camera.check_camera(
                    name, settings, home, held, recognizer, self._args.seconds
                )
