"""Kills enrolment, removal, logging and restore at random moments, or fills their disk.

python -m tests.storage.crashes kill COUNT
unshare -rm python -m tests.storage.crashes fill COUNT    # mounts a small tmpfs that only it sees

After each, the home is compared with a model of what was acknowledged.
"""

import argparse
import itertools
import json
import logging
import os
import random
import shutil
import signal
import subprocess
import tempfile
import time
import zlib
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from edge.door.schedule import ALWAYS
from edge.errors import DamagedGalleryError
from edge.finding.face import TEMPLATE, as_pairs
from edge.gallery.gallery import Gallery
from edge.gallery.records import Crop
from firmware_host.audit.gallery import AuditedGallery
from firmware_host.audit.log import AuditLog
from firmware_host.backup import archive
from firmware_host.backup.make import back_up
from firmware_host.backup.restore import restore
from tests.storage.apart import fork, prepare_to_fork
from tests.storage.format_1 import PASSPHRASE
from tests.tools.small_site import logged

POINTS = as_pairs(TEMPLATE[[0, 1, 2, 3, 4, 2, 2]]).astype(np.float32)
PAGE_BYTES = 4096
# About twice what each needs, so that some fail at every step and some get through.
FREE_PAGES = {"enrol": 50, "remove": 50, "log": 12, "restore": 250}


class Someone(NamedTuple):
    crops: tuple[int, ...]  # their checksums
    has_rights: bool = False


class Step(NamedTuple):
    job: Callable  # tells "done" once its change is acknowledged
    after: dict[str, Someone]
    record: str  # the kind that it logs


def people_in(home):
    """None for a gallery that is refused as damaged."""
    with suppress(DamagedGalleryError), Gallery(home) as gallery:
        return {
            person.name: Someone(
                tuple(zlib.crc32(crop.image.tobytes()) for crop in gallery.crops(person.id)),
                gallery.rights(person.id).schedule is not None,
            )
            for person in gallery.people()
        }
    return None


class Site:
    """A real home, and the model of it: `people`, which is None while the gallery is lost."""

    def __init__(self, home, backup, chance):
        self.home, self._backup, self._chance = home, backup, chance
        self.people, self._names = {}, (f"Person {n}" for n in itertools.count())
        self._saved, self._records = None, []

    def live_a_little(self):
        """Undisturbed changes, so that there is someone to lose and a right to revive."""
        while len(self.people) < 3:
            name = next(self._names)
            self._finish(self.enrol(name))
            self._set_rights(name, ALWAYS)
        if self._chance.random() < 0.1:
            self._set_rights(self._anyone(), None)
        if self._saved is None or self._chance.random() < 0.1:
            self._backup.unlink(missing_ok=True)
            with AuditedGallery(self.home) as gallery:
                back_up(gallery, self._backup, PASSPHRASE)
            self._saved = self.people
        self._records = logged(self.home)

    def enrol(self, name=None):
        """A new person, or a take that replaces someone's crops."""
        is_new = len(self.people) < 5 and self._chance.random() < 0.5
        name = name or (next(self._names) if is_new else self._anyone())
        noise = np.random.default_rng(self._chance.getrandbits(32))
        images = noise.integers(0, 256, (2, 160, 160), np.uint8)

        def job(tell):
            with AuditedGallery(self.home, verify=False) as gallery:
                old = entry.crop_ids if (entry := gallery.roster().named(name)) else ()
                gallery.add_take(name, [Crop(image, POINTS) for image in images], drop=old)
                tell("done")

        crops = tuple(zlib.crc32(image.tobytes()) for image in images)
        person = self.people.get(name, Someone(()))._replace(crops=crops)
        return Step(job, {**self.people, name: person}, "enrolled")

    def remove(self):
        name = self._anyone()

        def job(tell):
            with AuditedGallery(self.home, verify=False) as gallery:
                gallery.remove(name)
                tell("done")

        return Step(job, {n: each for n, each in self.people.items() if n != name}, "removed")

    def log(self):
        def job(tell):
            with AuditLog(self.home) as log:
                log.record("allowed", "match", detail="x" * 200)
                log.flush()
                tell(f"refused: {log.fault}" if log.fault else "done")

        return Step(job, self.people, "allowed")

    def restore(self):
        """An older backup, on the box as it is, or after its gallery was lost."""
        after = self.people
        if self._chance.random() < 0.5:
            after = {
                name: after[name]._replace(crops=saved.crops)
                for name, saved in self._saved.items()
                if name in after
            }
            (self.home / "gallery.db").unlink()
            self.people = None

        def job(tell):
            restore(self.home, self._backup, PASSPHRASE)
            tell("done")

        return Step(job, after, "restore")

    def check_people(self, step, *, acknowledged):
        found = people_in(self.home)
        assert found == step.after or (found == self.people and not acknowledged), (found, step)
        assert not list(self.home.glob("restore.*")), "a copy of the gallery was left behind"
        return found

    def check(self, step, *, acknowledged):
        before, self.people = self.people, self.check_people(step, acknowledged=acknowledged)
        if self.people is None:
            self._finish(step)
        with AuditedGallery(self.home) as gallery:
            gallery.log_changes()
        records, old = logged(self.home), [record.token for record in self._records]
        assert [record.token for record in records[: len(old)]] == old, "the log lost records"
        count = sum(record.kind == step.record for record in records[len(old) :])
        if acknowledged or before != step.after:
            assert count == (self.people == step.after), f"logged {count} times"
        assert count <= 1 and all(record.kind != "damaged" for record in records)

    def _finish(self, step):
        step.job(lambda _: None)
        self.people = self.check_people(step, acknowledged=True)

    def _set_rights(self, name, schedule):
        with AuditedGallery(self.home) as gallery:
            gallery.set_rights({name: {"schedule": schedule}})
        self.people = {**self.people, name: self.people[name]._replace(has_rights=bool(schedule))}

    def _anyone(self):
        return self._chance.choice(sorted(self.people))


