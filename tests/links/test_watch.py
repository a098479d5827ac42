"""The loop and its reports, with scripted tracks in place of vision."""

import threading
import time

import numpy as np
import pytest

from edge import limits
from edge.errors import SourceError
from edge.results import Reason, Track
from firmware_host.links.serial_link import SerialLink
from firmware_host.sources.frame import Frame
from firmware_host.sources.source import Source
from firmware_host.watch.reporting import Reporter, SerialReporter
from tests.tools.bare_loop import watch
from tests.tools.system import wait_for


def track(name, score=0.9, camera="1"):
    reason = Reason.MATCH if name else Reason.UNKNOWN
    return Track(7, name, score, reason, (0, 0, 50, 50), 1, camera=camera)


def recording(count, failure=None):
    def frames():
        yield from (Frame(np.full((2, 2), n, np.uint8), n / 100) for n in range(count))
        if failure:
            raise failure

    return Source("clip", False, frames)


def ada_from_the_third_frame(image, captured_s, *, camera):
    return [track("Ada" if image[0, 0] >= 2 else None, camera=camera)]


@pytest.fixture
def told():
    return []


@pytest.fixture
def reporter(told):
    return Reporter(lambda sighting: told.append((sighting.event, sighting.track.name)))


def test_only_changes_are_told_and_a_short_absence_is_no_departure(reporter, told):
    back_s = 1 + 0.9 * limits.TRACK_MEMORY_S
    script = [(0, [track(None)]), (0.5, [track("Ada")]), (1, [track("Ada", 0.95)]), (back_s, [])]
    for at_s, tracks in [*script, (back_s, [track("Ada")]), (back_s + 1, [])]:
        reporter.see(tracks, at_s)
        reporter.see_off(at_s)
    assert told == [("face", None), ("face", "Ada")]
    for _ in range(2):
        reporter.see_off(back_s + 1.1 * limits.TRACK_MEMORY_S)
    assert told[2:] == [("gone", "Ada")]


def test_two_sources_reach_the_controller_under_their_own_cameras(controller):
    readied = []
    with SerialLink(controller.path, 115200) as link:
        sources = {"1": recording(5), "2": recording(2)}
        reporters, stop = [SerialReporter(link)], threading.Event()
        watch(sources, ada_from_the_third_frame, reporters, stop, lambda: readied.append(1))
    sync, *rest = controller.messages()
    assert (sync.kind, readied) == ("SYNC", [1])
    assert [m.sequence for m in rest] == [1, 2, 3, 4, 5]
    assert sorted([(m.kind, *m.fields) for m in rest], key=lambda line: line[1]) == [
        ("FACE", "1", "7", "unknown", "0.900", ""),
        ("FACE", "1", "7", "match", "0.900", "Ada"),
        ("GONE", "1", "7", "match", "0.900", "Ada"),
        ("FACE", "2", "7", "unknown", "0.900", ""),
        ("GONE", "2", "7", "unknown", "0.900", ""),
    ]


def test_a_failing_source_ends_the_loop_and_nobody_stays_present(reporter, told):
    sources = {"1": recording(3, SourceError("unplugged"))}
    with pytest.raises(SourceError, match="unplugged"):
        watch(sources, ada_from_the_third_frame, [reporter], threading.Event())
    assert told == [("face", None), ("face", "Ada"), ("gone", "Ada")]


def test_stopping_ends_a_long_source_and_its_thread(reporter, told):
    stop, threads = threading.Event(), threading.active_count()
    watch({"1": recording(200)}, ada_from_the_third_frame, [reporter], stop, ready=stop.set)
    assert told == [("face", None), ("gone", None)]
    assert threading.active_count() == threads


@pytest.mark.parametrize("still_there", [False, True])
@pytest.mark.parametrize("fault", ["fc11 stalled vision", "fc18 replugged port"])
def test_fc11_fc18_after_a_fault_the_controller_hears_only_the_present(
    controller, fault, still_there
):
    with SerialLink(controller.path, 115200) as link:
        reporter = SerialReporter(link)
        if "stalled" in fault:
            reporter.see([track("Ada")], time.monotonic() - 30)
            wait_for(lambda: link.lapses == 2)
        else:
            controller.unplug()
            wait_for(lambda: not link.connected)
            reporter.see([track("Ada")], time.monotonic())
            controller.plug_in()
            wait_for(lambda: link.lapses)
        reporter.see([track("Ada")] if still_there else [], time.monotonic())
    assert controller.verdicts() == [("SYNC", None)] + [("FACE", "Ada")] * still_there
