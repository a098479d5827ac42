"""The gallery's two files: making them, opening them, and transactions on the SQLite one."""

import os
import sqlite3
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from edge.errors import DamagedGalleryError, GalleryError, cause_of
from edge.files import folder_lock, rename_durably, write_atomically
from edge.gallery import sealing
from edge.gallery.folder import hold
from edge.gallery.roster import Roster
from edge.sqlite_files import SQLITE_ERRORS, committing, connect, create, is_damage

FORMAT = 1
DATABASE_FILE = "gallery.db"
KEY_FILE = "gallery.key"
CREDENTIAL_MARKER = "gallery.credential"

_APPLICATION_ID = int.from_bytes(b"FSPN")
_SCHEMA = f"""
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT};
CREATE TABLE roster (revision INTEGER NOT NULL, sealed BLOB NOT NULL);
CREATE TABLE crops (id INTEGER PRIMARY KEY, sealed BLOB NOT NULL);
CREATE TABLE cache (person_id INTEGER, key TEXT, sealed BLOB, PRIMARY KEY (person_id, key));
CREATE TABLE changes (id INTEGER PRIMARY KEY AUTOINCREMENT, sealed BLOB);
"""


class Database:
    """Lends each caller a connection of its own, so SQLite's locks order threads and processes."""

    def __init__(self, home: Path, *, locked: bool = False) -> None:
        self.path = home.absolute() / DATABASE_FILE
        self._idle: deque[sqlite3.Connection] = deque()
        self._closed = False
        self._hold = None
        try:
            self._hold = None if locked else hold(home)
            self._credential = _credential()
            self._create_if_new()
            self.key = self._read_key()
            self._identity = self.path.stat()
            self._check_format()
        except OSError as error:
            self.close()
            raise GalleryError(f"cannot use {home} as a home: {cause_of(error)}") from error
        except GalleryError:
            self.close()
            raise

    def close(self) -> None:
        self._closed = True
        while connection := self._take_idle():
            connection.close()
        if self._hold:
            self._hold.close()

    @contextmanager
    def connection(self) -> Iterator[sqlite3.Connection]:
        """For a single statement. Whatever fails inside comes out as a `GalleryError`."""
        self._check_still_there()
        connection = None
        try:
            connection = self._take_idle() or connect(self.path)
            yield connection
            if not self._closed:
                self._idle.append(connection)
                connection = None
        except SQLITE_ERRORS as error:
            if not is_damage(error):
                raise GalleryError(f"cannot use gallery {self.path}: {cause_of(error)}") from error
            raise self.damaged(cause_of(error)) from error
        finally:
            if connection is not None:
                connection.close()  # which rolls back an unfinished transaction

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[sqlite3.Connection]:
        with self.connection() as connection, committing(connection, write=write):
            yield connection

    def damaged(self, cause: str, remedy: str = "restore it from a backup") -> GalleryError:
        return DamagedGalleryError(f"gallery {self.path} is damaged: {cause}; {remedy}")

    def _take_idle(self) -> sqlite3.Connection | None:
        try:
            return self._idle.pop()
        except IndexError:
            return None

    def _check_still_there(self) -> None:
        """An open connection would go on reading a deleted file, and its people be named."""
        if self._closed:
            raise GalleryError(f"gallery {self.path} is closed")
        try:
            same = os.path.samestat(self.path.stat(), self._identity)
        except OSError:
            same = False
        if not same:
            raise GalleryError(f"gallery {self.path} was moved, replaced or deleted while in use")

    def _check_format(self) -> None:
        with self.transaction() as connection:
            application, version, pages, page_bytes = (
                connection.execute(f"PRAGMA {name}").fetchone()[0]
                for name in ("application_id", "user_version", "page_count", "page_size")
            )
            if application != _APPLICATION_ID:
                raise self.damaged("it is not a facespan gallery" if pages else "the file is empty")
            if version != FORMAT:
                raise GalleryError(
                    f"gallery {self.path} has format {version}, "
                    f"but this facespan reads format {FORMAT}"
                )
            if self.path.stat().st_size < pages * page_bytes:
                raise self.damaged("the file is cut off")

    def _create_if_new(self) -> None:
        """The key gets its name last, so a key with no database is a loss and not a first start.

        Where the key is a credential, an empty file stands in for it.
        """
        home = self.path.parent
        key_path, marker = home / KEY_FILE, home / CREDENTIAL_MARKER
        new_key_path = key_path.with_suffix(".key.new")
        with folder_lock(home):
            if witness := next((path for path in (key_path, marker) if path.exists()), None):
                if not self.path.exists():
                    raise DamagedGalleryError(
                        f"gallery {self.path} is missing; restore it, "
                        f"or delete {witness.name} beside it to start with nobody enrolled"
                    )
                return
            if not self.path.exists():
                key = self._read_key() if self._credential else sealing.new_key()
                if not self._credential:
                    write_atomically(new_key_path, key, mode=0o600)
                _create_empty(self.path, key)
            if self._credential:
                write_atomically(marker, b"", mode=0o600)
            elif new_key_path.exists():
                rename_durably(new_key_path, key_path)

    def _read_key(self) -> bytes:
        path = self._credential or self.path.with_name(KEY_FILE)
        if not path.is_file():
            if self.path.with_name(CREDENTIAL_MARKER).exists():
                raise GalleryError(
                    f"the key of {self.path} is a systemd credential, which this command lacks; "
                    f"start it with `systemd-run --pty -p LoadCredentialEncrypted={KEY_FILE}`"
                )
            raise DamagedGalleryError(
                f"the gallery's key {path} is missing; restore it, give it as a systemd "
                f"credential, or delete {DATABASE_FILE} beside it to start with nobody enrolled"
            )
        if path.stat().st_size != sealing.KEY_BYTES:
            cause = f"{path} is not {sealing.KEY_BYTES} bytes long"
            raise GalleryError(cause) if self._credential else self.damaged(cause)
        return path.read_bytes()


def _credential() -> Path | None:
    """The key's file, if systemd has handed one to this process."""
    folder = os.environ.get("CREDENTIALS_DIRECTORY")
    return path if folder and (path := Path(folder, KEY_FILE)).exists() else None


def _create_empty(path: Path, key: bytes) -> None:
    roster = Roster()
    create(
        path, _SCHEMA, ("INSERT INTO roster VALUES (?, ?)", (roster.revision, roster.sealed(key)))
    )
