"""Filters on a torus whose neighbours pool their energy: topographic ICA and its autoencoder."""

from abc import abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import uniform_filter
from sklearn.decomposition import PCA
from sklearn.utils import check_array, check_random_state, gen_batches
from sklearn.utils.validation import check_is_fitted

from spikemaps.errors import InputError
from spikemaps.manifolds.base import FLOATS, Seed, Transformer, draw_batch
from spikemaps.manifolds.descent import descend, descend_orthonormal

EPSILON = 0.005  # rounds the square root off at zero energy
_CHUNK = 8192  # samples whitened at once, which spares two copies of them all


def torus_pooling(shape: tuple[int, int], width: int) -> np.ndarray:
    """H (units, units): each row averages the `width` × `width` block around a unit."""
    units = shape[0] * shape[1]
    impulses = np.eye(units).reshape(units, *shape)
    return uniform_filter(impulses, (1, width, width), mode="wrap").reshape(units, units).round(12)


def pool(responses: np.ndarray, pooling: np.ndarray) -> np.ndarray:
    """L2 pooling, √(ε + Σⱼ Hᵢⱼsⱼ²), of `responses` (samples, units)."""
    return np.sqrt(EPSILON + responses**2 @ pooling.T)


def pooling_slope(responses: np.ndarray, pooling: np.ndarray) -> np.ndarray:
    """The derivative of the sum of `pool` with respect to `responses`."""
    return responses * (1 / pool(responses, pooling) @ pooling)


class _PooledFilters(Transformer):
    """Whitens by PCA, and leaves the learning of filters in that space to a subclass."""

    shape: tuple[int, int]
    pool_width: int
    random_state: Seed

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Learn the filters from X (samples, features)."""
        self._require_positive("shape", "pool_width", "n_steps", "batch_size", "learning_rate")
        X = self._training_data(X, min_samples=2)
        rng = check_random_state(self.random_state)
        self._n_features_out = units = self.shape[0] * self.shape[1]
        self.mean_ = X.mean(axis=0)
        axes, spreads = self._principal_axes(X - self.mean_)
        white = np.empty((len(X), len(axes)), X.dtype)
        for part in gen_batches(len(X), _CHUNK):
            white[part] = (X[part] - self.mean_) @ axes.T / spreads
        self.pooling_ = torus_pooling(self.shape, self.pool_width).astype(X.dtype)
        start = rng.normal(size=(units, len(axes))).astype(X.dtype)
        filters = self._learn(white, start, rng)
        self.fields_ = filters @ axes
        self.components_ = filters / spreads @ axes
        self.basis_ = _frame_gain(filters) * filters * spreads @ axes
        return self

    def filter(self, X: ArrayLike) -> np.ndarray:
        """The linear responses (samples, units), row by row of the torus."""
        return (self._new_data(X) - self.mean_) @ self.components_.T

    def pool(self, X: ArrayLike) -> np.ndarray:
        """The pooled responses (samples, units), like those of complex cells."""
        return pool(self.filter(X), self.pooling_)

    def _principal_axes(self, centred: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The axes to keep, and the standard deviation along each."""
        samples, features = centred.shape
        needed = self._dimensions(features)
        rank = 0
        if centred.any():
            solver = "covariance_eigh" if samples >= features else "full"
            pca = PCA(min(needed, samples, features), svd_solver=solver).fit(centred)
            variances = pca.explained_variance_
            rank = np.sum(variances > 10 * np.finfo(centred.dtype).eps * variances[0])
        if rank < needed:
            raise InputError(
                f"The model needs {needed} dimensions, but the data (n_samples={samples},"
                f" n_features={features}) span {rank}. Make the model smaller, or give richer data."
            )
        return pca.components_, np.sqrt(variances)

    @abstractmethod
    def _dimensions(self, features: int) -> int:
        """How many principal components to keep."""

    @abstractmethod
    def _learn(
        self, white: np.ndarray, start: np.ndarray, rng: np.random.RandomState
    ) -> np.ndarray:
        """Unit-length filters (units, dimensions) of the white data."""


