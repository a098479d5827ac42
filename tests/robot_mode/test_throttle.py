import subprocess
import sys
from itertools import pairwise

import pytest

from edge import limits
from firmware_host.robot.throttle import Throttle, cpu_s


def simulated(percent, frame_cost_s, capture_share=0.0):
    """The service's loop for a minute: when each frame was taken, and the CPU used by then."""
    now_s, used_s, frames = 0.0, 30.0, []
    throttle = Throttle(percent, lambda: used_s + capture_share * now_s)
    while now_s < 60:
        if (rest_s := throttle.rest_s(now_s)) > 0:
            now_s += min(rest_s, 0.1) + 0.001
        else:
            throttle.note_frame(now_s)
            frames.append((now_s, used_s + capture_share * now_s))
            used_s += (cost_s := frame_cost_s(now_s))
            now_s += max(cost_s, 1 / 30)
    return frames


def percent_of(frames):
    (first_s, first_cpu_s), (last_s, last_cpu_s) = frames[0], frames[-1]
    return 100 * (last_cpu_s - first_cpu_s) / (last_s - first_s)


@pytest.mark.parametrize("percent", [10, 25, 80])
def test_the_share_is_kept_and_used_with_the_capture_counted(percent):
    assert percent_of(simulated(percent, lambda _: 0.04, 0.05)) == pytest.approx(percent, rel=0.02)


def test_a_quiet_time_earns_no_burst():
    frames = simulated(20, lambda now_s: 0.04 if now_s > 50 else 0.001)
    assert percent_of([frame for frame in frames if 50 < frame[0] < 52]) < 22


def test_a_share_that_cannot_be_kept_is_reported_once_and_does_not_blind_the_robot(caplog):
    times_s = [at_s for at_s, _ in simulated(10, lambda _: 0.04, 0.3)]
    assert max(b - a for a, b in pairwise(times_s)) < limits.MAX_REST_S + 0.01
    assert caplog.text.count("cannot keep to 10%") == 1


def test_a_childs_time_counts_while_it_lives_and_afterwards():
    work = "import time\nwhile time.process_time() < 0.3: pass\nprint(flush=True)\ninput()"
    before_s, pipe = cpu_s([]), subprocess.PIPE
    with subprocess.Popen([sys.executable, "-c", work], stdin=pipe, stdout=pipe) as child:
        child.stdout.readline()
        assert cpu_s([child.pid]) - cpu_s([]) > 0.25
        child.communicate(b"\n")
    assert cpu_s([child.pid]) - before_s > 0.25
