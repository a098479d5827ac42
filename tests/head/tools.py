from edge.synthetic.scene import Figure
from tests.tools.people import frame

EMPTY = frame()


def turning(seed):
    return [frame(Figure(seed, turn_deg=turn, light=turn / 60)) for turn in range(-20, 21, 4)]


def events_in(head, frames, start_s=0.0, **camera):
    """At 10 frames a second."""
    reports = [head.see(each, start_s + n / 10, **camera) for n, each in enumerate(frames)]
    return [event for report in reports for event in report.events]


def kinds(events):
    return [event.kind for event in events]
