"""The gallery as commands and `Recognizer` open it: the one place where changes get logged."""

import logging
from collections.abc import Mapping
from contextvars import ContextVar
from dataclasses import replace
from functools import cached_property
from sqlite3 import Connection
from typing import Any

from edge.errors import AuditError, GalleryError
from edge.gallery.changes import Change
from edge.gallery.gallery import Gallery
from edge.gallery.records import Person
from firmware_host.audit.store import Store
from firmware_host.clock import Moment, WallClock
from firmware_host.service.locks import outwait_grants
from firmware_host.visits import database as visits

_log = logging.getLogger(__name__)
# Set by a thread whose changes all come from one place, whichever gallery they go through.
made_via = ContextVar("made_via", default="")


class AuditedGallery(Gallery):
    """A log that cannot be written stops no change, least of all a removal. Its record waits."""

    @cached_property
    def clock(self) -> WallClock:
        return WallClock(self.home)

    def remove(self, who: int | str, *, spare_rights: bool = False) -> Person:
        """Every kept visit goes too, since any may show them, unnamed or in the background."""
        person = super().remove(who, spare_rights=spare_rights)
        visits.try_to_erase_all(self.home)
        outwait_grants(self.home)
        return person

    def set_rights(
        self, wanted: Mapping[int | str, Mapping[str, Any]], *, imported: bool = False
    ) -> list[Person]:
        if changed := super().set_rights(wanted, imported=imported):
            outwait_grants(self.home)
        return changed

    def _note(self, db: Connection, *made: Change) -> None:
        super()._note(db, *(replace(change, via=made_via.get()) for change in made))

    def _moment(self) -> Moment:
        return self.clock.read()

    def _changed(self) -> None:
        self.log_changes()

    def log_changes(self) -> None:
        try:
            if self.waiting_changes():
                Store(self).write([], self.clock.read())
        except (AuditError, GalleryError) as error:
            _log.warning("changes have been made that are not in the log yet: %s", error)
        self.clock.remember()
