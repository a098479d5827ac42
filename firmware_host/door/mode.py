"""Door mode: one camera's scenes go to the doorkeeper, and any others only watch."""

import time
from contextlib import ExitStack

from edge import limits
from edge.door.door import Decision
from edge.door.messages import LinkEvent
from edge.errors import LinkError, UsageError
from edge.results import Track
from firmware_host.audit.log import AuditLog
from firmware_host.door.keeper import Doorkeeper
from firmware_host.links.opening import open_links
from firmware_host.service.locks import keeping_door
from firmware_host.service.mode import DoorDecision, Mode
from firmware_host.sources.frame import Frame


class DoorMode(Mode):
    def open(self, stack: ExitStack) -> None:
        service, settings = self.service, self.service.settings
        self._camera = settings.door_camera or ""
        self._live: bool | None = None
        stack.enter_context(keeping_door(service.home))
        self._log = stack.enter_context(AuditLog(service.home))
        self._keeper = Doorkeeper(
            settings.door_rules(), service.gallery, self._log, self._tell, lockout=service.lockout
        )
        stack.callback(self._keeper.tell_rest)  # what became of a last grant
        self._links = stack.enter_context(
            open_links(
                service.home, settings.door_links(), self._keeper.hear, patient=service.patient
            )
        )
        if not service.patient:  # a file's visitor would be gone before the links are up
            deadline_s = time.monotonic() + limits.LINKS_AWAITED_S
            while not self._links.up and time.monotonic() < deadline_s:
                time.sleep(0.02)

    def act(self, camera: str, frame: Frame, tracks: list[Track]) -> None:
        if camera == self._camera:
            self._live = max(tracks, key=lambda track: track.box[2]).live if tracks else None
            self._keeper.see(self.scenes[camera], frame.captured_s, self._links)
            self._live = None

    def tick(self, now_s: float) -> None:
        self._keeper.wait(self._links)

    def links(self) -> dict[str, bool]:
        return {link.name: link.up for link in self._links.links}

    def faults(self) -> list[str]:
        return [fault] if (fault := self._keeper.fault()) else []

    def test_output(self) -> str:
        if self._links.links[0].name == "osdp":
            raise UsageError("an OSDP panel opens only for a card; test it with an enrolled person")
        if down := [name for name, up in self.links().items() if not up]:
            raise LinkError(f"the {down[0]} link is down; check its cable")
        self._keeper.test(self._links)
        return "The door unlocks once. The log says whether the lock's link confirmed it."

    def _tell(self, news: Decision | LinkEvent) -> None:
        self.service.news.publish(
            news if isinstance(news, LinkEvent) else DoorDecision(news, self._camera, self._live)
        )
