import numpy as np
import pytest
from scipy.optimize import approx_fprime

from spikemaps.manifolds import PooledAutoencoder, TopographicICA
from spikemaps.manifolds.descent import descend_orthonormal
from spikemaps.manifolds.topographic import pool, pooling_slope, torus_pooling


def test_pools_wrap_around_the_torus():
    expected = np.zeros((4, 5))
    expected[np.ix_([3, 0, 1], [4, 0, 1])] = 1 / 9
    np.testing.assert_allclose(torus_pooling((4, 5), 3)[0], expected.ravel(), atol=1e-9)


@pytest.mark.parametrize("width", [2, 3])
def test_slope_is_the_derivative_of_pooling(width):
    responses, pooling = np.random.default_rng(0).normal(size=20), torus_pooling((4, 5), width)
    numerical = approx_fprime(responses, lambda r: pool(r, pooling).sum())
    np.testing.assert_allclose(pooling_slope(responses, pooling), numerical, atol=1e-5)


def test_descent_finds_the_lowest_eigenvectors():
    start = np.random.default_rng(0).normal(size=(3, 8))
    rows = descend_orthonormal(lambda rows: rows * np.arange(8), start, 300, 0.2)
    np.testing.assert_allclose(rows.T @ rows, np.diag(np.arange(8) < 3), atol=1e-3)


def test_pools_of_one_unmix_independent_sources():
    rng = np.random.default_rng(0)
    sources = rng.laplace(size=(5000, 6))
    X = 3 + sources @ rng.normal(size=(6, 10))
    ica = TopographicICA((2, 3), pool_width=1, n_steps=300, random_state=0).fit(X)
    found = ica.transform(X)
    assert np.abs(np.corrcoef(sources.T, found.T)[:6, 6:]).max(axis=1).min() > 0.99
    np.testing.assert_allclose(np.cov(found.T), np.eye(6), atol=1e-9)
    np.testing.assert_allclose(ica.inverse_transform(found), X, atol=1e-9)


def test_the_autoencoder_reconstructs_and_discounts_contrast():
    X = np.random.default_rng(0).laplace(size=(2000, 9))
    X -= X.mean(axis=0)
    model = PooledAutoencoder((4, 5), sparsity=0.01, n_steps=200, random_state=0).fit(X)
    assert np.mean((model.reconstruct(X) - X) ** 2) < 1e-3 * X.var()
    assert model.pool(20 * X).mean() == pytest.approx(2 * model.pool(10 * X).mean(), rel=0.01)
    assert model.transform(20 * X).std() == pytest.approx(model.transform(10 * X).std(), rel=0.01)
