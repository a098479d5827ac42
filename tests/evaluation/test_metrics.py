import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.evaluation.metrics import Trials, summarise, wilson
from tests.kernels.naive_subspaces import rngs


def trials_of(scores, owners):
    return Trials(np.array(scores, np.float32), np.array(owners))


def normal_trials(rng, people, each, gap, spread_of_people=0.0):
    owners = np.repeat(np.arange(people), each)
    scores = rng.normal(size=(len(owners), people))
    scores[np.arange(len(owners)), owners] += rng.normal(gap, spread_of_people, people)[owners]
    return trials_of(0.3 + scores / 20, owners)


def test_a_table_worked_by_hand():
    trials = trials_of([[0.9, 0.1], [0.8, 0.2], [0.3, 0.7], [0.6, 0.4]], [0, 0, 1, 1])
    assert trials.correct.tolist() == [True, True, True, False]
    assert trials.curve().equal_error == 0.25
    assert trials.curve().true_accepts_at(0) == 0.75
    assert trials.curve().true_accepts_at(0.25) == 1
    assert trials.separability == pytest.approx(0.04 / 0.075)
    assert trials.outcomes(0.5) == (3, 1, 0, 1)
    assert trials.outcomes(0.75) == (2, 0, 2, 0)


def test_scores_that_all_tie_are_chance_and_not_perfect():
    trials = trials_of(np.ones((4, 2)), [0, 0, 1, 1])
    assert (trials.correct.any(), trials.curve().equal_error, trials.separability) == (0, 0.5, 0)
    assert trials.curve().true_accepts_at(0.01) == 0


@given(rngs, st.integers(2, 9), st.integers(2, 50))
def test_the_curve_counts_scores_at_or_over_each_threshold(rng, people, levels):
    trials = trials_of(rng.integers(levels, size=(20, people)) / 50, np.arange(20) % people)
    for threshold, false, true in zip(*trials.curve(), strict=True):
        assert false == pytest.approx((trials.impostor >= threshold).mean())
        assert true == pytest.approx((trials.genuine >= threshold).mean())


def test_two_normal_classes_give_the_textbook_rates():
    rng = np.random.default_rng(0)
    summary = summarise(normal_trials(rng, 10, 500, gap=2 * 1.645), rng)
    assert summary.equal_error.value == pytest.approx(0.05, abs=0.005)
    assert summary.true_accepts[0.01].value == pytest.approx(0.832, abs=0.02)


def test_intervals_cover_the_truth_when_people_differ():
    rng = np.random.default_rng(0)
    truth = normal_trials(rng, 1500, 1, 3, spread_of_people=1).curve().equal_error
    found = [summarise(normal_trials(rng, 20, 20, 3, 1), rng).equal_error for _ in range(30)]
    assert sum(low <= truth <= high for _, low, high in found) >= 26


def test_few_trials_give_wide_intervals_and_no_rare_rates():
    summary = summarise(trials_of(np.eye(3), range(3)), np.random.default_rng(0))
    assert summary.correct_match == pytest.approx((1, 0.4385, 1), abs=1e-3)
    assert set(summary.true_accepts.values()) == {None}
    assert wilson(0.5, 100) == pytest.approx((0.4038, 0.5962), abs=1e-4)
