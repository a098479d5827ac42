"""Restore a backup, on the same box or a new one.

The passphrase is asked for at the terminal, or read from standard input. Nobody whom this box
knows to be removed comes back, and no right that it knows to be withdrawn. Where it cannot know,
nobody is let in until you have checked the list and run `facespan rights release`.
"""

import argparse
from pathlib import Path

from edge.door.rights import NO_RIGHTS
from edge.gallery.roster import Entry
from facespan.cli.common.output import DONE, Output
from facespan.cli.common.prompts import read_secret
from firmware_host.backup.restore import REPLACED_FOLDER, Restored, restore
from firmware_host.home import default_home

_OUTCOMES = {
    "restored": "",
    "kept": " (not in the backup; kept)",
    "rights_kept": " (changed since the backup; kept)",
    "rights_withdrawn": " (changed since the backup; give them again)",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE")


def run(args: argparse.Namespace, output: Output) -> int:
    home = args.home or default_home()
    done = restore(home, args.file, read_secret("passphrase"))
    earlier = [
        *done.backup.entries.values(),
        *(done.before.entries.values() if done.before else ()),
    ]
    left_out = len({entry.mark for entry in earlier} & done.after.removed.keys())
    doubt = ", by a clock that was not trusted" if done.made_doubt else ""
    output.result(
        {
            "made": done.made.isoformat(timespec="seconds"),
            "made_doubt": done.made_doubt,
            "people": len(done.after.entries),
            "left_out": left_out,
            "grants_held": bool(done.after.held),
        },
        f"Restored the backup of {done.made:%a %Y-%m-%d %H:%M} UTC{doubt}.",
    )
    for entry in done.after.entries.values():
        outcome = _outcome(entry, done)
        output.result(
            {"id": entry.id, "name": entry.name, "outcome": outcome},
            f"  {entry.name}: {entry.rights.times()}{_OUTCOMES[outcome]}",
        )
    if left_out:
        output.text(f"Left out, since they have been removed: {left_out}")
    for name in done.keys_kept:
        output.note(f"This box keeps its own {name}, which is not the backup's.")
    if done.set_aside:
        output.note(
            f"Could not use this box's {', '.join(done.set_aside)}: moved to "
            f"{home / REPLACED_FOLDER}, which `facespan rights release` deletes."
        )
    if done.after.held:
        output.note(
            "Nobody is let in yet. Remove anyone who has left since, withdraw rights that have "
            "ended, and then run `facespan rights release`."
        )
    return DONE


def _outcome(entry: Entry, done: Restored) -> str:
    if (saved := done.backup.entries.get(entry.id)) is None:
        return "kept"
    if entry.rights == saved.rights:
        return "restored"
    own = done.before.entries.get(entry.id) if done.before else None
    is_own = entry.rights != NO_RIGHTS or (own and own.rights == NO_RIGHTS)
    return "rights_kept" if is_own else "rights_withdrawn"
