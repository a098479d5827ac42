"""The box itself: its health, its clock and its output."""

import os
import queue
import time
from datetime import timedelta

from edge import limits
from edge.door.messages import Happening, LinkEvent
from edge.errors import AdminError, FacespanError, LinkError
from edge.gallery.changes import Act
from firmware_host.admin.handler import Handler
from firmware_host.audit.wording import DOUBTS

_OUTCOMES = Happening.UNLOCKED, Happening.GRANT_DROPPED


class Box(Handler):
    def get(self) -> None:
        site, moment, health = self.site, self.gallery.clock.read(), self.service.health()
        self.show(
            "box.html",
            health=health,
            uptime=timedelta(seconds=round(health.uptime_s)),
            now=self.local(moment.time_s),
            doubt=DOUBTS.get(moment.doubt or ""),
            zone=self.gallery.roster().zone,
            backup_bytes=site.backup and os.fstat(site.backup.fileno()).st_size,
            fingerprint=site.fingerprint,
        )


class Time(Handler):
    """From the browser's clock, not typed: a mistyped year would age the whole log away."""

    async def submit(self) -> str:
        clock = self.gallery.clock
        before_s, had_battery = clock.read().time_s, clock.has_battery
        clock.set_to(self.number(self.field("now_ms"), "the time") / 1000)
        moved = f"moved by {round(clock.read().time_s - before_s)} s"
        self.gallery.note(Act.CLOCK, "set", moved)
        notices = [f"The time is set: it {moved}."]
        if had_battery and not clock.has_battery:
            notices.append("The battery clock is wrong, and will not be trusted after a restart.")
        self.tell(*notices)
        return "/box"


class Zone(Handler):
    async def submit(self) -> str:
        self.gallery.set_zone(zone := self.field("zone").strip())
        self.tell(f"Dates and hours are now read in {zone}.")
        return "/box"


class TestOutput(Handler):
    """Opening the warning allows one test, soon. A late or repeated form does nothing."""

    def get(self) -> None:
        self.session.may_test_until_s = time.monotonic() + limits.TEST_CONFIRMED_S
        self.show("test.html", is_door=self.service.settings.mode == "door")

    async def submit(self) -> str:
        self.field("sure")
        until_s, self.session.may_test_until_s = self.session.may_test_until_s, 0.0
        if time.monotonic() >= until_s:
            raise AdminError("the warning has been open too long, or was used; reload the page")
        # First, so that nothing opens without a record.
        self.gallery.note(Act.TESTED, detail=f"at {self.address}")
        reports = queue.SimpleQueue[LinkEvent]()

        def hear(news: object) -> None:
            if isinstance(news, LinkEvent) and news.happening in _OUTCOMES and not news.grant:
                reports.put(news)  # A person's outcome would carry their grant.

        with self.service.news.subscribe(hear):
            try:
                words = self.service.test_output()
            except FacespanError as error:
                self.gallery.note(Act.TESTED, "not done", str(error))
                raise
            if self.service.settings.mode == "door":
                words = await self.work(lambda: _outcome(reports))
        self.tell(words)
        return "/box"


def _outcome(reports: queue.SimpleQueue[LinkEvent]) -> str:
    try:
        report = reports.get(timeout=limits.MAX_GRANT_LIFE_S)
    except queue.Empty:
        raise LinkError("the link has not said whether the door unlocked; see the log") from None
    if report.happening != Happening.UNLOCKED:
        raise LinkError(f"the {report.link} link did not confirm an unlock ({report.detail})")
    return f"The door was unlocked once: the {report.link} link confirmed it."
