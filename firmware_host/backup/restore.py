"""Restoring a backup: a new home is drafted inside the old one, and then takes its place."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from edge.errors import AuditError, BackupError, DamagedGalleryError, cause_of
from edge.files import write_atomically
from edge.gallery.changes import Act
from edge.gallery.database import DATABASE_FILE, KEY_FILE
from edge.gallery.folder import DRAFT_FOLDER, hold, replace_files
from edge.gallery.gallery import Gallery
from edge.gallery.merging import merged
from edge.gallery.roster import Entry, Roster
from firmware_host.audit.database import LOG_FILE, known_people
from firmware_host.audit.gallery import AuditedGallery
from firmware_host.audit.records import Kind, Record
from firmware_host.audit.store import Store
from firmware_host.backup.archive import Reader
from firmware_host.backup.contents import read_contents, read_crop, read_records
from firmware_host.backup.make import KEYS_FOLDER
from firmware_host.clock import WallClock
from firmware_host.formats.shapes import ShapeError

REPLACED_FOLDER = "replaced"  # what a restore could not read, until the owner releases grants


@dataclass(frozen=True)
class Restored:
    made: datetime
    made_doubt: str | None
    backup: Roster
    before: Roster | None  # None if the box's gallery was damaged
    after: Roster
    keys_kept: list[str]  # the box's own, where the backup has others
    set_aside: list[str]


def restore(home: Path, path: Path, passphrase: str) -> Restored:
    """The home ends up wholly restored or as it was."""
    draft = home / DRAFT_FOLDER
    try:
        with ExitStack() as stack:
            reader = Reader(stack.enter_context(path.open("rb")), passphrase)
            stack.enter_context(hold(home, alone=True))
            stack.callback(shutil.rmtree, draft, ignore_errors=True)
            draft.mkdir(mode=0o700)
            restored = _draft(reader, home, draft)
            replace_files(home, draft)
            return restored
    except ShapeError as error:
        raise BackupError(f"{path} is damaged, or from a later facespan: {error}") from error
    except OSError as error:
        raise BackupError(f"cannot restore {path}: {cause_of(error)}") from error


def _draft(reader: Reader, home: Path, draft: Path) -> Restored:
    date, doubt, backup, keys = read_contents(reader)
    unreadable = []
    with ExitStack() as stack:
        box, known = None, {}
        try:
            box = stack.enter_context(AuditedGallery(home, verify=False, locked=True))
            box.log_changes()
        except DamagedGalleryError:
            unreadable += [DATABASE_FILE, KEY_FILE]
        with suppress(AuditError):
            known = known_people(home)
        before = box.roster() if box else None
        roster = merged(backup, before, known)
        ours = box if before and before.secret == backup.secret else None

        gallery = stack.enter_context(AuditedGallery(draft, locked=True))
        gallery.clock = WallClock(home)
        waiting = ours.waiting_changes().values() if ours else ()
        gallery.fill(roster, _people(reader, backup, ours, roster), waiting)
        old_log = Store(gallery, home=home).read()
        Store(gallery).fill(_records(reader, old_log, unreadable), known)
        gallery.note(Act.RESTORE, detail=f"the backup of {date:%Y-%m-%d %H:%M} UTC")
        if not (draft / LOG_FILE).exists() or gallery.waiting_changes():
            raise BackupError("the restore could not be logged, so nothing was changed")
        after = gallery.roster()
    keys_kept = _draft_keys(keys, home, draft)
    set_aside = [name for name in unreadable if (home / name).exists()]
    for name in set_aside:
        (draft / REPLACED_FOLDER).mkdir(mode=0o700, exist_ok=True)
        (draft / REPLACED_FOLDER / name).hardlink_to(home / name)
    return Restored(date, doubt, backup, before, after, keys_kept, set_aside)


def _people(
    reader: Reader, backup: Roster, box: Gallery | None, roster: Roster
) -> Iterator[tuple[Entry, list[bytes]]]:
    """Each person with the box's crops, unless those are older than the backup's, or damaged."""
    ours = box.roster().entries if box else {}
    for theirs in backup.entries.values():
        takes, crops = theirs.takes, [read_crop(reader) for _ in theirs.crop_ids]
        if entry := roster.entries.get(theirs.id):
            if box and (own := ours.get(theirs.id)) and own.takes >= takes:
                with suppress(DamagedGalleryError):
                    takes, crops = own.takes, box.encoded_crops(own)
            yield replace(entry, takes=takes), crops
    for person_id, entry in roster.entries.items():
        if box and person_id not in backup.entries:
            yield entry, box.encoded_crops(entry)


def _records(reader: Reader, box_log: Iterator[Record], unreadable: list[str]) -> Iterator[Record]:
    """The backup's records, and then those of the box that it lacks."""
    tokens, last_boot = set(), 0
    for record in read_records(reader):
        tokens.add(record.token)
        last_boot = max(last_boot, record.boot)
        yield record
    boots: dict[int, int] = {}
    try:
        for record in box_log:
            if record.token not in tokens and record.kind != Kind.DAMAGED:
                boot = boots.setdefault(record.boot, last_boot + 1 + len(boots))
                yield replace(record, boot=boot)
    except AuditError:
        unreadable.append(LOG_FILE)


def _draft_keys(keys: dict[str, bytes], home: Path, draft: Path) -> list[str]:
    """A key that the box has is the one last put in its controller, so it stays."""
    kept = []
    for name, key in keys.items():
        if not (own := home / KEYS_FOLDER / name).exists():
            (draft / KEYS_FOLDER).mkdir(mode=0o700, exist_ok=True)
            write_atomically(draft / KEYS_FOLDER / name, key, mode=0o600)
        elif own.read_bytes() != key:
            kept.append(name)
    return kept
