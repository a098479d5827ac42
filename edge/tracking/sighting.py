"""One face in one frame, before it is known whose it is."""

from typing import NamedTuple

from edge.finding.face import Face
from edge.finding.finder import SURE_SCORE
from edge.model import Model, View
from edge.picture import Picture
from edge.quality import TO_RECOGNISE, Glance
from edge.results import Reason


class Sighting(NamedTuple):
    face: Face
    glance: Glance
    view: View
    fault: Reason | None
    shaken: bool  # The camera was moving, which may have smeared the view with no fault to show.

    @classmethod
    def of(
        cls, model: Model, picture: Picture, face: Face, glance: Glance | None, *, shaken: bool
    ) -> "Sighting":
        glance = glance or Glance(picture, face)
        return cls(face, glance, model.view(picture, face), glance.fault(TO_RECOGNISE), shaken)

    @property
    def whole(self) -> bool:
        """Whether it would pass for a new face. One that is smeared or partly hidden does not."""
        return self.face.score >= SURE_SCORE
