"""Nothing that is tested may reach training, and every method means what its paper says."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from edge import limits
from edge.errors import DatasetError
from edge.evaluation.experiment import Experiment
from edge.evaluation.protocol import Person, rounds_of
from edge.evaluation.settings import Settings
from edge.evaluation.tuning import candidates
from tests.kernels import naive_subspaces as naive

SMALL = Settings(dimensions=3, sm_dimensions=4, eigenfaces=5, training_dimensions=4, constraints=3)


def crowd(count, takes=4, frames=6, seed=0):
    rng = np.random.default_rng(seed)
    vectors = rng.normal(size=(count, 1, 1, 24)) + rng.normal(size=(count, takes, frames, 24))
    vectors = np.float32(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))
    return [Person(f"p{at}", list(sets)) for at, sets in enumerate(vectors)]


def frames_in(sets):
    return {frame.tobytes() for frames in sets for frame in frames}


def scores_of(people, method, **changes):
    experiment = Experiment(people, replace(SMALL, methods=(method,), **changes))
    return experiment, next(experiment.results()).trials.scores


def test_training_people_are_kept_apart_and_no_set_meets_itself():
    people = crowd(7)
    rounds = rounds_of(people, SMALL)
    assert len(rounds) == 4
    for each in rounds:
        assert frames_in(s for sets in each.training for s in sets) == frames_in(
            take for person in people[:3] for take in person.takes
        )
        assert not frames_in(each.inputs) & frames_in(each.references)
        for frames, owner in zip(each.inputs, each.owners, strict=True):
            assert frames_in([frames]) < frames_in(people[3 + owner].takes)


def test_training_on_the_enrolled_sees_only_that_rounds_references():
    for each in rounds_of(crowd(5), replace(SMALL, train_on="enrolled")):
        assert len(each.references) == 5
        assert frames_in(s for sets in each.training for s in sets) == frames_in(each.references)


def test_split_sets_keep_the_conditions_apart_too():
    people = crowd(4)
    first, _ = rounds_of(people, replace(SMALL, split_sets=True))
    assert frames_in(first.training[0]) == frames_in(people[0].takes[:2])
    assert frames_in(first.references[:1] + first.inputs[:1]) == frames_in(people[2].takes[2:])


def test_a_lone_take_is_halved_and_inputs_can_be_cut():
    first, _ = rounds_of(crowd(4, takes=1, frames=20), replace(SMALL, input_frames=5))
    assert [len(frames) for frames in first.references + first.inputs] == [10, 10, 5, 5, 5, 5]


def test_tuning_never_sees_the_test_people():
    training = crowd(6, takes=2)
    errors = [
        [each.equal_error for each in candidates(training + crowd(6, seed=seed), SMALL, splits=1)]
        for seed in (1, 2)
    ]
    assert errors[0] == errors[1]


def test_the_conventional_methods_follow_their_definitions():
    people = crowd(5)
    inputs, references = people[2].takes[1], people[3].takes[0]
    reference_span = naive.principal_components(references)[1][:4]
    training = np.concatenate([take for person in people[:2] for take in person.takes])
    eigenfaces = naive.principal_components(training - training.mean(axis=0))[1][:5]
    angles = np.arccos(np.linalg.norm(inputs @ reference_span.T, axis=1))
    expected = {
        "nn": 1 - np.linalg.norm(inputs[:, None] - references, axis=2).min() / 2,
        "sm": np.cos(angles.mean()) ** 2,
        "sm-mean": np.sum((reference_span @ naive.unit(inputs.mean(axis=0))) ** 2),
        "eigenface": 1 - np.linalg.norm(eigenfaces @ (inputs - references).mean(axis=0)) / 2,
    }
    for method, score in expected.items():
        found = scores_of(people, method, training_people=2)[1]
        assert found[0, 1] == pytest.approx(score, abs=1e-5), method


def test_alphas_weight_the_constraints_and_the_growing_ensemble_ends_at_the_whole():
    people = crowd(8)
    experiment, scores = scores_of(people, "boosting", alphas=(1.0, 0.0, 3.0))
    first, second, whole = experiment.by_constraint_count("boosting", 1)
    assert_allclose(first.scores, scores_of(people, "cmsm")[1], atol=1e-5)
    assert_allclose(second.scores, first.scores, atol=1e-6)
    assert_allclose(whole.scores, scores, atol=1e-5)
    assert abs(scores - scores_of(people, "boosting")[1]).max() > 0.01


def test_fc25_single_frames_fall_back_to_one_angle():
    people = crowd(4, frames=1)
    assert_allclose(scores_of(people, "cmsm", t=(3,))[1], scores_of(people, "cmsm")[1])


@pytest.mark.parametrize(
    ("count", "changes", "cause"),
    [
        (3, {}, r"at least 4 people are needed \(2 to train and 2 to test\), and there are 3"),
        (9, {"bag_size": 8}, "at least 10 people"),
        (9, {"training_people": 8}, "at least 10 people"),
        (9, {"training_people": 4, "bag_size": 5}, "bags of 5"),
        (1, {"methods": ("msm",)}, "at least 2 people"),
        (4, {"sets": 30}, "p0 needs at least 30 frames, and has 24"),
    ],
)
def test_too_little_data_says_how_much_is_needed(count, changes, cause):
    with pytest.raises(DatasetError, match=cause):
        rounds_of(crowd(count), replace(SMALL, **changes))


def test_too_many_comparisons_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_TRIAL_SCORES", 100)
    with pytest.raises(DatasetError, match="over 100 comparisons"):
        rounds_of(crowd(8), SMALL)
