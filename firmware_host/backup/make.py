"""Making a backup, which the service need not stop for."""

import logging
from itertools import islice
from pathlib import Path

from edge.errors import AuditError, BackupError, GalleryError, cause_of
from edge.files import writing_atomically
from edge.gallery.changes import Act
from edge.gallery.roster import Roster
from firmware_host.audit.gallery import AuditedGallery
from firmware_host.audit.store import Store
from firmware_host.backup.archive import Writer

KEYS_FOLDER = "keys"
_RECORDS_A_PART = 1000
_log = logging.getLogger(__name__)


def back_up(gallery: AuditedGallery, path: Path, passphrase: str) -> Roster:
    """Write the whole file or none, and return the roster that it holds."""
    if path.exists():  # It may be the only copy of another box.
        raise BackupError(f"{path} exists already; give the backup a new name")
    gallery.log_changes()
    roster = gallery.roster()
    try:
        with writing_atomically(path, mode=0o600) as stream:
            writer = Writer(stream, passphrase)
            try:
                _add_gallery(writer, gallery, roster)
            except GalleryError:
                _require_unchanged(gallery, roster)  # A crop that was just deleted is no damage.
                raise
            _add_log(writer, gallery)
            _require_unchanged(gallery, roster)
    except OSError as error:
        raise BackupError(f"cannot write {path}: {cause_of(error)}") from error
    gallery.note(Act.BACKUP)
    return roster


def _add_gallery(writer: Writer, gallery: AuditedGallery, roster: Roster) -> None:
    made = gallery.clock.read()
    keys = sorted(gallery.home.glob(f"{KEYS_FOLDER}/*.key"))
    writer.add_json(
        {
            "made_s": made.time_s,
            "doubt": made.doubt,
            "roster": roster.plain(),
            "keys": {key.name: key.read_bytes().hex() for key in keys},
        }
    )
    for entry in roster.entries.values():
        for crop in gallery.encoded_crops(entry):
            writer.add(crop)


def _add_log(writer: Writer, gallery: AuditedGallery) -> None:
    records = map(vars, Store(gallery).read())
    try:
        while part := list(islice(records, _RECORDS_A_PART)):
            writer.add_json(part)
    except AuditError as error:
        _log.warning("the backup lacks some or all of the log: %s", error)
    writer.add_json([])


def _require_unchanged(gallery: AuditedGallery, roster: Roster) -> None:
    if gallery.revision() != roster.revision:
        raise BackupError("people or rights changed during the backup; run it again")
