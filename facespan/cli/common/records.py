"""A track as the commands print it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from edge.results import Track


def pixels(values: Iterable[float]) -> list[float]:
    return [round(float(value), 2) for value in values]


def track_record(track: Track) -> dict[str, object]:
    return {
        "name": track.name,
        "score": round(float(track.score), 4),
        "reason": track.reason,
        "frames": track.frames,
        "box": pixels(track.box),
        "track": track.id,
        "prompt": track.prompt,
    }


def verdict_text(track: Track) -> str:
    return f"{track.name or 'not named'} ({track.reason}, score {track.score:.2f})"


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
