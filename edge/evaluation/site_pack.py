"""A pack's method and thresholds, learnt from a site's own people.

Some people give the constraints. The others play strangers to one another, visit by visit as the
box would see them, since people behind the constraints look more distinct than real strangers do.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from edge.deciding.calibrate import Subject, Trial, best_tries, trial_of
from edge.deciding.calibration import LEAST_PAIRS, Calibration, Tail, stretched
from edge.deciding.method import WINDOW, Method
from edge.deciding.snapshot import CAUTION
from edge.errors import DatasetError
from edge.evaluation.learning import learn, training_bases
from edge.evaluation.metrics import Trials
from edge.evaluation.protocol import Person, Sets, least_training_people, sets_of
from edge.evaluation.settings import Settings
from edge.packs.pack import Pack
from kernels.lanes import Floats

LEAST_STRANGERS = math.ceil(0.5 + math.sqrt(0.25 + LEAST_PAIRS))  # Each against every other.
MOST_STRANGERS = 300
MARGIN = 3  # A normal law's level 4 deviations out has this standard error, times 1 / sqrt(n).
MOST_VISITS = MOST_VIEWS = 8  # Of one stranger. More add time, but no new faces.


class Site(NamedTuple):
    method: Method
    calibration: Calibration
    training_people: int
    trials: Trials  # The strangers' later visits, against their own and the others' first sets.


def stranger_count(people: int, settings: Settings) -> int:
    """How many people are kept out of the constraints. Refuses too few people."""
    least = least_training_people(settings)
    if people < least + LEAST_STRANGERS:
        raise DatasetError(
            f"at least {least + LEAST_STRANGERS} people are needed ({least} for the constraints "
            f"and {LEAST_STRANGERS} for a safe threshold), and there are {people}"
        )
    wanted = max(people // 3, LEAST_STRANGERS) if least else people
    return min(wanted, people - least, MOST_STRANGERS)


def learn_site(people: Sequence[Person], settings: Settings) -> Site:
    """With the one method, and the one t, that `settings` names."""
    (name,), (t,) = settings.methods, settings.t
    rng, count = np.random.default_rng(settings.seed), stranger_count(len(people), settings)
    everyone = [sets_of(people[at], settings) for at in rng.permutation(len(people))]
    strangers, training = everyone[:count], [] if name == "msm" else everyone[count:]
    constraints = np.eye(everyone[0][0].shape[1], dtype=np.float32)[None]
    if training:
        constraints = learn(name, training_bases(training, settings), settings)
    alphas = settings.alphas if len(constraints) > 1 else None
    dimensions = settings.dimensions
    method = Method(constraints, dimensions, dimensions, settings.least_share, t, alphas)

    # People are enrolled from one take or from many, and either may draw the higher scores.
    trials, widely_enrolled = _visits(method, strangers, rng)
    tails = [_cautious_tail(each.impostor, count) for each in (trials, widely_enrolled)]
    calibration = Calibration([1], [tails], _cautious_tail(_views(method, strangers, rng), count))
    return Site(method, calibration, len(training), trials)


def threshold_of(site: Site, stranger_rate: float) -> float:
    """The score that a name needs when the people kept out of the constraints are enrolled."""
    people = site.trials.scores.shape[1]
    return math.tanh(site.calibration.level(people, stranger_rate / CAUTION / people)) ** 2


def pack_contents(base: Pack, features: str, site: Site) -> tuple[dict[str, Any], dict[str, Any]]:
    """The settings and arrays of `base`, with the site's features, method and thresholds."""
    arrays = {name: base.array(name) for name in base.names}
    arrays["matching.constraints"] = site.method.constraints
    settings = base.settings | {
        "features": base.settings.get("features", {}) | {"kind": features},
        "matching": site.method.settings(),
        "calibration": site.calibration.settings(),
    }
    return settings, arrays


def constraints_in(pack: Pack, features: str) -> tuple[Floats | None, Sequence[float] | None]:
    """A pack's constraints for these features, if it has any, and their alphas."""
    if pack.settings.get("features", {}).get("kind") == features:
        return pack.array("matching.constraints"), pack.settings.get("matching", {}).get("alphas")
    spare = features == "gradient" and "pattern.constraints" in pack.names
    return pack.array("pattern.constraints") if spare else None, None


def _visits(method: Method, people: list[Sets], rng: np.random.Generator) -> tuple[Trials, Trials]:
    """Visits from people's later sets: against everyone's first set, and against all they have."""
    visitors, owners = [], []
    for owner, sets in enumerate(people):
        visits = [each[at : at + WINDOW] for each in sets[1:] for at in range(0, len(each), WINDOW)]
        for chosen in rng.permutation(len(visits))[:MOST_VISITS]:
            visitors.append(trial_of(method, Subject(sets[0], visits[chosen])))
            owners.append(owner)

    def against(enrolments: Sets) -> Trials:
        enrolled = [Trial(method.reference(frames), []) for frames in enrolments]
        return Trials(best_tries(method, method.constraints, enrolled, visitors), np.array(owners))

    return against([sets[0] for sets in people]), against([np.concatenate(s) for s in people])


def _views(method: Method, people: list[Sets], rng: np.random.Generator) -> Floats:
    """The squared cosines between single views of different people."""
    views = [rng.permutation(np.concatenate(sets))[:MOST_VIEWS] for sets in people]
    owners = np.repeat(np.arange(len(views)), [len(each) for each in views])
    signatures = np.array([method.signature(vector) for vector in np.concatenate(views)])
    return np.asarray((signatures @ signatures.T)[owners[:, None] < owners] ** 2)


def _cautious_tail(scores: Floats, people: int) -> Tail:
    """The fitted tail, raised for how few people are behind it, however many frames they have.

    It must expect the worst score seen once in that many pairs, and then gains a margin.
    """
    pairs = people * (people - 1)
    tail = Tail.fit(scores, pairs)
    if not tail.spread > 1e-4:
        raise DatasetError("different people score alike; check that no pictures are shared")
    shortfall = max(stretched(float(scores.max())) - tail.level(1 / pairs), 0)
    return Tail(tail.centre + shortfall + MARGIN * tail.spread / math.sqrt(people), tail.spread)
