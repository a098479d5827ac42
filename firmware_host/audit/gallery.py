"""The gallery as commands and `Recognizer` open it: the one place where changes get logged."""

import logging
from functools import cached_property

from edge.errors import AuditError, GalleryError
from edge.gallery.gallery import Gallery
from firmware_host.audit.store import Store
from firmware_host.clock import Moment, WallClock

_log = logging.getLogger(__name__)


class AuditedGallery(Gallery):
    """A log that cannot be written stops no change, least of all a removal. Its record waits."""

    @cached_property
    def clock(self) -> WallClock:
        return WallClock(self.home)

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
