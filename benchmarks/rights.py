"""What rights and the audit log cost at the moment of a grant, and what a full log costs.

Run from the repository's root: python -m benchmarks.rights [PEOPLE]
"""

import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from edge import limits
from edge.door.cards import Card
from edge.door.schedule import parse_schedule
from edge.gallery.gallery import Gallery
from edge.gallery.records import Crop
from edge.gallery.roster import Entry
from firmware_host.audit.gallery import AuditedGallery
from firmware_host.audit.log import AuditLog
from firmware_host.audit.records import Record
from firmware_host.audit.store import Store


def report(what: str, call: Callable[[], object], repeats: int = 2000) -> None:
    """In this thread's processor time, which other programs do not disturb."""
    times_ms = []
    for _ in range(repeats):
        start_s = time.thread_time()
        call()
        times_ms.append(1000 * (time.thread_time() - start_s))
    median, slow = np.percentile(times_ms, [50, 99])
    print(f"{what:44} median {median:9.3f} ms   99th percentile {slow:9.3f} ms")


def fill(gallery: AuditedGallery, people: int) -> None:
    crop = Crop(np.zeros((160, 160), np.uint8), np.zeros((7, 2), np.float32))
    gallery.add_take("first", [crop])
    crops = gallery.encoded_crops(gallery.roster().find("first"))
    entries = [Entry(who, f"person {who}", who.to_bytes(32), 1) for who in range(1, people + 1)]
    gallery.fill(
        replace(gallery.roster(), last_person_id=people), [(e, crops) for e in entries], []
    )
    gallery.set_zone("Europe/Berlin")
    schedule = parse_schedule("mon-fri 08:00-18:00; sat 22:00-06:00")
    gallery.set_rights(
        {
            e.id: {"schedule": schedule, "card": Card(26, 1, e.id), "pin": gallery.pin_digest(pin)}
            for e in entries
            for pin in [f"{e.id:06}"]
        }
    )


def main(home: Path, people: int) -> None:
    with AuditedGallery(home) as gallery, AuditLog(home) as log:
        fill(gallery, people)
        print(f"{people} people, each with a schedule, a card and a PIN")
        report("clock.now(), untrusted or synchronised", log.clock.now)
        gallery.clock.vouch()
        report(
            "rights(id).refusal(clock.now())", lambda: gallery.rights(1).refusal(log.clock.now())
        )
        report("holder(card)", lambda: gallery.holder(Card(26, 1, people)))
        report("holder(pin)", lambda: gallery.holder("000001"))
        report("log.record()", lambda: log.record("refused", "unknown", score=0.5), 900)
        report("reading the roster after a change", lambda: Gallery(home, verify=False).close(), 20)
        report("a rename, logged", lambda: gallery.rename(1, "Ada"), 20)

        now = log.clock.read()
        Store(gallery).write(
            (
                Record(kind, "challenge", at / 1e3, now.time_s, None, 1 + at % people, "0", 0.9)
                for at in range(limits.MAX_LOG_RECORDS)
                for kind in ("allowed", "refused", "door_opened", "rights")
            ),
            now,
        )
        print(f"A full log takes {(home / 'audit.db').stat().st_size / 1e6:.0f} MB")
        report("a write to it", lambda: (log.record("allowed", "card"), log.flush()), 20)
        report("reading all of it", lambda: sum(1 for _ in Store(gallery).read()), 1)
        report("erasing a person", lambda: gallery.remove(2), 1)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), int(sys.argv[1]) if sys.argv[1:] else 1000)
