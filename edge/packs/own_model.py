"""A pack around someone else's model: our finder, its features, and thresholds made for them."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from edge import limits
from edge.deciding.calibrate import Subject, best_tries, calibrate, trial_of
from edge.deciding.calibration import Calibration, Tail, stretched
from edge.deciding.method import Method
from edge.deciding.prior import method_from
from edge.deciding.sitter import SIDE, Sitter
from edge.enrolling.subject import RIVAL_WIDTH
from edge.errors import DatasetError
from edge.features.onnx import OnnxFeatures
from edge.finding.face import CENTRE, WIDTH, Placement
from edge.finding.finder import Finder
from edge.packs.known import KnownModel
from edge.packs.pack import Pack
from edge.picture import Picture
from edge.quality import TO_ENROL, Glance

PORTRAIT = Placement.square(CENTRE, 3 * WIDTH, SIDE)
# A folder of assorted people holds few look-alikes. With MobileFaceNet, the shipped levels of a
# visit are 1.11 to 1.32 times those of 200 or 600 of FairFace's people taken at random.
VISIT_MARGIN, VIEW_MARGIN = 1.33, 1.2
CHECKED_RATE, LEAST_NAMED = 1e-5, 0.5  # A model must pass this much to be worth a pack.
REPLACED_ARRAYS = "features.", "matching.", "pattern."


class Thresholds(NamedTuple):
    method: Method
    calibration: Calibration
    people: int  # Who played the strangers.

    @classmethod
    def shipped_for(cls, model: KnownModel) -> "Thresholds":
        prior = Pack.load(model.prior_folder)
        return cls(
            Method(prior.array("matching.constraints"), **prior.settings["matching"]),
            Calibration.from_settings(prior.settings["calibration"]),
            prior.settings["people"],
        )

    def settings(self) -> dict[str, Any]:
        return {
            "matching": self.method.settings(),
            "calibration": self.calibration.settings(),
            "people": self.people,
        }

    def arrays(self) -> dict[str, np.ndarray]:
        return {"matching.constraints": self.method.constraints}


def pack_around(
    base: Pack, name: str, features: OnnxFeatures, thresholds: Thresholds
) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """The settings and arrays of `base`, with this model in place of its features."""
    settings = base.settings | thresholds.settings() | {"features": {"kind": "onnx", "name": name}}
    kept = {each: base.array(each) for each in base.names if not each.startswith(REPLACED_ARRAYS)}
    return settings, kept | features.arrays() | thresholds.arrays()


def for_embeddings(method: Method) -> Method:
    """For a model that already tells people apart: one direction a set, and mild fixed constraints.

    A second direction is mostly a smeared frame, which other people's smeared frames match.
    Relearnt or full-strength constraints lower a person's own scores on another day.
    """
    weights = np.linalg.norm(method.constraints, axis=2, keepdims=True)
    return Method(method.constraints / np.sqrt(weights), reference_dimensions=1, input_dimensions=1)


def thresholds_from(
    photos: Iterable[np.ndarray], finder: Finder, features: OnnxFeatures
) -> Thresholds:
    """From one photo each of many people. A third give the constraints, and the rest the levels."""
    rng = np.random.default_rng(0)
    sitters = Sitter(finder, features), Sitter(finder, features, colour=True)
    people = []
    for photo in photos:
        if (portrait := _portrait(finder, Picture(photo))) is not None:
            grey, colour = (sitter.subject(portrait, rng) for sitter in sitters)
            people += [(grey, colour)] if grey and colour else []
    if len(people) < limits.MIN_CALIBRATION_FACES:
        raise DatasetError(
            f"only {len(people)} of the photos show one clear face, and thresholds need "
            f"{limits.MIN_CALIBRATION_FACES}, each of a different person"
        )
    method = for_embeddings(method_from([colour.visit[:1] for _, colour in people[::3]], rng))
    in_grey, in_colour = zip(*(p for at, p in enumerate(people) if at % 3), strict=True)
    calibration = _raised(calibrate(method, [[in_grey], [in_colour]]))
    _require_recognition(method, calibration, in_colour)
    return Thresholds(method, calibration, len(in_colour))


def _portrait(finder: Finder, picture: Picture) -> np.ndarray | None:
    """A square around the photo's main face, if it has one that could be enrolled."""
    faces = sorted(finder.search(picture), key=lambda face: -face.placement.width)
    if not faces or Glance(picture, faces[0]).fault(TO_ENROL):
        return None
    if any(face.placement.width > RIVAL_WIDTH * faces[0].placement.width for face in faces[1:]):
        return None
    square = picture.cut_in_colour(PORTRAIT.within(faces[0].placement), SIDE)
    return square if square.ndim == 3 else np.dstack([square] * 3)


def _raised(calibration: Calibration) -> Calibration:
    def times(tail: Tail, factor: float) -> Tail:
        return Tail(factor * tail.centre, factor * tail.spread)

    tails = [[times(tail, VISIT_MARGIN) for tail in each] for each in calibration.visits]
    return replace(calibration, visits=tails, views=times(calibration.views, VIEW_MARGIN))


def _require_recognition(method: Method, levels: Calibration, people: Iterable[Subject]) -> None:
    """Catches a model that is not for faces, and a folder that repeats its people."""
    named = []
    for person in people:
        trial = [trial_of(method, Subject(person.enrolled, person.visit[1:]))]
        score = best_tries(method, method.constraints, trial, trial).item()
        named.append(stretched(score) > levels.level(1, CHECKED_RATE))
    if np.mean(named) < LEAST_NAMED:
        raise DatasetError(
            f"at a safe threshold the model names only {sum(named)} of {len(named)} people from "
            "their own photos; check its input options, and that nobody is in two photos"
        )
