"""What a restore makes of a backup's roster and the box's own. Whatever was revoked stays so."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from edge import limits
from edge.door.rights import NO_RIGHTS
from edge.errors import BackupError
from edge.gallery.roster import Entry, Roster, tokens_of

REMOVED = "removed"  # as a version: later than any state of a person's rights


def merged(backup: Roster, box: Roster | None, known: Mapping[str, tuple[int, str]]) -> Roster:
    """`box` is None if its gallery is lost. `known` is the log's id and version for each mark."""
    used_ids = [backup.last_person_id, *(person_id for person_id, _ in known.values())]
    if box and box.secret != backup.secret:
        if box.entries:
            raise BackupError(
                "this home holds the people of another box; restore into an empty home"
            )
        used_ids.append(box.last_person_id)
        box = None
    here = box or Roster(zone=backup.zone)
    _require_same_ids(backup, here)
    removed = backup.removed | here.removed
    people = {entry.mark: entry for entry in here.entries.values()}
    backup_is_later = backup.revision > here.revision
    for theirs in backup.entries.values():
        ours = people.get(theirs.mark)
        people[theirs.mark] = _later(ours, theirs, backup_is_later) if ours else theirs
    for mark, entry in people.items():
        _, version = known.get(mark, (entry.id, entry.versions[-1]))
        if version == REMOVED:
            removed[mark] = entry.id
        elif version not in entry.versions:
            people[mark] = _withdrawn(entry, [version])
    kept = _with_unique_tokens((e for mark, e in people.items() if mark not in removed), here)
    _require_unique_names(kept)
    if len(kept) > limits.MAX_PEOPLE:
        raise BackupError(f"the box and the backup together hold over {limits.MAX_PEOPLE} people")

    # Only a box's own backup can hold nothing new to it. Any other may have been overtaken.
    is_own = box is not None and all(
        entry.id in box.entries and entry.rights in (NO_RIGHTS, box.entries[entry.id].rights)
        for entry in kept
    )
    last_id = max(*used_ids, here.last_person_id)
    gap = 0 if box and last_id == box.last_person_id else limits.RESTORE_ID_GAP
    return Roster(
        revision=max(backup.revision, here.revision),
        last_person_id=min(last_id + gap, limits.MAX_PERSON_ID),
        last_crop_id=max(backup.last_crop_id, here.last_crop_id),
        entries={entry.id: entry for entry in kept},
        removed=removed,
        zone=(backup.zone if backup_is_later else None) or here.zone or backup.zone,
        held=here.held or ("" if is_own else "restore"),
        secret=backup.secret,
    )


def _later(ours: Entry, theirs: Entry, backup_is_later: bool) -> Entry:
    entry = replace(ours, name=theirs.name) if backup_is_later else ours
    if theirs.versions[-1] in ours.versions:
        return entry
    if ours.versions[-1] in theirs.versions:
        return replace(entry, rights=theirs.rights, versions=theirs.versions)
    return _withdrawn(entry, theirs.versions[-1:])  # Both changed, and either may have revoked.


def _withdrawn(entry: Entry, overruled: Iterable[str] = ()) -> Entry:
    return replace(entry, versions=(*entry.versions, *overruled)).having(NO_RIGHTS)


def _with_unique_tokens(entries: Iterable[Entry], box: Roster) -> list[Entry]:
    """A card or PIN that both sides gave out stays with the box's holder."""
    entries = list(entries)
    holders = {token: entry.id for entry in entries for token in tokens_of(entry)}
    holders |= {
        token: entry.id
        for entry in entries
        for token in tokens_of(entry)
        if token in box.holders and box.holders[token].id == entry.id
    }
    return [
        entry
        if all(holders[token] == entry.id for token in tokens_of(entry))
        else _withdrawn(entry)
        for entry in entries
    ]


def _require_same_ids(backup: Roster, box: Roster) -> None:
    def marks(roster: Roster) -> dict[int, str]:
        removed = {person_id: mark for mark, person_id in roster.removed.items()}
        return removed | {entry.id: entry.mark for entry in roster.entries.values()}

    ours = marks(box)
    for person_id, mark in marks(backup).items():
        if ours.get(person_id, mark) != mark:
            raise BackupError(
                f"this box and the backup's gave id {person_id} to different people; "
                "restore into an empty home"
            )


def _require_unique_names(entries: Iterable[Entry]) -> None:
    names: set[str] = set()
    for entry in entries:
        if entry.name in names:
            raise BackupError(
                f"this box and the backup have different people named {entry.name!r}; "
                "rename or remove the one here first"
            )
        names.add(entry.name)
