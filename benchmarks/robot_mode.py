"""How the pan-tilt example settles, and how well `--cpu-percent` is kept.

python -m benchmarks.robot_mode [--source CAMERA] [--seconds S]
"""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

import facespan
from benchmarks.table import heading, line
from edge.synthetic.people import DISTINCT
from edge.synthetic.scene import Figure, render
from firmware_host.robot.throttle import cpu_s
from tests.robot_mode.pan_tilt import Servo, follow, rendered_face, response, still_face
from tests.tools.command import command
from tests.tools.media import write_video
from tests.tools.uno import build

FACE_DEG = np.array([20.0, -10.0])
SLOW = {"fps": 5, "latency_s": 0.25}


def settling(folder: Path) -> None:
    sketch = build(folder, "examples/pan_tilt")
    with facespan.Recognizer(folder / "home") as recognizer:
        cases = {
            "100 ms of dead time": (Servo(), still_face(FACE_DEG), {}),
            "The same, through the recogniser": (Servo(), rendered_face(recognizer, FACE_DEG), {}),
            "A time constant of 100 ms": (Servo(0, 0.1), still_face(FACE_DEG), {}),
            "200 ms of dead time": (Servo(0.2), still_face(FACE_DEG), {}),
            "Bearings 30% too large": (Servo(), still_face(FACE_DEG, gain=1.3), {}),
            "5 frames a second, 250 ms old": (Servo(), still_face(FACE_DEG), SLOW),
            "The same, with the age withheld": (
                Servo(),
                still_face(FACE_DEG, told_age=False, latency_s=SLOW["latency_s"]),
                SLOW,
            ),
        }
        print(heading("Case", "Settles, s", "Overshoot, degrees", "Swings"))
        for case, (servo, look, vision) in cases.items():
            result = response(follow(sketch, look, servo, seconds=6, **vision), FACE_DEG)
            print(
                line(case, f"{result.settling_s:.2f}", f"{result.overshoot_deg:.1f}", result.swings)
            )


def crowd_video(path: Path, seconds: float) -> Path:
    def figures(phase: float) -> list[Figure]:
        return [
            Figure(seed, 80 + 160 * (n % 4), 90 + 240 * (n // 4), 70, 15 * np.sin(phase + n))
            for n, seed in enumerate(DISTINCT[:8])
        ]

    phases = np.linspace(0, 2 * np.pi, 30, endpoint=False).tolist()
    second = [render(figures(phase), (640, 480), n) for n, phase in enumerate(phases)]
    return write_video(path, second * round(seconds + 10), 30)


def share(folder: Path, source: str, seconds: float, *options: object) -> tuple[float, float]:
    """The percentage of a core that the command and its children use, and frames a second."""
    words = "run", "--mode", "robot", "--json", "--report-rate", 60, "--source", source, *options
    with (folder / "printed").open("w+") as printed:
        run = subprocess.Popen(
            command(folder / "home", *words), stdout=printed, stderr=subprocess.PIPE
        )
        run.stderr.readline()
        time.sleep(3)
        tasks = Path(f"/proc/{run.pid}/task").glob("*/children")
        pids = [run.pid, *(int(pid) for task in tasks for pid in task.read_text().split())]
        start_s, before_s = time.monotonic(), cpu_s(pids)
        time.sleep(seconds)
        end_s, used_s = time.monotonic(), cpu_s(pids) - before_s
        run.terminate()
        run.communicate()
        printed.seek(0)
        times_s = {item["at_s"] for item in map(json.loads, printed) if item["event"] == "position"}
    frames = sum(start_s < at_s < end_s for at_s in times_s)
    return 100 * used_s / (end_s - start_s), frames / (end_s - start_s)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--source", help="with a face in view (default: a video of eight)")
    parser.add_argument("--seconds", type=float, default=20)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        settling(folder := Path(name))
        source = args.source or str(crowd_video(folder / "crowd.mp4", args.seconds))
        print("", heading("Cap, %", "Used, %", "Frames a second"), sep="\n")
        for percent in 5, 10, 20, None:
            cap = ("--cpu-percent", percent) if percent else ()
            used, fps = share(folder, source, args.seconds, *cap)
            print(line(percent, f"{used:.1f}", f"{fps:.1f}"), flush=True)


if __name__ == "__main__":
    main()
