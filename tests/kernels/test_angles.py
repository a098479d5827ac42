from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from edge import limits
from edge.errors import UsageError
from edge.subspaces.basis import subspace_of
from edge.subspaces.matcher import Matcher
from tests.kernels import naive_subspaces as naive
from tests.kernels.naive_subspaces import rngs

FEATURES = 27
ranks, ts = st.integers(1, 9), st.integers(1, 4)


def random_gallery(rng, people, most_rank):
    return [naive.random_basis(rng, rng.integers(most_rank + 1), FEATURES) for _ in range(people)]


def random_constraints(rng, count):
    bases = [naive.random_basis(rng, 22, FEATURES) for _ in range(count)]
    return (rng.uniform(0.3, 1, (count, 22, 1)) * bases).astype(np.float32) if count else None


@given(rngs, st.integers(1, 20), ranks, ranks, ts, st.integers(0, 3))
def test_scores_follow_the_papers_definition(rng, people, most_rank, rank, t, count):
    gallery, constraints = random_gallery(rng, people, most_rank), random_constraints(rng, count)
    basis, alphas = naive.random_basis(rng, rank, FEATURES), rng.uniform(0.1, 1, max(count, 1))
    scores = Matcher(constraints, gallery, t=t, alphas=alphas).scores(basis)
    expected = [naive.similarity(basis, other, constraints, t, alphas) for other in gallery]
    assert_allclose(scores, expected, atol=5e-5)


@given(rngs, st.integers(2, 300), ranks, ranks, ts, st.integers(0, 3))
def test_best_two_are_the_two_highest_scores(rng, people, most_rank, rank, t, count):
    matcher = Matcher(random_constraints(rng, count), random_gallery(rng, people, most_rank), t=t)
    basis = naive.random_basis(rng, rank, FEATURES)
    scores, found = matcher.scores(basis), matcher.best_two(basis)
    assert found.best != found.runner_up
    assert_allclose([found.runner_up_score, found.score], np.sort(scores)[-2:], atol=5e-5)
    assert_allclose(scores[[found.best, found.runner_up]], found[1::2], atol=5e-5)


@given(rngs, st.integers(1, 50), ranks, ranks, ts, st.integers(0, 3))
def test_one_persons_score_is_the_same_as_among_all(rng, people, most_rank, rank, t, count):
    matcher = Matcher(random_constraints(rng, count), random_gallery(rng, people, most_rank), t=t)
    basis = naive.random_basis(rng, rank, FEATURES)
    assert_array_equal([matcher.score_of(at, basis) for at in range(people)], matcher.scores(basis))


@given(rngs, st.integers(0, 300), st.integers(0, 300), st.integers(0, 40), ranks, ranks)
def test_a_changed_gallery_scores_like_a_new_one(rng, people, gone, added, old_rank, new_rank):
    constraints, before = random_constraints(rng, 2), random_gallery(rng, people, old_rank)
    after = [*before[:gone], *before[gone + 1 :], *random_gallery(rng, added, new_rank)]
    basis, old = naive.random_basis(rng, 2, FEATURES), Matcher(constraints, before)
    old_scores = old.scores(basis)
    expected = Matcher(constraints, after).scores(basis)
    assert_allclose(old.with_references(after).scores(basis), expected, atol=1e-6)
    assert_array_equal(old.scores(basis), old_scores)


def test_a_gallery_of_twins_has_a_runner_up_as_good_as_the_best():
    basis = naive.random_basis(np.random.default_rng(0), 3, FEATURES)
    found = Matcher(None, [basis] * 40, t=3).best_two(basis)
    assert found.best != found.runner_up
    assert 1 - 1e-5 < found.runner_up_score <= found.score <= 1


def test_nobody_and_one_person():
    basis = np.eye(FEATURES, dtype=np.float32)[:2]
    for constraints in None, np.eye(FEATURES)[None]:
        assert Matcher(constraints, []).scores(basis).shape == (0,)
        assert Matcher(constraints, []).best_two(basis) == (-1, 0, -1, 0)
        assert Matcher(constraints, [basis]).best_two(basis) == (0, 1, -1, 0)


@pytest.mark.parametrize(("frames", "brightness", "rank"), [(1, 1, 1), (15, 1, 1), (15, 0, 0)])
def test_fc25_a_set_with_no_variety_scores_by_its_one_angle(frames, brightness, rank):
    rng = np.random.default_rng(0)
    gallery = [naive.random_basis(rng, 7, FEATURES) for _ in range(5)]
    constraints = random_constraints(rng, 2)
    basis = subspace_of(np.tile(brightness * gallery[2][4], (frames, 1)), 7).basis
    scores = Matcher(constraints, gallery, t=3).scores(basis)
    assert len(basis) == rank
    assert_array_equal(scores, Matcher(constraints, gallery, t=1).scores(basis))
    assert scores[2] == pytest.approx(rank, abs=1e-5)
    assert scores.min() >= 0 and scores.max() <= 1


def test_a_matcher_is_unmoved_by_other_threads_and_later_edits():
    rng = np.random.default_rng(0)
    gallery, constraints = random_gallery(rng, 100, 5), random_constraints(rng, 3)
    matcher, probes = Matcher(constraints, gallery), random_gallery(rng, 200, 5)
    expected = [matcher.best_two(probe) for probe in probes]
    for array in constraints, *gallery:
        array.fill(0)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(matcher.best_two, probes)) == expected


@pytest.mark.parametrize(
    ("misuse", "cause"),
    [
        (lambda rows: Matcher(None, [rows], t=0), "at least 1"),
        (lambda rows: Matcher(rows, [rows]), r"\(M, rows, features\)"),
        (lambda rows: Matcher(rows[None], [rows], alphas=[1, 1]), "alphas"),
        (lambda rows: Matcher(rows[None], [rows], alphas=[np.nan]), "alphas"),
        (lambda rows: Matcher(None, [rows, rows[:, :3]]), "shape"),
        (lambda rows: Matcher(None, [rows]).scores(rows[:, :3]), "shape"),
        (lambda rows: Matcher(None, [rows]).best_two(rows * np.nan), "finite"),
        (lambda rows: Matcher(None, [2 * rows]), "unit length"),
    ],
)
def test_misuse_is_refused(misuse, cause):
    with pytest.raises(UsageError, match=cause):
        misuse(np.eye(4, dtype=np.float32))


def test_a_gallery_past_the_memory_limit_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_PROJECTED_GALLERY_BYTES", 1000)
    with pytest.raises(UsageError, match="fewer constraints"):
        Matcher(None, [np.eye(FEATURES, dtype=np.float32)])
