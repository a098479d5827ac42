"""Runs the real service, with the site in place of its camera's process, and takes its measure."""

import gc
import logging
import os
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks.soak.clock import Clock
from benchmarks.soak.site import Site
from facespan.cli.run import warm_recognizer
from firmware_host.memory import release_freed_memory
from firmware_host.service import station
from firmware_host.service.config import read_settings
from firmware_host.service.runner import Runner
from firmware_host.sources.frame import Frame
from tests.tools.visitors import FPS

SHARES = {"door": 0.8, "watch": 0.1, "robot": 0.1}  # of the frames
SAMPLES = 10  # in each mode; growth counts from the third, when caches have filled
SETTLED = 2
MOST_GROWTH_MB, MOST_GROWTH_OBJECTS = 4.0, 4000


class Sample(NamedTuple):
    own_mb: float  # in RAM, less the pages of files, which Linux drops and reads again at will
    objects: int
    threads: int
    files: int

    @classmethod
    def now(cls) -> "Sample":
        gc.collect()
        release_freed_memory()
        _, resident, of_files, *_ = map(int, Path("/proc/self/statm").read_text().split())
        counts = (len(list(Path("/proc/self", each).iterdir())) for each in ("task", "fd"))
        return cls(
            (resident - of_files) * os.sysconf("SC_PAGESIZE") / 1e6,
            sys.getallocatedblocks(),
            *counts,
        )


class Film:
    """A `CameraFeed` whose every frame moves the clock, the site and the controller on."""

    finished, up, fault, pid, old_frames, reopenings = False, True, None, None, 0, 0
    script: Iterator[Frame | None]
    interval_s = 0.0

    def __init__(self, name: str, settings: object, arrived: threading.Event) -> None:
        self._arrived = arrived

    def __exit__(self, *_: object) -> None:
        pass

    def wish(self, interval_s: float, exposure_stops: float) -> None:
        Film.interval_s = interval_s

    def take(self) -> Frame | None:
        self._arrived.set()
        return next(self.script, None)


class Soak:
    def __init__(self, clock: Clock, runner: Runner, site: Site, config: Path) -> None:
        self._clock, self._runner, self._site, self._config = clock, runner, site, config
        self._images = site.frames()
        self.samples: dict[str, list[Sample]] = {mode: [] for mode in SHARES}

    def script(self, frames: int) -> Iterator[Frame | None]:
        for mode, share in SHARES.items():
            yield from self._reload(mode, 0)
            for number in range(SAMPLES):
                if number > SAMPLES / 2:  # Not sooner, since reopening would hide a mode's leak.
                    yield from self._reload(mode, number)
                for _ in range(round(frames * share / SAMPLES)):
                    yield self._step()
                while not (self._site.calm and all(self._runner.service.mode.links().values())):
                    yield self._step()
                self.samples[mode].append(Sample.now())
                print(mode, self._site.counts["frames"], self.samples[mode][-1], file=sys.stderr)
        self._runner.stop()

    def _reload(self, mode: str, variant: int) -> Iterator[None]:
        write_settings(self._config, mode, variant)
        self._runner.reload()
        yield None

    def _step(self) -> Frame:
        site, service = self._site, self._runner.service
        site.controller.serve()
        site.follow_plans()
        is_door = service.settings.mode == "door"
        if not is_door and site.controller.plugged_in and not service.mode.links()["serial"]:
            time.sleep(0.01)  # these links retry in real time
        self._clock.advance(max(Film.interval_s, 1 / FPS), with_door_link=is_door)
        site.counts["frames"] += 1
        captured_s = time.monotonic()
        return Frame(next(self._images), captured_s)


def write_settings(config: Path, mode: str, variant: int) -> None:
    """Each variant reopens the mode and its link."""
    config.write_text(
        f'mode = "{mode}"\nliveness = true\n[cameras.front]\nsource = "picamera2"\n'
        f'[serial]\nport = "{config.with_name("port")}"\n[gpio]\nunlock_s = {3 + variant}\n'
    )


def soak(clock: Clock, data: Path, frames: int, gap_s: float, seed: int) -> bool:
    logging.disable(logging.WARNING)  # each dropped link is one
    station.CameraFeed = Film
    with tempfile.TemporaryDirectory() as folder:
        home, config, began_s = Path(folder, "home"), Path(folder, "facespan.toml"), clock.now_s()
        write_settings(config, "door", 0)
        read = partial(read_settings, config)
        with Runner(home, read(), partial(warm_recognizer, home), read) as runner:
            site = Site(data, runner.service, config.with_name("port"), gap_s, seed)
            run = Soak(clock, runner, site, config)
            Film.script = run.script(frames)
            with runner.service.news.subscribe(site.check_decision):
                runner.run()
    hours, cpu_s = (clock.now_s() - began_s) / 3600, time.process_time()
    print(
        f"{hours:.1f} simulated hours in {cpu_s:.0f} s of processor time, {runner.reloads} reloads"
    )
    return report(site, run.samples)


def report(site: Site, samples: dict[str, list[Sample]]) -> bool:
    for what, count in sorted(site.counts.items()):
        print(f"{count:9,} {what}")
    print(f"{len(site.wrong_grants):9,} wrong grants", *site.wrong_grants, sep="\n")
    flat = True
    for mode, taken in samples.items():
        first, last = taken[SETTLED], taken[-1]
        changes = zip(Sample._fields, first, last, strict=True)
        print(f"{mode}:", ", ".join(f"{what} {a:.7g} to {b:.7g}" for what, a, b in changes))
        # The least of the last few, since another thread may have a file open for a moment.
        last = Sample(*map(min, *taken[-3:]))
        flat &= (
            last.own_mb - first.own_mb < MOST_GROWTH_MB
            and last.objects - first.objects < MOST_GROWTH_OBJECTS
            and last.threads <= first.threads
            and last.files <= first.files
        )
    return flat and site.counts["unlocks"] > 0 and not site.wrong_grants
