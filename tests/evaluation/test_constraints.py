import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from edge import limits
from edge.errors import UsageError
from edge.subspaces.basis import merged
from edge.subspaces.constraints import Cut, bagging, boosting, generalised_difference
from edge.subspaces.difference import by_canonical_vectors, by_projectors
from tests.kernels.naive_subspaces import projector, random_basis, rngs, similarity, span

FEATURES = 30


def people(count, rank, seed=0):
    rng = np.random.default_rng(seed)
    return [random_basis(rng, rank, FEATURES) for _ in range(count)]


def assert_same_span(first, second):
    assert_allclose(projector(first), projector(second), atol=2e-4)


@given(rngs, st.integers(1, 6), st.integers(1, 6), st.integers(0, 3))
def test_both_forms_of_the_difference_subspace_agree(rng, first_rank, second_rank, common):
    shared = rng.normal(size=(common, FEATURES))
    first, second = (
        span(np.vstack([shared, rng.normal(size=(rank, FEATURES))])).astype(np.float32)
        for rank in (first_rank, second_rank)
    )
    geometric, analytic = by_canonical_vectors(first, second), by_projectors(first, second)
    assert len(geometric) == len(analytic) == min(first_rank, second_rank)
    assert_allclose(geometric @ geometric.T, np.eye(len(geometric)), atol=1e-4)
    assert_same_span(geometric, analytic)


@pytest.mark.parametrize("form", [by_canonical_vectors, by_projectors])
def test_equal_and_perpendicular_subspaces_have_no_difference_subspace(form):
    (axes,) = people(1, 6)
    assert form(axes, axes).shape == form(axes[:3], axes[3:]).shape == (0, FEATURES)


def test_the_generalised_difference_of_two_is_their_difference_subspace():
    pair = people(2, 4)
    (constraint,) = generalised_difference(pair, Cut(FEATURES - 4, null_space=False))
    assert_same_span(constraint, by_canonical_vectors(*pair))


def test_a_direction_that_everyone_shares_is_removed():
    (common,) = people(1, 1, seed=1)
    bases = [merged([common, own]) for own in people(12, 3)]
    (constraint,) = generalised_difference(bases, Cut(FEATURES - 1))
    assert_allclose(projector(constraint), np.eye(FEATURES) - projector(common), atol=1e-4)


def test_the_null_space_is_kept_whole_or_left_out():
    bases = people(3, 2)
    inside = projector(merged(bases))
    (kept,) = generalised_difference(bases, Cut(10))
    assert_allclose(projector(kept), np.eye(FEATURES) - inside, atol=1e-4)
    (within,) = generalised_difference(bases, Cut(FEATURES - 2, null_space=False))
    assert len(within) == 4
    assert_allclose(within @ inside, within, atol=1e-4)
    with pytest.raises(UsageError, match="span only 6 dimensions"):
        generalised_difference(bases, Cut(10, null_space=False))


def test_a_weighted_constraint_inverts_the_softened_sum_of_projectors():
    bases = people(5, 3)
    summed = sum(map(projector, bases))
    mean = np.trace(summed) / FEATURES
    (constraint,) = generalised_difference(bases, Cut(weighted=True))
    expected = mean * np.linalg.inv(summed + mean * np.eye(FEATURES))
    assert_allclose(projector(constraint), expected, atol=1e-5)


def test_merging_keeps_every_lighting_once():
    first, second = people(2, 3)
    assert_same_span(merged([first, second, first]), span(np.vstack([first, second])))


def test_each_bag_holds_other_people_and_follows_the_seed():
    bases = people(10, 2)
    constraints, again = (bagging(bases, Cut(5), 6, 4, np.random.default_rng(3)) for _ in "12")
    assert_array_equal(constraints, again)
    bags = [tuple(abs(basis @ each.T).max() < 1e-4 for basis in bases) for each in constraints]
    assert {sum(bag) for bag in bags} == {4} and len(set(bags)) > 1


@pytest.mark.parametrize(("reading", "sigmas"), [("mean", 0.5), ("zero", 3.5), ("mean", 50)])
def test_boosting_follows_equations_8_to_11(reading, sigmas):
    bases, others = people(12, 5), ~np.eye(12, dtype=bool)
    weights = np.full(12, 1 / 12)
    for found in boosting(bases, Cut(25), 3, sigmas, reading):
        summed = sum(w * projector(basis) for w, basis in zip(weights, bases, strict=True))
        constraint = np.linalg.eigh(summed)[1].T[:25]
        assert_allclose(projector(found), projector(constraint), atol=2e-3)
        pairs = np.array([[similarity(p, q, [constraint]) for p in bases] for q in bases]) * others
        threshold = sigmas * pairs[others].std() + (reading == "mean") * pairs[others].mean()
        weights = np.where(pairs >= min(threshold, pairs.max() - 1e-9), pairs, 0).sum(axis=1)


def test_too_few_people_are_refused_with_the_number_needed():
    with pytest.raises(UsageError, match="need 8 training people, not 3"):
        bagging(people(3, 2), Cut(), 10, 8, np.random.default_rng(0))


def test_boosting_refuses_a_crowd_at_once():
    with pytest.raises(UsageError, match="use Bagging"):
        boosting(people(1, 2) * (limits.MAX_BOOSTED_PEOPLE + 1), Cut(), 10, 1.0)
