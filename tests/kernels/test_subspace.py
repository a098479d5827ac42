import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from edge.errors import UsageError
from edge.features.patterns import PATTERNS
from edge.subspaces.basis import subspace_of
from edge.subspaces.input import InputSubspace
from tests.kernels import naive_subspaces as naive
from tests.kernels.naive_subspaces import rngs

dimensions, windows = st.integers(1, 8), st.integers(1, 40)


def face_like(rng, frames, features):
    changes = rng.normal(size=(frames, features)) / np.arange(2, features + 2)
    return np.float32([naive.unit(row) for row in changes + naive.unit(np.ones(features))])


@given(rngs, st.integers(1, 60), dimensions)
def test_a_finished_set_gives_its_principal_components(rng, frames, most):
    vectors = face_like(rng, frames, 30)
    basis, eigenvalues = subspace_of(vectors, most)
    expected, directions = naive.principal_components(vectors)
    assert_allclose(eigenvalues, expected[:most], rtol=1e-4)
    assert_allclose(naive.projector(basis), naive.projector(directions[:most]), atol=1e-4)


@given(rngs, dimensions, windows, st.sampled_from([21, 128, 210]))
def test_the_update_follows_the_svd_of_the_window(rng, most, window, features):
    vectors = face_like(rng, 60, features)
    subspace = InputSubspace(features, most, window=window)
    for seen, vector in enumerate(vectors, 1):
        subspace.add(vector)
        recent = vectors[max(seen - window, 0) : seen]
        expected, basis = naive.principal_components(recent)[0][:most], subspace.basis
        assert subspace.frames == len(recent)
        assert_allclose(basis @ basis.T, np.eye(len(expected)), atol=1e-4)
        # Where eigenvalues nearly tie the directions are arbitrary, but their energy is not.
        assert_allclose(np.mean((recent @ basis.T) ** 2, axis=0), expected, rtol=0.03)
        assert_allclose(subspace.eigenvalues, expected, rtol=0.03)


@given(rngs, st.integers(1, 7), windows)
def test_the_update_is_exact_for_a_set_within_its_dimensions(rng, rank, window):
    axes = naive.random_basis(rng, rank, 50)
    vectors = axes[rng.integers(rank, size=50)]  # Orthogonal frames give a warm start no hint.
    subspace = InputSubspace(50, 7, window=window)
    for seen, vector in enumerate(vectors, 1):
        subspace.add(vector)
        expected = naive.span(vectors[max(seen - window, 0) : seen])
        assert_allclose(naive.projector(subspace.basis), naive.projector(expected), atol=1e-4)


def test_a_face_that_falls_still_loses_its_other_directions():
    vectors, subspace = face_like(np.random.default_rng(0), 30, 128), InputSubspace(128, 7)
    for vector in [*vectors, *[vectors[0]] * 15]:
        subspace.add(vector)
    assert_allclose(abs(subspace.basis @ vectors[0]), [1], atol=1e-5)


@pytest.mark.parametrize(
    ("name", "flat", "frames", "rank"),
    [
        ("gradient", False, 1, 1),
        ("gradient", False, 15, 1),
        ("gradient", True, 15, 0),
        ("pixels", True, 15, 1),
    ],
)
def test_fc25_a_set_with_no_variety_has_its_true_rank(name, flat, frames, rank):
    crop = np.random.default_rng(0).integers(128, 129 if flat else 256, (60, 60), np.uint8)
    vector = PATTERNS[name].from_crop(crop)
    subspace = InputSubspace(len(vector), 7)
    for _ in range(frames):
        subspace.add(vector)
    for found in subspace, subspace_of([vector] * frames, 7):
        assert found.basis.shape == (rank, len(vector))
        assert_allclose(found.eigenvalues, np.ones(rank), rtol=1e-5)


def test_weak_directions_are_left_out_on_request():
    vectors = np.eye(20, dtype=np.float32)[[0] * 10 + [1] * 4 + [2]]
    subspace = InputSubspace(20, 7, least_share=0.1)
    for vector in vectors:
        subspace.add(vector)
    for found in subspace, subspace_of(vectors, 7, least_share=0.1):
        assert_allclose(found.eigenvalues, [10 / 15, 4 / 15], rtol=1e-5)


def test_clearing_forgets_everything():
    vectors = face_like(np.random.default_rng(0), 30, 40)
    used, fresh = InputSubspace(40, 3), InputSubspace(40, 3)
    for vector in vectors:
        used.add(vector)
    used.clear()
    assert (used.frames, len(used.basis)) == (0, 0)
    for vector in vectors[:5]:
        used.add(vector)
        fresh.add(vector)
    assert_array_equal(used.basis, fresh.basis)


@pytest.mark.parametrize("bad", [np.full(8, np.nan), np.full(8, np.inf), np.ones(9)])
def test_a_bad_vector_is_refused_and_changes_nothing(bad):
    subspace = InputSubspace(8, 3)
    subspace.add(np.eye(8)[0])
    with pytest.raises(UsageError):
        subspace.add(bad)
    subspace.add(np.eye(8)[1])
    assert_allclose(subspace.eigenvalues, [0.5, 0.5], rtol=1e-5)
