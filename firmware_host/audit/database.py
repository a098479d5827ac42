"""The log's SQLite file, and what can be read from it without a key.

It is apart from the gallery, so that writing it never holds up a frame's reading of that.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from edge.errors import AuditError, cause_of
from edge.files import folder_lock
from edge.sqlite_files import SQLITE_ERRORS, committing, connect, create, is_damage

LOG_FILE = "audit.db"
_SCHEMA = """
CREATE TABLE state (site BLOB, boot_id TEXT, boot INTEGER, last_change TEXT);
INSERT INTO state VALUES (NULL, '', 0, '');
CREATE TABLE records (
    boot INTEGER, uptime_s REAL, token TEXT, time_s REAL, doubt TEXT, pool TEXT,
    person_id INTEGER, card_tag BLOB, sealed BLOB, PRIMARY KEY (boot, uptime_s, token)
) WITHOUT ROWID;
CREATE INDEX by_pool ON records (pool);
CREATE TABLE people (mark TEXT PRIMARY KEY, id INTEGER, version TEXT) WITHOUT ROWID;
"""


@contextmanager
def transaction(home: Path, *, write: bool = False) -> Iterator[sqlite3.Connection]:
    """Opens the file anew each time, so that a running service recovers when it is replaced."""
    path = home.absolute() / LOG_FILE
    try:
        if write and not path.exists():
            _create(path)
        with closing(connect(path)) as db, committing(db, write=write):
            yield db
    except (OSError, *SQLITE_ERRORS) as error:
        if isinstance(error, OSError) or not is_damage(error):
            raise AuditError(f"cannot use the audit log {path}: {cause_of(error)}") from error
        raise unusable(home, f"is damaged ({cause_of(error)})") from error


def unusable(home: Path, why: str) -> AuditError:
    return AuditError(f"the audit log {home / LOG_FILE} {why}; move it away to start a new one")


def last_trusted_s(home: Path) -> float:
    """The time of the latest record that had a trusted clock, or 0."""
    query = "SELECT time_s FROM records WHERE doubt IS NULL ORDER BY boot DESC, uptime_s DESC"
    try:
        with transaction(home) as db:
            row = db.execute(query).fetchone()
    except AuditError:
        return 0.0
    return row[0] if row and isinstance(row[0], float) else 0.0


def known_people(home: Path) -> dict[str, tuple[int, str]]:
    """Each person's id and latest version of rights, by their mark.

    Never pruned, it lets a restore see what was revoked even when the gallery is lost.
    """
    with transaction(home) as db:
        rows = db.execute("SELECT mark, id, version FROM people").fetchall()
    if not all(isinstance(person_id, int) for _, person_id, _ in rows):
        raise unusable(home, "is damaged")
    return {mark: (person_id, version) for mark, person_id, version in rows}


def _create(path: Path) -> None:
    with folder_lock(path.parent):
        if not path.exists():
            create(path, _SCHEMA)
