"""The door in a closed loop on Pointing'04: who gets through, how soon, and what a recording does.

python -m benchmarks.door DATA
"""

import argparse
import tempfile
import time
from collections import Counter
from pathlib import Path
from random import Random
from unittest import mock

import numpy as np

import facespan
from edge.door.door import Door
from edge.door.messages import Signal
from edge.door.schedule import ALWAYS
from edge.door.settings import DoorSettings
from edge.gallery.gallery import Gallery
from firmware_host.audit.log import AuditLog
from firmware_host.door.keeper import Doorkeeper
from firmware_host.links.opening import LinkSettings, open_links
from firmware_host.links.port import Port
from tests.tools.uno import Uno, build
from tests.tools.visitors import FPS, Person, Recording, approach, enrol, people_in, row

ROUNDS, GRANTS = 125, 200


def first_tries(box: facespan.Recognizer, data: Path) -> None:
    def tried(visitor: Person | Recording, seed: int) -> tuple[str, float]:
        box.end_tracks()
        decisions = approach(
            box, Door(DoorSettings(), lambda _: None, Random(seed)), visitor, 0, 15
        )
        return (decisions[0].reason, decisions[0].at_s) if decisions else ("ignored", np.inf)

    honest, others = [], {"wrong way": Counter(), "looped sweep": Counter(), "replay": Counter()}
    for seed, name in enumerate(people_in(data) * ROUNDS):
        images, random = row(data, name), Random(seed)
        honest.append(tried(person := Person(images, seed), seed))
        half = [0] * (dwell := random.randint(1, 12)) + [15] + [30] * dwell + [15]
        loops = half + [-pan for pan in half], [*person.pans, person.pan // 30 * 15, 0]
        recordings = [Recording(images, pans, random.randrange(len(pans))) for pans in loops]
        for counts, visitor in zip(
            others.values(), [Person(images, seed, True), *recordings], strict=True
        ):
            counts[tried(visitor, seed + 10_000)[0] == "challenge"] += 1
    times_s = np.array([at_s for reason, at_s in honest if reason == "challenge"])
    print(f"answering: {Counter(reason for reason, _ in honest)}; within 3 s {sum(times_s <= 3)}")
    median_s, tail_s = np.quantile(times_s, [0.5, 0.95])
    print(f"arrival to grant: median {median_s:.1f} s, 95% {tail_s:.1f} s")
    for kind, counts in others.items():
        print(f"{kind}: {counts[True]} of {counts.total()} granted")


def frame_to_wire(box: facespan.Recognizer, data: Path, home: Path) -> None:
    """Visits run on a simulated clock set ahead of the real one, so their grants are fresh."""
    delivered_s, delays_ms, offer, shown = 0.0, [], Port.offer, [Signal.IDLE]

    def timed_offer(port: Port, line: bytes) -> bool:
        if line.startswith(b"$GRANT"):
            delays_ms.append(1000 * (time.monotonic() - delivered_s))
        return offer(port, line)

    with Uno(build(home), home) as uno, Gallery(home) as gallery, AuditLog(home) as log:
        uno.pair()
        gallery.set_rights({name: {"schedule": ALWAYS} for name in people_in(data)})
        for seed, name in zip(range(GRANTS), people_in(data) * GRANTS, strict=False):
            uno.reset()
            box.end_tracks()
            news, visitor, now_s = [], Person(row(data, name), seed), time.monotonic()
            keeper = Doorkeeper(DoorSettings(), gallery, log, news.append, lambda: now_s)  # noqa: B023
            with (
                open_links(home, LinkSettings(serial=uno.path), keeper.hear) as links,
                mock.patch.object(Port, "offer", timed_offer),
                mock.patch.object(links, "show", shown.append),
            ):
                while not links.up:
                    time.sleep(0.005)
                for _ in range(6 * FPS):
                    now_s += 1 / FPS
                    frame = visitor.frame(shown[-1], now_s)
                    delivered_s = time.monotonic()
                    keeper.see(box.observe(frame, now_s), now_s, links)
                    if any(hasattr(item, "allowed") for item in news):
                        break
    median, tail = np.quantile(delays_ms, [0.5, 0.99])
    print(f"frame to wire, {len(delays_ms)} grants: median {median:.1f} ms, 99% {tail:.1f} ms")


def main(data: Path) -> None:
    with tempfile.TemporaryDirectory() as home, facespan.Recognizer(home, liveness=True) as box:
        for name in people_in(data):
            enrol(box, data, name)
        first_tries(box, data)
        frame_to_wire(box, data, Path(home))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the measurement sets (docs/accuracy.md)")
    main(**vars(parser.parse_args()))
