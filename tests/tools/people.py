"""Synthetic people, as enrolment takes and as frames."""

from functools import cache

from edge.synthetic.people import DISTINCT
from edge.synthetic.scene import Figure, render

ADA, BEN, CY, DEE, *STRANGERS = DISTINCT


@cache
def _frame(figures, size, noise_seed):
    return render(figures, size, noise_seed)


def frame(*figures, size=(320, 240), noise_seed=0):
    figures = tuple(f if isinstance(f, Figure) else Figure(f) for f in figures)
    return _frame(figures, size, noise_seed).copy()


def take(seed, **place):
    poses = (-18, 0.3), (0, 0), (18, -0.3)
    return [frame(Figure(seed, turn_deg=turn, light=light, **place)) for turn, light in poses]


def visit(seed, frames=6):
    poses = [Figure(seed, x=150 + 3 * n, turn_deg=4 * n - 10, light=0.2) for n in range(6)]
    return [frame(poses[n % 6], noise_seed=n % 6) for n in range(frames)]


def play(recognizer, frames, start_s=0.0):
    """The tracks in each frame, at 10 frames a second."""
    return [recognizer.process(each, start_s + n / 10) for n, each in enumerate(frames)]


def names(played):
    return [[track.name for track in tracks] for tracks in played]