class TopographicICA(_PooledFilters):
    """Minimise E Σᵢ √(ε + Σⱼ Hᵢⱼ(wⱼ·z)²) over orthonormal filters W of the whitened data z.

    Parameters
    ----------
    shape
        Rows and columns of the torus. Whitening keeps one dimension for each unit.
    pool_width
        The side of the block of units that pool their energy. 1 gives ordinary ICA.
    n_steps, batch_size
        Learning takes `n_steps` batches, drawn at random.
    learning_rate
        The first step of a filter, in radians.
    random_state
        Seeds the first filters and the batches.

    Attributes
    ----------
    components_ : (units, features)
        The filters, whitening included.
    fields_ : (units, features)
        The filters that act on the whitened image, which are the ones to look at.
    basis_ : (units, features)
        What each unit adds to a sample.
    mean_ : (features,)
    pooling_ : (units, units)
    """

    def __init__(
        self,
        shape: tuple[int, int] = (10, 16),
        *,
        pool_width: int = 3,
        n_steps: int = 3000,
        batch_size: int = 512,
        learning_rate: float = 0.15,
        random_state: Seed = None,
    ) -> None:
        self.shape = shape
        self.pool_width = pool_width
        self.n_steps = n_steps
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.random_state = random_state

    def transform(self, X: ArrayLike) -> np.ndarray:
        """The components (samples, units), of unit variance on the training data."""
        return self.filter(X)

    def inverse_transform(self, X: ArrayLike) -> np.ndarray:
        """The samples (samples, features) that the components X stand for."""
        check_is_fitted(self)
        return check_array(X, dtype=FLOATS) @ self.basis_ + self.mean_

    def _dimensions(self, features: int) -> int:
        return self._n_features_out

    def _learn(
        self, white: np.ndarray, start: np.ndarray, rng: np.random.RandomState
    ) -> np.ndarray:
        def gradient(filters: np.ndarray) -> np.ndarray:
            batch = draw_batch(white, self.batch_size, rng)
            return pooling_slope(batch @ filters.T, self.pooling_).T @ batch

        return descend_orthonormal(gradient, start, self.n_steps, self.learning_rate)


class PooledAutoencoder(_PooledFilters):
    """One stage of filtering, L2 pooling and local contrast normalisation.

    Minimises E ‖c·WᵀWz − z‖² + sparsity·Σᵢ √(ε + Σⱼ Hᵢⱼ(wⱼ·z)²) over unit-length filters W of the
    whitened data z. Reconstruction replaces orthogonality, so filters may outnumber dimensions, by
    a factor of 1/c. The decoder is tied to them: a free one grows to make up for duplicate filters.

    Parameters
    ----------
    shape
        Rows and columns of the torus.
    n_dimensions
        How many principal components whitening keeps. By default, all.
    sparsity
        The weight of the pooled activity.
    pool_width, n_steps, batch_size, learning_rate, random_state
        As for `TopographicICA`, whose attributes it has too.
    """

    def __init__(
        self,
        shape: tuple[int, int] = (16, 16),
        *,
        n_dimensions: int | None = None,
        sparsity: float = 0.3,
        pool_width: int = 3,
        n_steps: int = 2000,
        batch_size: int = 512,
        learning_rate: float = 0.1,
        random_state: Seed = None,
    ) -> None:
        self.shape = shape
        self.n_dimensions = n_dimensions
        self.sparsity = sparsity
        self.pool_width = pool_width
        self.n_steps = n_steps
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.random_state = random_state

    def transform(self, X: ArrayLike) -> np.ndarray:
        """The pooled responses (samples, units), less their local mean, over their local spread."""
        pooled = self.pool(X)
        contrast = pooled - pooled @ self.pooling_.T
        return contrast / pool(contrast, self.pooling_)

    def reconstruct(self, X: ArrayLike) -> np.ndarray:
        """X (samples, features) after the encoder and the decoder."""
        return self.filter(X) @ self.basis_ + self.mean_

    def _dimensions(self, features: int) -> int:
        self._require_positive("n_dimensions", "sparsity")
        return self.n_dimensions or features

    def _learn(
        self, white: np.ndarray, start: np.ndarray, rng: np.random.RandomState
    ) -> np.ndarray:
        gain, identity = _frame_gain(start), np.eye(white.shape[1], dtype=white.dtype)

        def gradient(filters: np.ndarray) -> np.ndarray:
            # The data are white, so the expected error is ‖c·WᵀW − I‖² and needs no samples.
            error = gain * filters.T @ filters - identity
            batch = draw_batch(white, self.batch_size, rng)
            activity = pooling_slope(batch @ filters.T, self.pooling_).T @ batch / len(batch)
            slope = 4 * gain * filters @ error + self.sparsity * activity
            return slope - np.sum(slope * filters, axis=1, keepdims=True) * filters

        def restore(filters: np.ndarray) -> np.ndarray:
            return filters / np.linalg.norm(filters, axis=1, keepdims=True)

        return descend(gradient, restore(start), restore, self.n_steps, self.learning_rate)


def _frame_gain(filters: np.ndarray) -> float:
    """The c for which c·WᵀW can be the identity, or a projection, with unit-length filters."""
    units, dimensions = filters.shape
    return min(1.0, dimensions / units)
