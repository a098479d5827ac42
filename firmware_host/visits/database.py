"""The kept visits' SQLite file. It exists only while the owner has them turned on."""

import logging
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from edge import sqlite_files
from edge.errors import VisitError, cause_of
from edge.sqlite_files import SQLITE_ERRORS, committing, connect, is_damage, journal_of

VISITS_FILE = "visits.db"
_log = logging.getLogger(__name__)
_SCHEMA = """
CREATE TABLE keeping (days INTEGER);
INSERT INTO keeping VALUES (0);
CREATE TABLE visits (id TEXT PRIMARY KEY, facts BLOB, views BLOB);
"""


def exists(home: Path) -> bool:
    return (home / VISITS_FILE).exists()


def create(home: Path) -> None:
    sqlite_files.create(home / VISITS_FILE, _SCHEMA)


@contextmanager
def transaction(home: Path, *, write: bool = False) -> Iterator[sqlite3.Connection]:
    """Whatever is deleted is overwritten with zeros. So is a damaged file, which turns them off."""
    try:
        with closing(connect(home / VISITS_FILE)) as db, committing(db, write=write):
            yield db
    except SQLITE_ERRORS as error:
        if not is_damage(error):
            raise VisitError(f"cannot use the kept visits: {cause_of(error)}") from error
        destroy(home)
        raise VisitError("the kept visits were damaged, and are erased and turned off") from error


def try_to_erase_all(home: Path) -> None:
    """Later visits are kept as before. A failure is only logged, so that it stops no removal."""
    try:
        if exists(home):
            with transaction(home, write=True) as db:
                db.execute("DELETE FROM visits")
    except VisitError as error:
        _log.warning("%s", error)


def destroy(home: Path) -> None:
    """Erase them all, and keep no more."""
    path = home / VISITS_FILE
    try:
        for file in filter(Path.exists, (path, journal_of(path))):
            with file.open("r+b", buffering=0) as stream:
                for _ in range(0, file.stat().st_size, 1 << 16):
                    stream.write(bytes(1 << 16))
                os.fsync(stream.fileno())
            file.unlink()
    except OSError as error:
        raise VisitError(f"cannot erase {path}: {cause_of(error)}") from error
