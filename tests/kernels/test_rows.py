import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from kernels.jacobi import diagonalise
from kernels.lanes import LANES
from kernels.projection import project
from kernels.rows import combine_rows, dot_rows, orthonormalise
from tests.kernels import naive_subspaces as naive
from tests.kernels.naive_subspaces import rngs

counts, widths = st.integers(1, 11), st.integers(1, 70)


def fenced(*shape):
    """An output array inside a larger one, whose ends must stay as they are."""
    whole = np.full(np.prod(shape) + 2 * LANES, 7, np.float32)
    return whole[LANES:-LANES].reshape(shape), (whole[:LANES], whole[-LANES:])


@given(rngs, counts, counts, widths)
def test_dot_rows_is_a_matrix_product(rng, first, second, width):
    left, right = (rng.standard_normal((count, width), np.float32) for count in (first, second))
    out, fences = fenced(first, second)
    dot_rows(left, right, out)
    assert_allclose(out, left @ right.T, atol=1e-4)
    assert np.equal(fences, 7).all()


@given(rngs, counts, counts, st.integers(1, 5))
def test_combine_rows_is_a_matrix_product(rng, count, inner, vectors):
    weights = rng.standard_normal((count, inner), np.float32)
    rows = rng.standard_normal((inner, vectors * LANES), np.float32)
    out, fences = fenced(count, vectors * LANES)
    combine_rows(weights, rows, out)
    assert_allclose(out, weights @ rows, atol=1e-4)
    assert np.equal(fences, 7).all()


@given(rngs, counts, counts, widths)
def test_gram_schmidt_keeps_the_span_and_finds_its_rank(rng, count, rank, width):
    basis = naive.random_basis(rng, min(rank, count, width), width)
    rows, fences = fenced(count, width)
    rows[:] = naive.random_basis(rng, len(basis), count).T @ basis
    assert orthonormalise(rows, np.float32(1e-3)) == len(basis)
    assert_allclose(naive.projector(rows), naive.projector(basis), atol=1e-3)
    assert not rows[len(basis) :].any()
    assert np.equal(fences, 7).all()


def test_gram_schmidt_stays_orthogonal_on_nearly_equal_rows():
    rng = np.random.default_rng(0)
    rows = (naive.random_basis(rng, 1, 210) + 1e-3 * naive.random_basis(rng, 7, 210)).astype("f")
    assert orthonormalise(rows, np.float32(1e-4)) == 7
    assert_allclose(rows @ rows.T, np.eye(7), atol=2e-5)


@given(rngs, counts, counts)
def test_jacobi_finds_every_lanes_eigenvalues(rng, size, rank):
    factors = rng.normal(size=(LANES, size, rank))
    squares = factors @ factors.swapaxes(1, 2)
    squares[0], squares[1], squares[2] = 0, np.eye(size), 1
    matrices = np.ascontiguousarray(squares.transpose(1, 2, 0), np.float32)
    diagonalise(matrices, 1e-5)
    expected = np.linalg.eigvalsh(squares)
    assert_allclose(np.sort(np.diagonal(matrices)), expected, atol=1e-5 * expected.max())


@given(rngs, st.integers(1, 7), st.integers(20, 40), st.sampled_from([1e-3, 1, 1e3]))
def test_projection_onto_weighted_constraints(rng, rank, rows, size):
    basis = naive.random_basis(rng, rank, 45)
    weights = rng.uniform(0.2, 1, (3, rows, 1))
    constraints = weights * [naive.random_basis(rng, rows, 45) for _ in range(3)]
    out = np.empty((3, rank, rows), np.float32)
    project(basis[None], (size * constraints).astype(np.float32), out[None])
    for found, constraint in zip(out, constraints, strict=True):
        expected = naive.span(basis @ constraint.T)
        assert_allclose(naive.projector(found), naive.projector(expected), atol=1e-4)


def test_projection_drops_a_direction_that_the_constraint_removes():
    axes = naive.random_basis(np.random.default_rng(0), 30, 30)
    out = np.empty((1, 2, 20), np.float32)
    project(axes[None, [25, 3]], axes[None, :20], out[None])
    assert_allclose(out[0], [np.eye(20)[3], np.zeros(20)], atol=1e-5)
