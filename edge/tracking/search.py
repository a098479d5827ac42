"""When and where one camera searches for faces that it does not follow yet."""

import math
from collections.abc import Callable
from enum import Enum, auto

from edge.finding.face import Face, Placement
from edge.finding.finder import Finder
from edge.finding.scanner import LEAST_LOGIT, Tile, far_tiles
from edge.picture import Picture
from edge.tracking.motion import Change, Sketch

# Pauses fall just short of whole frames at the usual rates.
SWEEP_EVERY_S = 0.99  # Changed or not, since a face may have been missed by a hair.
BUSY_EVERY_S = 0.49
BUSY_LOGIT = 2.0  # Fainter guesses are mostly clothes and hands, and wait for a sweep.
# After so many searches in a row found nobody, what moves is leaves or someone's back.
FRUITLESS, RESTLESS_EVERY_S = 3, 0.09
NEW_PICTURE = 0.5  # This share of changed cells is searched even in a pause.

TILE_EVERY_S, BUSY_TILE_EVERY_S = 0.09, 0.49
CALM_TILE_S = 2.0  # A tile in which nothing changed waits this much longer for its turn.
MOST_TILES_AT_ONCE = 12


class Following(Enum):
    LOST = auto()  # A face of the frame before is missing.
    WAITING = auto()  # For anyone, or for a hidden face.
    BUSY = auto()  # Everyone known is followed.


class Search:
    """Serves frames of one size, with time running forwards.

    `in_zone(point, margin)` says where faces count.
    """

    def __init__(
        self, finder: Finder, picture: Picture, in_zone: Callable[[complex, float], bool]
    ) -> None:
        self._finder, self._in_zone = finder, in_zone
        # Changes count from the last search, so that even the slowest adds up.
        self._searched: Sketch | None = None
        self._searched_s = self._swept_s = self._tiled_s = -math.inf
        self._fruitless = 0
        tiles = [tile for tile in far_tiles(picture) if self._reaches_zone(tile)]
        self._due_s = dict.fromkeys(tiles, -math.inf)
        self._calm: set[Tile] = set()

    def newcomers(
        self, picture: Picture, sketch: Sketch, now_s: float, known: list[Face], state: Following
    ) -> list[Face]:
        first, faces = self._searched is None, list[Face]()
        if (guesses := self._guesses(picture, sketch, now_s, state)) is not None:
            faces = self._confirmed(picture, guesses, known)
            in_a_row = now_s - self._searched_s < 2 * RESTLESS_EVERY_S and state != Following.LOST
            self._fruitless = self._fruitless + 1 if in_a_row and not faces else 0
            self._searched, self._searched_s = sketch, now_s
        if first and (known or faces):
            self._tiled_s = now_s
        elif now_s - self._tiled_s >= (BUSY_TILE_EVERY_S if known or faces else TILE_EVERY_S):
            # The first frame may be the only one, as a photo is.
            for tile in self._next_tiles(now_s, MOST_TILES_AT_ONCE if first else 1):
                guesses = self._finder.propose_far(picture, tile)
                faces += self._confirmed(picture, guesses, known + faces)
        return faces

    def _guesses(
        self, picture: Picture, sketch: Sketch, now_s: float, state: Following
    ) -> list[Placement] | None:
        """None if the frame is not worth a search."""
        change = self._searched and Change(self._searched, sketch)
        due = state == Following.LOST or now_s - self._swept_s >= SWEEP_EVERY_S
        if due or not change:
            guesses, self._swept_s = self._finder.propose(picture), now_s
        elif change.share > (NEW_PICTURE if self._is_resting(now_s, state) else 0):
            least_logit = BUSY_LOGIT if state == Following.BUSY else LEAST_LOGIT
            guesses = self._finder.propose(picture, least_logit)
            guesses = [g for g in guesses if change.touches(g.centre, g.width * (0.5 + 0.5j))]
        else:
            return None
        for tile in [tile for tile in self._calm if change and change.touches(*_extent(tile))]:
            self._calm.remove(tile)
            self._due_s[tile] -= CALM_TILE_S
        return guesses

    def _is_resting(self, now_s: float, state: Following) -> bool:
        restless_s = RESTLESS_EVERY_S if self._fruitless >= FRUITLESS else 0
        pause_s = BUSY_EVERY_S if state == Following.BUSY else restless_s
        return 0 < now_s - self._searched_s < pause_s

    def _next_tiles(self, now_s: float, most: int) -> list[Tile]:
        tiles = sorted(self._due_s, key=self._due_s.__getitem__)[:most]
        tiles = [tile for tile in tiles if self._due_s[tile] <= now_s]
        for tile in tiles:
            self._due_s[tile], self._tiled_s = now_s + CALM_TILE_S, now_s
            self._calm.add(tile)
        return tiles

    def _confirmed(
        self, picture: Picture, guesses: list[Placement], known: list[Face]
    ) -> list[Face]:
        guesses = [guess for guess in guesses if self._in_zone(guess.centre, guess.width / 2)]
        faces = self._finder.confirm(picture, guesses, known)
        return [face for face in faces if self._in_zone(face.placement.centre, 0)]

    def _reaches_zone(self, tile: Tile) -> bool:
        centre, half_sides = _extent(tile)
        return self._in_zone(centre, max(half_sides.real, half_sides.imag))


def _extent(tile: Tile) -> tuple[complex, complex]:
    """A tile's centre and half sides, in the frame's pixels."""
    step, origin = tile.placement
    half_sides = step * complex(tile.width, tile.height) / 2
    return origin + half_sides, half_sides
