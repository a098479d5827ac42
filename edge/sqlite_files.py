"""How the gallery, the log and the kept visits all use SQLite."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from edge import limits
from edge.files import write_atomically

# SQLite may quote a damaged schema in its message, which Python then cannot decode.
SQLITE_ERRORS = (sqlite3.Error, UnicodeDecodeError)
# What goes wrong around a healthy file. Any other error of SQLite's means damage.
_CIRCUMSTANCES = {
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_PERM,
    sqlite3.SQLITE_READONLY,
}


def create(path: Path, schema: str, *inserts: tuple[str, Sequence[object]]) -> None:
    """The file appears whole or not at all. Each insert is a statement with its values."""
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as db:
        db.executescript(schema)
        for statement, values in inserts:
            db.execute(statement, values)
        # SQLite would roll a deleted file's journal back into the new one.
        journal_of(path).unlink(missing_ok=True)
        write_atomically(path, db.serialize(), mode=0o600)


def connect(path: Path) -> sqlite3.Connection:
    """Whatever is deleted through it is overwritten with zeros."""
    db = sqlite3.connect(
        f"{path.absolute().as_uri()}?mode=rw",  # never creates an empty file in place of a lost one
        uri=True,
        timeout=limits.GALLERY_WAIT_S,
        isolation_level=None,
        check_same_thread=False,
    )
    try:
        # EXTRA also syncs the journal's removal, without which a power cut undoes a commit.
        db.executescript("PRAGMA secure_delete = ON; PRAGMA synchronous = EXTRA")
    except BaseException:
        db.close()
        raise
    return db


@contextmanager
def committing(db: sqlite3.Connection, *, write: bool) -> Iterator[None]:
    """After an error the caller must close `db`, which rolls the transaction back."""
    db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
    yield
    db.execute("COMMIT")


def journal_of(path: Path) -> Path:
    return path.with_name(f"{path.name}-journal")


def is_damage(error: Exception) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF not in _CIRCUMSTANCES
