"""What the page's requests share. Only the page's own thread changes it."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, BinaryIO
from weakref import WeakSet

from edge import limits
from firmware_host.admin.account import Account
from firmware_host.admin.allowance import Allowance
from firmware_host.admin.sessions import Sessions
from firmware_host.admin.settings import AdminSettings
from firmware_host.audit.gallery import AuditedGallery, made_via
from firmware_host.memory import release_freed_memory
from firmware_host.visits.store import VisitStore

if TYPE_CHECKING:
    from firmware_host.service.service import Service

VIA = "admin_page"


class Site:
    def __init__(self, service: Service, settings: AdminSettings) -> None:
        self.service, self.settings = service, settings
        self.gallery: AuditedGallery = service.gallery
        self.fingerprint = ""  # of the certificate, if there is one
        self.host_names = settings.host_names()
        self.account, self.sessions = Account(self.gallery), Sessions()
        self.visits = VisitStore(self.gallery)
        # Strangers share theirs. A browser that has logged in before has its own.
        self.strangers = Allowance(limits.REQUESTS_AN_ADDRESS, limits.REQUESTS_OF_ALL_ADDRESSES)
        self.guesses = Allowance(limits.LOGINS_AN_ADDRESS, limits.LOGINS_OF_ALL_ADDRESSES)
        self.owners = Allowance(limits.REQUESTS_A_SESSION)
        self.owners_guesses = Allowance(limits.LOGINS_AN_ADDRESS)
        self.owners_streams: WeakSet[object] = WeakSet()
        self.hasher = ThreadPoolExecutor(1, "admin-password", made_via.set, (VIA,))
        self.workers = ThreadPoolExecutor(2, "admin-work", made_via.set, (VIA,))
        self.is_busy = False  # with an enrolment or a backup, which take much memory
        self.backup: BinaryIO | None = None  # waiting to be downloaded

    def close(self) -> None:
        for pool in self.hasher, self.workers:
            pool.shutdown(wait=False, cancel_futures=True)
        self.drop_backup()

    def end_heavy_work(self) -> None:
        self.is_busy = False
        release_freed_memory()

    def drop_backup(self) -> None:
        if self.backup:
            self.backup.close()
        self.backup = None