def run_apart(step, within_s=None):
    """What the job told, and how long it took, or None if it was killed after `within_s`."""

    def job(tell):
        tell("")
        step.job(tell)

    child, lines = fork(job)
    with lines:
        lines.read(1)
        started_s = time.monotonic()
        if within_s is not None:
            time.sleep(within_s)
            os.kill(child, signal.SIGKILL)
        told, lived_s = lines.read().decode().strip(), time.monotonic() - started_s
    was_killed = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL
    assert not told.startswith("fault"), told
    return told, None if was_killed else lived_s


def kill(site, count, chance):
    tally, usual_s = Counter(), {}
    while tally["kills"] < count:
        kind = list(FREE_PAGES)[tally["kills"] % len(FREE_PAGES)]
        site.live_a_little()
        step = getattr(site, kind)()
        told, lived_s = run_apart(step, usual_s.get(kind) and chance.uniform(0, usual_s[kind]))
        assert told == "done" or (lived_s is None and not told), told
        # The span follows the machine's load, and reaches past the end so as to cover all of it.
        usual_s[kind] = usual_s[kind] * 1.05 if lived_s is None else lived_s
        if lived_s is None:
            leftovers = [*site.home.glob("*-journal"), *site.home.glob("restore.*")]
            tally.update(["kills", kind])
            tally["in_a_write"] += bool(leftovers)
            tally["after_acknowledging"] += told == "done"
        site.check(step, acknowledged=told == "done")
    return tally


def fill(site, count, chance):
    tally, ballast = Counter(), site.home.with_name("ballast")
    for kind in itertools.islice(itertools.cycle(FREE_PAGES), count):
        site.live_a_little()
        step = getattr(site, kind)()
        left_bytes = PAGE_BYTES * max(chance.randrange(-FREE_PAGES[kind] // 8, FREE_PAGES[kind]), 0)
        ballast.write_bytes(bytes(max(shutil.disk_usage(site.home).free - left_bytes, 0)))
        told, _ = run_apart(step)
        assert told == "done" or any(w in told for w in ("full", "No space")), told
        site.check_people(step, acknowledged=told == "done")  # while the disk is still full
        ballast.unlink()
        site.check(step, acknowledged=told == "done")
        tally[f"{kind} {told.partition(':')[0]}"] += 1
    return tally


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fault", choices=["kill", "fill"])
    parser.add_argument("count", type=int)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    prepare_to_fork()
    logging.disable()
    archive._SCRYPT_COST = 2  # or nearly every kill of a restore would land in its key
    chance = random.Random(args.seed)
    with tempfile.TemporaryDirectory() as work:
        (disk := Path(work, "disk")).mkdir()
        site = Site(disk / "home", Path(work, "backup"), chance)
        if args.fault == "kill":
            return kill(site, args.count, chance)
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", disk], check=True)
        try:
            return fill(site, args.count, chance)
        finally:
            subprocess.run(["umount", "--lazy", disk], check=True)


if __name__ == "__main__":
    print(json.dumps(main(), sort_keys=True))
