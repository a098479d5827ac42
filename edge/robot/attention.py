"""Which one face a robot should look at."""

import math
from collections.abc import Mapping

CLEARLY_NEARER = 0.75  # A rival must be within this share of the primary's distance,
RIVAL_S = 1.0  # for this long.
HIDDEN_S = 0.7  # How long a hidden primary is waited for while others are in view.


class Attention:
    """The nearest face, kept until it has gone or another has long been clearly nearer."""

    def __init__(self) -> None:
        self._primary: int | None = None
        self._seen_s = -math.inf
        self._nearer_since_s: dict[int, float] = {}

    def primary(self, distances_m: Mapping[int, float], captured_s: float) -> int | None:
        """`distances_m` has the tracks in one frame. The answer may be a hidden track."""
        if self._primary is not None and self._primary in distances_m:
            self._seen_s = captured_s
            self._nearer_since_s = {
                track_id: self._nearer_since_s.get(track_id, captured_s)
                for track_id, distance_m in distances_m.items()
                if distance_m < CLEARLY_NEARER * distances_m[self._primary]
            }
            heirs = [who for who, s in self._nearer_since_s.items() if captured_s - s >= RIVAL_S]
        else:
            heirs = [] if 0 <= captured_s - self._seen_s < HIDDEN_S else list(distances_m)
        if heirs:
            self._primary = min(heirs, key=distances_m.__getitem__)
            self._seen_s, self._nearer_since_s = captured_s, {}
        return self._primary
