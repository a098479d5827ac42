"""From a grey frame to its faces."""

from collections.abc import Iterable, Sequence

import numpy as np

from edge.finding.face import Face, Placement
from edge.finding.locator import Locator
from edge.finding.pyramid import Pyramid
from edge.finding.scanner import LEAST_LOGIT, SAME_FACE, Scanner, Tile
from edge.finding.spots import SpotFinder, patterns_of
from edge.limits import MAX_FACES
from edge.packs.pack import Pack
from edge.spares import Spares

SURE_SCORE = 0.998  # A new face needs this,
FOLLOWED_SCORE = 0.8  # and one that was there a moment ago needs this.
HOPELESS_SCORE = 0.1
SETTLED = 0.1  # Points are at their best when the guess was within this many face widths.
MOST_LOOKS = 3
PART_OF_FACE = 0.6  # In face widths.


class Finder:
    """Any number of threads may use it."""

    def __init__(self, pack: Pack) -> None:
        self._scanners = Spares(lambda: Scanner(pack))
        self._locators = Spares(lambda: Locator(pack))
        self.spots = SpotFinder(patterns_of(pack))

    def find(self, grey: np.ndarray) -> list[Face]:
        """Every face, from left to right, with its pupils and nostrils on their spots."""
        pyramid = Pyramid(grey)
        faces = [self.spots.refine(pyramid, face) for face in self.search(pyramid)]
        return sorted(faces, key=lambda face: face.placement.centre.real)

    def search(self, pyramid: Pyramid) -> list[Face]:
        return self.confirm(pyramid, self.propose(pyramid))

    def propose(self, pyramid: Pyramid, least_logit: float = LEAST_LOGIT) -> list[Placement]:
        return self._scanners.use(Scanner.propose, pyramid, least_logit)

    def propose_far(self, pyramid: Pyramid, tile: Tile) -> list[Placement]:
        return self._scanners.use(Scanner.propose_far, pyramid, tile)

    def confirm(
        self, pyramid: Pyramid, guesses: Iterable[Placement], known: Sequence[Face] = ()
    ) -> list[Face]:
        """The faces at these guesses that are not `known` already."""
        faces = list(known)
        for guess in guesses:
            if len(faces) < MAX_FACES and not overlaps(guess, faces):
                face = self._settle(pyramid, guess, least_looks=2)
                if face.score >= SURE_SCORE and not overlaps(face.placement, faces):
                    faces.append(face)
        return faces[len(known) :]

    def follow(self, pyramid: Pyramid, earlier: Placement) -> Face | None:
        """The face near where one was, with no search."""
        face = self._settle(pyramid, earlier, least_looks=1)
        return face if face.score >= FOLLOWED_SCORE else None

    def _settle(self, pyramid: Pyramid, guess: Placement, least_looks: int) -> Face:
        for look in range(1, MOST_LOOKS + 1):
            face = self._locators.use(Locator.locate, pyramid, guess)
            centre = face.placement.centre
            if not (0 <= centre.real < pyramid.width and 0 <= centre.imag < pyramid.height):
                return Face(face.points, 0.0)  # A frame's repeated edge can look like anything.
            if face.score < HOPELESS_SCORE:
                break
            moved = max(guess.distance(face.placement), abs(face.placement.step / guess.step - 1))
            if look >= least_looks and moved < SETTLED:
                break
            guess = face.placement
        return face


def overlaps(placement: Placement, faces: Sequence[Face]) -> bool:
    """Whether this is one of the faces again, or a small part of one."""
    return any(
        placement.distance(face.placement)
        < (PART_OF_FACE if placement.width < face.placement.width / 2 else SAME_FACE)
        for face in faces
    )
