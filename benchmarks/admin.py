"""The admin page on a large home: each page's time, what it costs the door, and its memory.

python -m benchmarks.admin [--people N] [--records N]

Times are the processor time of the page's own threads. "In a frame" is the most of that which fell
while one frame was being recognised. With one core, the page and the door share it anyway.
"""

import argparse
import io
import re
import statistics
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from itertools import cycle
from pathlib import Path

from PIL import Image

from benchmarks.service import started
from edge import limits
from edge.door.cards import Card
from edge.door.schedule import parse_schedule
from edge.model import Model
from edge.packs.pack import Pack
from facespan import Recognizer
from facespan.bench.crowd import add_crowd
from facespan.bench.timing import heading, line
from firmware_host.audit.gallery import AuditedGallery
from firmware_host.audit.records import Record
from firmware_host.audit.store import Store
from tests.admin.tools import PASSWORD, Box, Client, Stage
from tests.tools.people import ADA, BEN, take

SECRET = {"password": PASSWORD, "new": "four words at random", "again": "four words at random"}
YEAR_S = 365 * 86400


def fill(home: Path, people: int, records: int) -> None:
    """Everyone has hours and a card, and the log spans a year. Ada is not in it."""
    with Recognizer(home) as recognizer:
        recognizer.enroll("Ada", take(ADA))
    add_crowd(home, Model(Pack.load()), people - 2)
    with AuditedGallery(home, verify=False) as gallery:
        gallery.set_zone("UTC")
        hours, crowd = parse_schedule("mon-fri 08:00-18:00"), range(2, people)
        gallery.set_rights({who: {"schedule": hours, "card": Card(26, 1, who)} for who in crowd})
        now, kinds = gallery.clock.read(), ("allowed", "refused", "door_opened", "rights")
        for first in range(0, records, 100_000):
            part = zip(range(first, min(first + 100_000, records)), cycle(kinds), cycle(crowd))
            Store(gallery).write(
                (
                    Record(
                        kind, "spoof", at / 1e5, now.time_s - YEAR_S * (1 - at / records), None, who
                    )
                    for at, kind, who in part
                ),
                now,
            )


def photos() -> dict[str, bytes]:
    """Three of 12 megapixels, as a phone takes them."""
    files = {}
    for number, image in enumerate(take(BEN)):
        Image.fromarray(image[..., ::-1]).resize((4032, 3024)).save(file := io.BytesIO(), "JPEG")
        files[f"{number}.jpg"] = file.getvalue()
    return files


def page_cpu_s() -> float:
    threads = [thread for thread in threading.enumerate() if thread.name.startswith("admin")]
    return sum(time.clock_gettime(time.pthread_getcpuclockid(t.ident or 0)) for t in threads)


def jobs(owner: Client) -> Iterator[tuple[str, Callable[[], object], int]]:
    """Each with how often to do it."""
    long_ago = time.strftime("%Y-%m-%d", time.gmtime(time.time() - YEAR_S + 86400))
    for title, path in {
        "Live": "/",
        "A live frame": "/frame?camera=front",
        "People": "/people",
        "People, by part of a name": "/people?find=99",
        "A person": "/people/1",
        "Log": "/log",
        "Log, its oldest page": "/log?before=1+0.001+0",
        "Log, refusals": "/log?pool=refusals",
        "Log, a day a year ago": f"/log?day={long_ago}",
        "Log, a person with few records": "/log?person=Ada",
        "Visits": "/visits",
        "Box": "/box",
    }.items():
        yield title, lambda path=path: owner.get(path), 5
    names, files = cycle(("Ada L.", "Ada")), photos()
    yield "Logging in", lambda: owner.post("/login", password=PASSWORD), 1
    yield "Renaming", lambda: owner.post("/people/1/rename", name=next(names)), 2
    yield "Enrolling from three 12 MP photos", lambda: owner.upload("Ben", files), 1
    yield "Removing", lambda: owner.post("/people/2/remove", sure="on"), 1
    yield "Making a backup", lambda: owner.post("/backup", **SECRET), 1


def time_pages(box: Box) -> None:
    owner, mode, in_frames_s = box.owner(), box.service.mode, [0.0]
    look = mode.look

    def watched_look(*arguments: object) -> object:
        before_s, tracks = page_cpu_s(), look(*arguments)
        in_frames_s.append(page_cpu_s() - before_s)
        return tracks

    mode.look = watched_look
    print(heading("Page", "Median, ms", "In a frame, ms"))
    for title, job, count in jobs(owner):
        times_s, in_frames_s[:] = [], [0.0]
        for _ in range(count):
            before_s, answer = page_cpu_s(), job()
            times_s.append(page_cpu_s() - before_s)
            assert answer.ok, answer.text
        figures = statistics.median(times_s), max(in_frames_s)
        print(line(title, *(f"{1000 * each:.1f}" for each in figures)), flush=True)


def weigh(box: Box) -> None:
    def status_mb(field: str) -> str:
        text = Path(f"/proc/{pid}/status").read_text()
        kilobytes = int(re.search(rf"{field}:\s*(\d+)", text)[1])
        return f"{kilobytes * 1024 / 1e6:.0f}"

    print(heading("The service's own process", "Peak, MB", "Afterwards, MB"))
    with started(box.home, box.config) as (pid, *_):
        time.sleep(10)
        print(line("Before the first visitor", "", status_mb("VmRSS")))
        owner = box.owner()
        for title, job, _ in jobs(owner):
            Path(f"/proc/{pid}/clear_refs").write_text("5")  # forgets the peak so far
            assert job().ok and owner.get("/").ok
            if title.startswith(("Box", "Logging", "Enrolling", "Making")):
                print(line(title, status_mb("VmHWM"), status_mb("VmRSS")), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=limits.MAX_PEOPLE)
    parser.add_argument("--records", type=int, default=1_000_000)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        (stage := Stage(Path(name, "stage"), frames=20_000)).show(ADA)
        fill(home := Path(name, "usual"), 1000, 20_000)
        weigh(Box(home, stage))
        limits.MAX_LOG_RECORDS = args.records  # more than a real log may hold
        fill(home := Path(name, "large"), args.people, args.records)
        print(f"\n{args.people:,} people and {args.records:,} records")
        with Box(home, stage, fps=10).running() as box:
            time_pages(box)


if __name__ == "__main__":
    main()
