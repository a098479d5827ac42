"""Making a backup, and downloading it."""

import asyncio
import os
import shutil
from collections.abc import AsyncIterator
from typing import BinaryIO

from edge import limits
from edge.errors import BackupError
from edge.gallery.database import DATABASE_FILE
from firmware_host.admin.site import Site
from firmware_host.admin.views.access import Secrets
from firmware_host.audit.database import LOG_FILE
from firmware_host.backup.make import back_up

_PART_BYTES = 1 << 18


class Backup(Secrets):
    """It is made whole first, so that a download never ends in an error that looks like a file."""

    is_heavy = True

    async def submit(self) -> str:
        site, passphrase = self.site, self.new_secret("passphrase")
        await self.check_password()  # The file holds every face and the links' keys.
        site.drop_backup()
        site.backup = file = await self.work(lambda: self._make(passphrase))
        asyncio.get_running_loop().call_later(limits.BACKUP_OFFERED_S, _withdraw, site, file)
        self.tell("The backup is ready to download.")
        return "/box"

    async def get(self) -> None:
        if self.site.backup is None:
            raise BackupError("no backup is waiting; make one under Box")
        with os.fdopen(os.dup(self.site.backup.fileno()), "rb") as file:
            size = os.fstat(file.fileno()).st_size

            async def parts() -> AsyncIterator[bytes]:
                for at in range(0, size, _PART_BYTES):
                    yield os.pread(file.fileno(), _PART_BYTES, at)

            self.set_header("Content-Length", size)
            await self.download("backup", "application/octet-stream", parts())

    def _make(self, passphrase: str) -> BinaryIO:
        """The file has no name once it is open, so nothing is left behind."""
        home, draft = self.gallery.home, self.site.account.folder / "draft"
        shutil.rmtree(draft, ignore_errors=True)
        files = [path for path in (home / DATABASE_FILE, home / LOG_FILE) if path.exists()]
        # A full card would stop the log, and so the door.
        needed = 2 * sum(path.stat().st_size for path in files) + limits.SPARE_DISK_BYTES
        if shutil.disk_usage(home).free < needed:
            raise BackupError(f"the box needs {needed >> 20} MiB free to make a backup")
        draft.mkdir(mode=0o700)
        try:
            back_up(self.gallery, draft / "backup", passphrase)
            return (draft / "backup").open("rb")
        finally:
            shutil.rmtree(draft)


def _withdraw(site: Site, file: BinaryIO) -> None:
    if site.backup is file:
        site.drop_backup()
