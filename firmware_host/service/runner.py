"""The service's life: start, turn the loop, reload and stop."""

import logging
import time
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import (
    AbstractContextManager,
    ExitStack,
    closing,
    contextmanager,
    nullcontext,
    suppress,
)
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Self

from edge.errors import FacespanError, cause_of
from firmware_host.audit.gallery import AuditedGallery
from firmware_host.memory import release_freed_memory
from firmware_host.service.control import answering
from firmware_host.service.locks import only_service
from firmware_host.service.loop import Loop
from firmware_host.service.mode import Recognizer
from firmware_host.service.notify import Notifier
from firmware_host.service.parts import PARTS, mode_for, part_for
from firmware_host.service.service import Service
from firmware_host.service.settings import Settings
from firmware_host.service.station import Station
from firmware_host.sources.feed import POLL_S
from firmware_host.visits import database as visits
from firmware_host.watch.reporting import Reporter

_log = logging.getLogger(__name__)

_STATUS_EVERY_S = 1.0
_TIDY_EVERY_S = 10.0
STUCK_S = 5.0  # a look that takes longer stops the watchdog's feeding


class Runner:
    """Entering opens everything or raises. `stop` and `reload` are safe in a signal handler.

    `open_recognizer` returns one that is warm. `reread` gives the settings for a reload.
    A home has one run that is `configured` from a file, and any number of others.
    """

    def __init__(
        self,
        home: Path,
        settings: Settings,
        open_recognizer: Callable[[Settings], Recognizer],
        reread: Callable[[], Settings],
        *,
        configured: bool = True,
    ) -> None:
        self._configured, self._answers = configured, False
        self._home, self._first_settings = home, settings
        self._open_recognizer, self._reread = open_recognizer, reread
        self._notifier = Notifier()
        self._open: dict[Hashable, tuple[object, ExitStack]] = {}  # with what each depends on
        self._stopping = self._reloading = False
        self._status_s = self._tidied_s = 0.0
        self._sections: dict[str, object] = {}  # each part's, when it was last tried
        self.reloads = 0

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            gallery = stack.enter_context(AuditedGallery(self._home, verify=False))
            if self._configured:
                stack.enter_context(only_service(self._home))
            self.service = service = Service(self._home, self._first_settings, gallery)
            self._notifier.status("loading the kernels and the gallery")
            service.recognizer = self._open_recognizer(service.settings)
            stack.callback(lambda: service.recognizer.close())
            self._reporter = Reporter(service.news.publish)
            self._loop = stack.enter_context(Loop())
            self._try_to_answer(stack)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def stop(self) -> None:
        self._stopping = True

    def reload(self) -> None:
        self._reloading = True

    def run(self, watching: Callable[[], None] = lambda: None) -> None:
        """Until `stop`, or the end of every file. `watching` follows each camera's first answer."""
        try:
            self._open_core(self.service.settings)
            self._report_status()
            self._notifier.ready()
            self._open_parts()
            announced = False
            while not self._stopping and not self._is_finished():
                if self._reloading:
                    self._reload()
                self._turn()
                stations = self.service.stations.values()
                if not announced and all(station.has_answered for station in stations):
                    announced = True
                    watching()
        finally:
            self._notifier.stopping()
            with ExitStack() as stack:  # the mode first, so that the parts hear its last news
                for name in sorted(self._open, key=lambda name: name == "mode"):
                    stack.callback(self._close, name)
                stack.callback(self._loop.drop_looks)

    def _is_finished(self) -> bool:
        ended = all(station.feed.finished for station in self.service.stations.values())
        return ended and self._loop.busy_since_s is None

    def _turn(self) -> None:
        service, mode = self.service, self.service.mode
        assert mode is not None
        feeds = {name: station.feed for name, station in service.stations.items()}
        if (rest_s := mode.rest_s(time.monotonic())) > 0:
            time.sleep(min(rest_s, POLL_S))
            self._loop.arrived.set()
            feeds = {}
        for camera, frame, tracks in self._loop.turn(feeds, mode.look, parallel=mode.parallel):
            mode.act(camera, frame, tracks)  # first, so that no listener holds up a controller
            view = service.stations[camera].see(frame, tracks, mode.scenes.get(camera))
            self._reporter.see(tracks, frame.captured_s)
            service.views.publish(view)
        now_s, stations = time.monotonic(), service.stations.values()
        mode.tick(now_s)
        self._reporter.see_off(now_s)
        if now_s - (self._loop.busy_since_s or now_s) < STUCK_S:
            self._notifier.alive(now_s)
        if now_s - self._status_s > _STATUS_EVERY_S:
            self._report_status()
            self._try_to_answer(self._stack)
        if now_s - self._tidied_s > _TIDY_EVERY_S and not any(s.busy for s in stations):
            self._tidied_s = now_s
            release_freed_memory()

    def _try_to_answer(self, stack: ExitStack) -> None:
        """Of the runs on one home, one answers commands. When it ends, another takes over."""
        if not self._answers:
            with suppress(BlockingIOError):
                stack.enter_context(answering(self.service))
                self._answers = True

    def _report_status(self) -> None:
        self._status_s = time.monotonic()
        self._notifier.status(self.service.health().summary())

    def _reload(self) -> None:
        self._reloading = False
        self._notifier.reloading()
        try:
            self._change_to(self._reread())
        except (FacespanError, OSError) as error:
            fault = f"the old settings are kept, since the new ones fail: {error}"
            _log.error("%s", fault)
            self.service.set_fault("settings", fault)
        else:
            _log.info("reloaded the settings")
            self.service.set_fault("settings", None)
        self._report_status()
        self._notifier.ready()
        self.reloads += 1

    def _change_to(self, new: Settings) -> None:
        service = self.service
        old, kept = service.settings, service.recognizer
        fresh = kept if _recognition(new) == _recognition(old) else self._meanwhile(new)
        self._loop.drop_looks()
        with ExitStack() as undo:
            undo.callback(self._open_parts)
            undo.callback(self._open_core, old, kept)
            if fresh is not kept:
                undo.enter_context(closing(fresh))
            self._open_core(new, fresh)
            self._open_parts(strict=True)
            undo.pop_all()
        if fresh is not kept:
            kept.close()

    def _meanwhile(self, settings: Settings) -> Recognizer:
        """A new pack can take minutes to go through the gallery, and the door must go on."""
        with ThreadPoolExecutor(1, "reload") as worker:
            opening = worker.submit(self._open_recognizer, settings)
            while not opening.done():
                self._turn()
        return opening.result()

    def _open_core(self, settings: Settings, recognizer: Recognizer | None = None) -> None:
        """Reopen what these settings change. The rest runs on without a break."""
        service = self.service
        recognizer = recognizer or service.recognizer
        ignored = {*PARTS, "cameras"}
        chosen = [getattr(settings, f.name) for f in fields(settings) if f.name not in ignored]
        zones = [camera.zone for camera in settings.cameras.values()]
        basis: dict[Hashable, object] = {"mode": (recognizer, chosen, zones)}
        basis |= {("camera", name): camera for name, camera in settings.cameras.items()}
        # All close before any opens, since two cameras may have swapped devices.
        for name, (was, _) in list(self._open.items()):
            if name not in PARTS and basis.get(name) != was:
                self._close(name)
        service.settings, service.recognizer = settings, recognizer
        self._ensure("mode", basis["mode"], self._mode)
        for camera in settings.cameras:
            name = "camera", camera
            self._ensure(name, basis[name], partial(self._station, camera))
        service.stations = {camera: service.stations[camera] for camera in settings.cameras}

    def _open_parts(self, *, strict: bool = False) -> None:
        """A part that fails is reported, and tried again at the next reload.

        If `strict`, one whose own section has changed raises instead.
        """
        settings = self.service.settings
        if self._configured and settings.admin is None:
            visits.try_to_erase_all(self._home)  # or nothing would, when their time is up
        for name in PARTS:
            section = getattr(settings, name)
            basis = section, settings.mode, list(settings.cameras)
            if name in self._open and self._open[name][0] != basis:
                self._close(name)
            if name not in self._open:
                self.service.forget(name)
            try:
                opener = nullcontext if section is None else partial(part_for, name, self.service)
                self._ensure(name, basis, opener)
            except (FacespanError, OSError, ImportError) as error:
                fault = f"[{name}] is off: {cause_of(error)}"
                if strict and section != self._sections.get(name):
                    raise FacespanError(f"[{name}]: {cause_of(error)}") from error
                _log.error("%s", fault)
                self.service.set_fault(name, fault)
        self._sections = {name: getattr(settings, name) for name in PARTS}

    def _ensure(
        self, name: Hashable, basis: object, opener: Callable[[], AbstractContextManager[object]]
    ) -> None:
        if name not in self._open:
            stack = ExitStack()
            stack.enter_context(opener())
            self._open[name] = basis, stack

    def _close(self, name: Hashable) -> None:
        self._open.pop(name)[1].close()

    @contextmanager
    def _mode(self) -> Iterator[None]:
        with mode_for(self.service) as self.service.mode:
            try:
                yield
            finally:
                self.service.mode = None
                self._reporter.see_off(time.monotonic(), everyone=True)

    @contextmanager
    def _station(self, name: str) -> Iterator[None]:
        service = self.service
        with Station(name, service.settings.cameras[name], self._loop.arrived) as station:
            service.stations = {**service.stations, name: station}
            yield


def _recognition(settings: Settings) -> object:
    """What a recogniser is made from."""
    choices = settings.pack, settings.stranger_rate, settings.checks_liveness
    return choices, settings.mountings(), settings.rigs()
