"""The whole service with 1,000 people: its start, its memory, and what an empty scene costs.

python -m benchmarks.service [--source CAMERA] [--seconds S]

Without --source it needs GStreamer's RTSP server (see .ci/run), which sends H.264 at 640x480 and
30 frames a second. A camera that is given should look at an empty scene.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from edge.model import Model
from edge.packs.pack import Pack
from edge.synthetic.clips import posing
from edge.synthetic.people import DISTINCT
from edge.synthetic.scene import Figure, render
from facespan import Recognizer
from facespan.bench.crowd import add_crowd
from facespan.bench.timing import heading, line
from firmware_host.service import client
from firmware_host.sources.cameras import camera_frames
from firmware_host.sources.frame import Wishes
from tests.service.cameras import PASSWORD, USER, Stage, rtsp_server
from tests.service.tools import Manager, children_of, free_port
from tests.tools.controller import Controller
from tests.tools.system import wait_for

PEOPLE, STARTS, SIZE = 1000, 5, (640, 480)
EMPTY = [render([], SIZE, noise_seed) for noise_seed in range(8)]
VISIT = [render([Figure(DISTINCT[0], 320, 220, 180, turn_deg=t)], SIZE) for t in range(-18, 19, 3)]


def cpu_s(pid: int) -> float:
    """Of all its threads, by the clock that clock_getcpuclockid(3) gives on Linux."""
    return time.clock_gettime(~pid << 3 | 2)


def memory_mb(pids: list[int]) -> tuple[float, float]:
    """What these processes hold in RAM together: of their own, and of files such as libraries."""
    anonymous_kb, files_kb = 0, dict[tuple[str, str], int]()
    for pid in pids:
        for words in map(str.split, Path(f"/proc/{pid}/smaps").read_text().splitlines()):
            if not words[0].endswith(":"):
                piece = " ".join(words[5:]), words[2]
            elif words[0] == "Rss:":
                resident_kb = int(words[1])
            elif words[0] == "Anonymous:":
                anonymous_kb += int(words[1])
                # Two processes hold much the same pages of a library, so the larger part stands.
                files_kb[piece] = max(files_kb.get(piece, 0), resident_kb - int(words[1]))
    return anonymous_kb * 1024 / 1e6, sum(files_kb.values()) * 1024 / 1e6


def resident_mb(pid: int) -> float:
    pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6


@contextmanager
def started(home: Path, config: Path) -> Iterator[tuple[int, float, float]]:
    """The service's process id, and the wall and CPU seconds until it told systemd READY=1."""
    with tempfile.TemporaryDirectory() as folder, closing(Manager(Path(folder), 30)) as manager:
        words = sys.executable, "-m", "facespan", "--home", home, "run", "--config", config
        variables = {**os.environ, **manager.environment, "GPIOZERO_PIN_FACTORY": "mock"}
        began_s = time.monotonic()
        with subprocess.Popen(words, env=variables, stdout=subprocess.DEVNULL) as process:
            try:
                while not manager.ready.wait(1):
                    assert process.poll() is None
                yield process.pid, time.monotonic() - began_s, cpu_s(process.pid)
            finally:
                process.terminate()


def decoding_share(source: str, seconds: float) -> float:
    """Of a core, to take every frame from the camera and use only one a second."""
    with closing(camera_frames(source, Wishes(interval_s=1.0))) as frames:
        began_s, spent_s = next(frames).captured_s, time.process_time()
        ended_s = next(f.captured_s for f in frames if f.captured_s > began_s + seconds)
        return (time.process_time() - spent_s) / (ended_s - began_s)


def measure(home: Path, text: str, stage: Stage | None, seconds: float) -> list[str]:
    admin, metrics = free_port(), free_port()
    config = home.with_name("facespan.toml")
    config.write_text(f"{text}\n[admin]\nport = {admin}\n[metrics]\nport = {metrics}\n")
    starts = []
    for _ in range(STARTS + 1):
        with started(home, config) as (_, *times_s):
            starts.append(times_s)
    wall_s, start_cpu_s = map(statistics.median, zip(*starts[1:], strict=True))
    with started(home, config) as (pid, *_):
        wait_for(lambda: client.health(home)["cameras"]["front"]["frames"])
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        for port in admin, metrics:  # The admin page is loaded for its first visitor.
            direct.open(f"http://127.0.0.1:{port}/").read()
        if stage:
            stage.show(VISIT)
            time.sleep(5)
            stage.show(EMPTY)
        time.sleep(5)
        pids = [pid, *children_of(pid)]
        before_s = list(map(cpu_s, pids))
        time.sleep(seconds)
        shares = [(cpu_s(p) - was_s) / seconds for p, was_s in zip(pids, before_s, strict=True)]
        health = client.health(home)
        assert health["ok"] and health["people"] == PEOPLE, health
        sizes = " + ".join(f"{resident_mb(each):.0f}" for each in pids)
        own_mb, files_mb = memory_mb(pids)
        return [
            f"{start_cpu_s:.2f} s ({wall_s:.2f} s)",
            f"{own_mb + files_mb:.0f} MB ({own_mb:.0f} + {files_mb:.0f})",
            f"{sizes} MB",
            *(f"{share:.1%}" for share in shares),
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--source")
    parser.add_argument("--seconds", type=float, default=20.0)
    args = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        with Recognizer(home := folder / "home") as recognizer:
            recognizer.enroll("Ada", posing(DISTINCT[0]))
        add_crowd(home, Model(Pack.load()), PEOPLE - 1)
        source, stage = args.source, None
        if source is None:
            (stage := Stage(folder / "stage")).show(EMPTY)
            port = stack.enter_context(rtsp_server(stage, fps=30))
            source = f"rtsp://{USER}:{PASSWORD}@127.0.0.1:{port}/front"
        camera = f'[cameras.front]\nsource = "{source}"\n'
        setups = {
            "Watch, serial": f'{camera}[serial]\nport = "{Controller(folder / "port").path}"',
            "Door, GPIO relay": f'mode = "door"\n{camera}[gpio]\nrelay = 17',
        }
        sizes = "Memory (own + files)", "RSS, service + capture"
        print(heading("Mode", "Ready, CPU (wall)", *sizes, "Empty scene, service", "Capture"))
        for title, text in setups.items():
            print(line(title, *measure(home, text, stage, args.seconds)), flush=True)
        share = decoding_share(source, args.seconds)
        print(f"\nOf the capture, {share:.1%} is reading and decoding.")


if __name__ == "__main__":
    main()
