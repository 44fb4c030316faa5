"""scikit-learn's LLE and Isomap, with their cost kept in bounds."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn import manifold
from sklearn.utils import check_random_state

from spikemaps.errors import InputError
from spikemaps.manifolds.base import Seed, Transformer

_ISOMAP_BYTES_PER_PAIR = 32  # three matrices of doubles at its peak, and room to spare


class _Embedding(Transformer):
    """Hands the work to `model_`, a fitted scikit-learn estimator."""

    n_components: int
    n_neighbors: int
    model_: Any
    embedding_: np.ndarray

    def fit_transform(self, X: ArrayLike, y: Any = None) -> np.ndarray:
        """The embedding (samples, components) of X."""
        return self.fit(X).embedding_

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Place new samples among their neighbours in the fitted set."""
        X = self._new_data(X)
        return np.asarray(self.model_.transform(X.astype(float)), X.dtype)

    def _points(self, X: ArrayLike) -> np.ndarray:
        self._require_positive("n_components", "n_neighbors")
        self._n_features_out = self.n_components
        return self._training_data(X, min_samples=2)


class LocallyLinearEmbedding(_Embedding):
    """Keep the weights with which each point's neighbours rebuild it.

    Parameters
    ----------
    n_components
        The dimensions of the embedding.
    n_neighbors
        How many neighbours rebuild each point.
    max_samples
        The eigenproblem grows faster than the data, so it is solved for at most this many random
        points, and the rest are placed among them. None solves it for all.
    random_state
        Seeds that choice and the eigensolver.

    Attributes
    ----------
    embedding_ : (samples, components)
    """

    def __init__(
        self,
        n_components: int = 2,
        *,
        n_neighbors: int = 12,
        max_samples: int | None = 2000,
        random_state: Seed = None,
    ) -> None:
        self.n_components = n_components
        self.n_neighbors = n_neighbors
        self.max_samples = max_samples
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Embed X (samples, features)."""
        self._require_positive("max_samples")
        X = self._points(X)
        rng = check_random_state(self.random_state)
        solved = rng.permutation(len(X)) < (self.max_samples or len(X))
        self.model_ = manifold.LocallyLinearEmbedding(
            n_components=self.n_components,
            n_neighbors=min(self.n_neighbors, int(solved.sum()) - 1),
            random_state=rng,
        )
        self.embedding_ = np.empty((len(X), self.n_components), X.dtype)
        self.embedding_[solved] = self.model_.fit(X[solved].astype(float)).embedding_
        if not solved.all():
            self.embedding_[~solved] = self.model_.transform(X[~solved].astype(float))
        return self


class Isomap(_Embedding):
    """Keep the lengths of the shortest paths through the neighbour graph.

    Parameters
    ----------
    n_components
        The dimensions of the embedding.
    n_neighbors
        Each point's neighbours in the graph.
    max_gigabytes
        Memory grows with the square of the samples. A fit that would need more is refused at
        once; the default allows 11,180 samples.

    Attributes
    ----------
    embedding_ : (samples, components)
    """

    def __init__(
        self, n_components: int = 2, *, n_neighbors: int = 12, max_gigabytes: float = 4.0
    ) -> None:
        self.n_components = n_components
        self.n_neighbors = n_neighbors
        self.max_gigabytes = max_gigabytes

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Embed X (samples, features)."""
        self._require_positive("max_gigabytes")
        X = self._points(X)
        self.check_size(len(X))
        self.model_ = manifold.Isomap(
            n_components=self.n_components, n_neighbors=min(self.n_neighbors, len(X) - 1)
        )
        self.embedding_ = self.model_.fit(X.astype(float)).embedding_.astype(X.dtype)
        return self

    def check_size(self, samples: int) -> None:
        """Raise InputError if so many samples would not fit in `max_gigabytes`."""
        most = int((self.max_gigabytes * 1e9 / _ISOMAP_BYTES_PER_PAIR) ** 0.5)
        if samples > most:
            raise InputError(
                f"Isomap needs {_ISOMAP_BYTES_PER_PAIR * samples**2 / 1e9:,.1f} GB for {samples:,}"
                f" samples, and max_gigabytes is {self.max_gigabytes}. Give at most {most:,}"
                " samples, raise max_gigabytes, or use locally linear landmarks."
            )
