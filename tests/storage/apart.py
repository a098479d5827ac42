"""Jobs in forks of a warm process, which cost milliseconds and may crash.

A process with threads cannot fork safely, so tests start each rig as a program of its own.
"""

import ctypes
import io
import json
import os
import resource
import signal
import subprocess
import sys
import traceback
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import cv2

from edge.errors import FacespanError
from facespan.cli.common.output import Output
from facespan.cli.main import parse

MORE_MEMORY_BYTES = 512 << 20
CPU_S = 20  # which leaves time to compile a kernel
_M_ARENA_MAX = -8


def rig(name, *words, inside=()):
    """The last line that a rig prints, which is JSON."""
    command = [*inside, sys.executable, "-m", f"tests.storage.{name}", *map(str, words)]
    done = subprocess.run(command, capture_output=True, text=True, cwd=Path(__file__).parents[2])
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def prepare_to_fork():
    cv2.setNumThreads(0)
    # Each thread's own heap would reserve 64 MB, and count against the cap with nothing in it.
    ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def fork(job):
    """Returns the child's id, and a pipe with what `job` gives to its argument, a line each."""
    reading, writing = os.pipe()
    if child := os.fork():
        os.close(writing)
        return child, os.fdopen(reading, "rb", buffering=0)

    def tell(text):
        os.write(writing, " ".join(text.split()).encode(errors="replace") + b"\n")

    try:
        job(tell)
    except FacespanError as error:
        tell(f"refused: {error}")
    except BaseException as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        tell(f"fault: {Path(place.filename).name}:{place.name} {error!r:.200}")
    finally:
        os._exit(0)


def capped(job, *, more_bytes=MORE_MEMORY_BYTES, cpu_s=CPU_S):
    """ "done", or "refused: " or "fault: " and the cause."""

    def under_caps(tell):
        held_bytes = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (held_bytes + more_bytes,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (cpu_s, cpu_s + 1))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        signal.alarm(120)  # for a wait that takes no CPU
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            job()
        tell("done")

    child, lines = fork(under_caps)
    with lines:
        outcome = lines.read().decode().strip()
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    return f"fault: {signal.Signals(-status).name}" if status else outcome


def obey(home, *words):
    """A command without `main`, which would report running out of memory as a refusal."""
    args = parse(["--home", str(home), *map(str, words)])
    return args.run(args, Output(as_json=False))
