"""What `--record` and `--show` keep of a running mode."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING

from firmware_host.links.codec import Message
from firmware_host.recognition.packs import open_pack
from firmware_host.recording.recorder import Recorder, Setup, pack_identity
from firmware_host.recording.video import Mark, Video
from firmware_host.sources.frame import Frame

if TYPE_CHECKING:
    from firmware_host.service.service import Service

_log = logging.getLogger(__name__)


class Tape:
    """Does nothing for a file that was not asked for. Its files close with `stack`."""

    def __init__(self, service: Service, stack: ExitStack) -> None:
        self._recorder: Recorder | None = None
        self._video: Video | None = None
        record, show, settings = service.record, service.show, service.settings
        if (record or show) and service.has_taped:
            # Tracks live on through a reload, so a replay could not start from here.
            _log.warning("--record and --show have ended, since the settings changed")
            return
        service.has_taped = True
        if show:
            self._video = stack.enter_context(Video(show, settings.mountings()))
        if record:
            setup = Setup(
                settings.mode,
                pack_identity(open_pack(service.home, settings.pack)),
                settings.stranger_rate,
                settings.checks_liveness,
                settings.mountings(),
                {name: camera.label for name, camera in settings.cameras.items()},
                list(settings.rigs().values()),
                settings.robot.report_hz,
            )
            self._recorder = stack.enter_context(Recorder(record, setup, service.gallery))
            self._recorder.people()

    @property
    def is_recording(self) -> bool:
        return self._recorder is not None

    def before_frame(self) -> None:
        if self._recorder:
            self._recorder.people()

    def frame(
        self, camera: str, frame: Frame, marks: Sequence[Mark], age_ms: float | None = None
    ) -> None:
        if self._recorder:
            self._recorder.frame(camera, frame, age_ms)
        if self._video:
            self._video.add(camera, frame, marks)

    def tick(self, now_s: float) -> None:
        if self._recorder:
            self._recorder.people()
            self._recorder.tick(now_s)

    def command(self, command: Message, now_s: float) -> None:
        if self._recorder:
            self._recorder.people()
            self._recorder.command(command, now_s)
