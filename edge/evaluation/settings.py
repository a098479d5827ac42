"""Everything that can be chosen about an experiment, and the papers' choices as presets.

Each field is also a command-line option, so this module stays quick to import.
"""

from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal

from edge import limits
from edge.errors import UsageError

FEATURES = ("gradient", "pixels", "network")
FRAME_METHODS = ("nn", "sm", "sm-mean", "eigenface")
LEARNT_METHODS = ("cmsm", "bagging", "boosting")
SET_METHODS = ("msm", *LEARNT_METHODS, "pack")
LARGEST_CROP = 128  # Larger pictures are taken for whole frames, unless told otherwise.

_DIMENSIONS = (1, limits.MAX_DIMENSIONS)
_FEATURE_COUNT = (1, limits.MAX_FEATURES)
_PEOPLE = (2, limits.MAX_PEOPLE)
_FRAMES = (1, limits.MAX_DATASET_FRAMES)


def _option(default: Any, kind: type, about: str, **rules: Any) -> Any:
    """Rules: `choices`, `within` (least, most), `many` if a tuple, `trials` if not in `train`."""
    return field(default=default, metadata={"kind": kind, "about": about, **rules})


@dataclass(frozen=True)
class Settings:
    # From pictures to sets
    features: str = _option(
        "gradient",
        str,
        "the second paper's 210 values, the first's 15x15 pixels, or the pack's network",
        choices=FEATURES,
    )
    crops: bool | None = _option(
        None, bool, f"pictures are cut to the face already (default: if within {LARGEST_CROP} px)"
    )
    order: str = _option(
        "name", str, "of frames; 'light' reads names such as A+035E-20", choices=("name", "light")
    )
    sets: int | None = _option(
        None, int, "cut a person's frames into this many sets (default: one a take)", within=(2, 99)
    )

    # Matching
    methods: tuple[str, ...] = _option(
        ("nn", "sm", "msm", *LEARNT_METHODS),
        str,
        "to compare; 'pack' scores the pack's own constraints",
        choices=FRAME_METHODS + SET_METHODS,
        many=True,
        trials=True,
    )
    t: tuple[int, ...] = _option(
        (1,), int, "how many canonical angles S[t] averages", within=_DIMENSIONS, many=True
    )
    dimensions: int = _option(7, int, "of input and reference subspaces", within=_DIMENSIONS)
    least_share: float = _option(
        0.0, float, "of a set's energy that a direction needs to count", within=(0, 0.5)
    )
    sm_dimensions: int = _option(
        40, int, "of the subspace method's references", within=_DIMENSIONS, trials=True
    )
    eigenfaces: int = _option(40, int, "how many to keep", within=_FEATURE_COUNT, trials=True)

    # Learning constraints
    training_dimensions: int = _option(30, int, "of a training subspace", within=_DIMENSIONS)
    merge_sets: bool = _option(
        False, bool, "give each set its own training subspace, then merge each person's"
    )
    constraint_dimensions: int | None = _option(
        None,
        int,
        "of a constraint (default: 81%% of the features; all if weighted)",
        within=_FEATURE_COUNT,
    )
    weighted: bool = _option(False, bool, "damp the directions that people share")
    null_space: bool = _option(True, bool, "keep the directions that no training person spans")
    constraints: int = _option(
        10, int, "how many Bagging and Boosting make", within=(1, limits.MAX_CONSTRAINTS)
    )
    bag_size: int | None = _option(
        None, int, "people in each bag (default: a third of them)", within=_PEOPLE
    )
    boost_sigmas: float = _option(
        1.0, float, "Boosting's threshold T, in standard deviations", within=(0, 100)
    )
    boost_from: Literal["zero", "mean"] = _option(
        "mean", str, "where T is counted from", choices=("zero", "mean")
    )
    alphas: tuple[float, ...] | None = _option(
        None, float, "a weight for each constraint (default: equal)", within=(0, 1e6), many=True
    )
    seed: int = _option(0, int, "for every random choice", within=(0, 2**32))

    # Trials
    train_on: str = _option(
        "others",
        str,
        "people kept out of the trials, or the enrolled people's reference sets",
        choices=("others", "enrolled"),
        trials=True,
    )
    training_people: int | None = _option(
        None, int, "the first this many train (default: half)", within=_PEOPLE, trials=True
    )
    split_sets: bool = _option(
        False, bool, "train on the first half of the sets and test on the rest", trials=True
    )
    rounds: int | None = _option(
        None, int, "enrol only each of the first this many sets", within=_FRAMES, trials=True
    )
    input_frames: int | None = _option(
        None, int, "cut input sets to about this many frames", within=_FRAMES, trials=True
    )
    threshold: float | None = _option(
        None, float, "also count who is rejected below this score", within=(0, 1), trials=True
    )

    def __post_init__(self) -> None:
        for each in fields(self):
            value, rules = getattr(self, each.name), each.metadata
            for item in () if value is None else value if rules.get("many") else (value,):
                if "choices" in rules and item not in rules["choices"]:
                    allowed = "one of " + ", ".join(rules["choices"])
                elif "within" in rules and not rules["within"][0] <= item <= rules["within"][1]:
                    allowed = "from {} to {}".format(*rules["within"])
                else:
                    continue
                raise UsageError(f"{flag(each.name)} must be {allowed}, not {item}")
        if max(self.t) > self.dimensions:
            raise UsageError(f"S[{max(self.t)}] needs --dimensions of at least {max(self.t)}")
        if self.crops and self.features == "network":
            raise UsageError("the network needs whole frames, not ready crops")
        if self.split_sets and (self.sets or 4) < 4:
            raise UsageError(f"--split-sets needs at least 4 sets, not {self.sets}")
        if self.alphas and (len(self.alphas) != self.constraints or not any(self.alphas)):
            raise UsageError(f"--alphas needs {self.constraints} weights, not all zero")


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


_FIRST_PAPER = Settings(
    features="pixels",
    methods=("sm-mean", "eigenface", "msm", "cmsm"),
    t=(1, 3),
    dimensions=5,
    sm_dimensions=5,
    training_dimensions=10,
    merge_sets=True,
    constraint_dimensions=170,
    split_sets=True,
)
_SECOND_PAPER = Settings(constraint_dimensions=170, bag_size=8, boost_from="zero", boost_sigmas=3.5)
_YALE: dict[str, Any] = {"crops": True, "order": "light", "training_people": 19}

PRESETS = {
    "fukui": _FIRST_PAPER,
    "nishiyama": _SECOND_PAPER,
    "nishiyama-large": replace(
        _SECOND_PAPER,
        methods=("msm", *LEARNT_METHODS),
        training_dimensions=10,
        bag_size=30,
        boost_sigmas=5,
        train_on="enrolled",
        rounds=1,
    ),
    "yale-lighting": Settings(
        **_YALE, sets=7, dimensions=5, t=(1, 3), constraint_dimensions=170, bag_size=8
    ),
    "yale-new-lighting": replace(_FIRST_PAPER, **_YALE, sets=8),
    "pose": Settings(t=(1, 3), input_frames=10),
    "site": Settings(
        features="network",
        methods=("msm", "pack", *LEARNT_METHODS),
        dimensions=3,
        least_share=0.15,
        training_dimensions=3,
        weighted=True,
        constraints=4,
    ),
}
