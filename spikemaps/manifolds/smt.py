"""The sparse manifold transform: a sparse code, then a linear map that straightens its motion."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from sklearn.utils import check_array, check_random_state, gen_batches
from sklearn.utils.validation import check_is_fitted

from spikemaps.errors import InputError
from spikemaps.manifolds.base import FLOATS, Seed, Transformer, require_positive
from spikemaps.manifolds.lasso import sparse_encode
from spikemaps.manifolds.smt_projection import solve_projection
from spikemaps.manifolds.sparse_coding import SparseCoding

_CHUNK = 4096  # frames whose codes are in memory at once


class SparseManifoldTransform(Transformer):
    """The sparse manifold transform, which turns video into a code that changes smoothly.

    Each frame first gets a non-negative sparse code α. A matrix P then pools that code into β = Pα,
    and is learned so that β moves along straight lines in time. With V the covariance of α, P
    minimises the mean of ‖P(αₜ − ½αₜ₋₁ − ½αₜ₊₁)‖², plus γ‖PV‖₁, subject to PVPᵀ = I.

    Parameters
    ----------
    n_atoms
        The length of α. By default, it is four times the number of features.
    n_components
        The length of β. By default, it is an eighth of the number of atoms.
    alpha
        The cost of activity in the sparse code, in the units of the data.
    gamma
        A higher value makes each β unit pool fewer atoms. γ is this value divided by √tr(V), so its
        effect does not depend on the units of the data. At 0, P is the exact solution of an
        eigenproblem.
    n_steps, batch_size, random_state
        These control the learning of the dictionary, as in `SparseCoding`.

    Attributes
    ----------
    coder_ : SparseCoding
        The estimator that gives α. Its ``components_`` are the atoms.
    projection_ : (components, atoms)
        P, with the smoothest unit first.
    pooling_ : (components, atoms)
        PV, the covariance of each β unit with each α unit.

    Examples
    --------
    These frames show a bump that moves along a row of 16 pixels.

    >>> import numpy as np
    >>> from spikemaps.manifolds import SparseManifoldTransform
    >>> frames = np.exp(-((np.arange(16) - np.linspace(0, 15, 200)[:, None]) ** 2))
    >>> smt = SparseManifoldTransform(16, 3, alpha=0.1, n_steps=10, random_state=0)
    >>> smt.fit_transform(frames).shape
    (200, 3)
    """

    def __init__(
        self,
        n_atoms: int | None = None,
        n_components: int | None = None,
        *,
        alpha: float = 1.0,
        gamma: float = 0.0,
        n_steps: int = 200,
        batch_size: int = 1024,
        random_state: Seed = None,
    ) -> None:
        self.n_atoms = n_atoms
        self.n_components = n_components
        self.alpha = alpha
        self.gamma = gamma
        self.n_steps = n_steps
        self.batch_size = batch_size
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: Any = None, *, clips: ArrayLike | None = None) -> Self:
        """Learn the dictionary, and then the projection.

        Parameters
        ----------
        X : (frames, features)
            The frames, in the order of time.
        y
            This is ignored, and is there because scikit-learn passes it.
        clips : (frames,)
            A label for each frame that names its clip, so that no difference is taken across a cut.
            By default, all frames form one clip.

        Returns
        -------
        self
            The fitted estimator.

        Raises
        ------
        InputError
            If no clip has three frames in a row, or if the sparse codes span fewer dimensions than
            `n_components`.
        """
        return self._fit(X, clips, kept=None)

    def fit_transform(
        self, X: ArrayLike, y: Any = None, *, clips: ArrayLike | None = None
    ) -> np.ndarray:
        """Fit the model and embed the same frames, which is faster than doing each in turn.

        Parameters
        ----------
        X : (frames, features)
            The frames, in the order of time.
        y
            This is ignored, and is there because scikit-learn passes it.
        clips : (frames,)
            A label for each frame that names its clip, so that no difference is taken across a cut.
            By default, all frames form one clip.

        Returns
        -------
        ndarray, shape (frames, components)
            The embedding β of each frame.
        """
        kept: list[csr_array] = []
        self._fit(X, clips, kept)
        return np.vstack([codes.toarray() @ self.projection_.T for codes in kept])

    def _fit(self, X: ArrayLike, clips: ArrayLike | None, kept: list[csr_array] | None) -> Self:
        self._require_positive("n_atoms", "n_components")
        self._require_positive("gamma", or_zero=True)
        X = self._training_data(X, min_samples=3)
        inner = _inner_frames(len(X), clips)
        atoms = self.n_atoms or 4 * X.shape[1]
        components = self._n_features_out = self.n_components or max(atoms // 8, 1)
        if components > atoms:
            raise InputError(f"n_components is {components}, but it must be at most {atoms} atoms.")
        self.coder_ = SparseCoding(
            atoms,
            alpha=self.alpha,
            positive=True,
            n_steps=self.n_steps,
            batch_size=self.batch_size,
            random_state=self.random_state,
        ).set_output(transform="default")
        covariance, curvature = _code_statistics(self.coder_.fit(X), X, inner, kept)
        projection = solve_projection(covariance, curvature, components, self.gamma)
        self.projection_ = projection.astype(X.dtype)
        self.pooling_ = (projection @ covariance).astype(X.dtype)
        return self

    def encode(self, X: ArrayLike) -> np.ndarray:
        """Find the sparse code of each frame.

        Parameters
        ----------
        X : (frames, features)
            The frames, with the same features as the training data.

        Returns
        -------
        ndarray, shape (frames, atoms)
            The codes α.
        """
        X = self._new_data(X)
        return self.coder_.transform(X)

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Embed each frame, without regard to the frames around it.

        Parameters
        ----------
        X : (frames, features)
            The frames, with the same features as the training data.

        Returns
        -------
        ndarray, shape (frames, components)
            The embedding β of each frame.
        """
        X = self._new_data(X)
        chunks = (self.coder_.transform(X[part]) for part in gen_batches(len(X), _CHUNK))
        return np.vstack([codes @ self.projection_.T for codes in chunks])

    def recover(self, X: ArrayLike, penalty: float = 0.1) -> np.ndarray:
        """Recover the sparse codes from their embeddings.

        Parameters
        ----------
        X : (frames, components)
            The embeddings β, as `transform` returns them.
        penalty
            The cost of activity. A higher value gives sparser codes.

        Returns
        -------
        ndarray, shape (frames, atoms)
            The codes α ≥ 0 that minimise ½‖β − Pα‖² + penalty·Σⱼ‖Pⱼ‖αⱼ, where Pⱼ is column j of P.
        """
        check_is_fitted(self)
        require_positive(penalty=penalty)
        lengths = np.linalg.norm(self.projection_, axis=0)
        lengths[lengths == 0] = 1
        directions = (self.projection_ / lengths).T
        return sparse_encode(check_array(X, dtype=FLOATS), directions, penalty, True) / lengths

    def inverse_transform(self, X: ArrayLike) -> np.ndarray:
        """Rebuild frames from their embeddings, by way of `recover`.

        Parameters
        ----------
        X : (frames, components)
            The embeddings β, as `transform` returns them.

        Returns
        -------
        ndarray, shape (frames, features)
            The rebuilt frames.
        """
        codes = self.recover(X)
        return self.coder_.inverse_transform(codes)


class StackedSparseManifoldTransform(Transformer):
    """Two sparse manifold transforms, of which the second learns from the output of the first.

    The layers are learned in turn. Afterwards their sparse codes α₁ and α₂ are found together, so
    that the second layer can influence the first. With Φ a layer's dictionary, P its projection and
    λ its `alpha`, the codes are the non-negative ones that minimise::

        ½‖x − Φ₁α₁‖² + ½·coupling·‖Φ₂α₂ − P₁α₁‖² + λ₁‖α₁‖₁ + coupling·λ₂‖α₂‖₁

    Parameters
    ----------
    n_atoms, n_components, alpha
        These are as in `SparseManifoldTransform`. Give one value for both layers, or one for each.
        The input of the second layer has unit variance, which sets the scale of its `alpha`.
    coupling
        The weight of the second layer. Near 0, the second layer no longer influences the first.
    gamma, n_steps, batch_size, random_state
        These are as in `SparseManifoldTransform`, and apply to both layers.

    Attributes
    ----------
    layers_ : list of SparseManifoldTransform
        The two fitted layers.
    """

    def __init__(
        self,
        n_atoms: int | tuple[int, int] = 512,
        n_components: int | tuple[int, int] = (64, 32),
        *,
        alpha: float | tuple[float, float] = 1.0,
        coupling: float = 1.0,
        gamma: float = 0.0,
        n_steps: int = 200,
        batch_size: int = 1024,
        random_state: Seed = None,
    ) -> None:
        self.n_atoms = n_atoms
        self.n_components = n_components
        self.alpha = alpha
        self.coupling = coupling
        self.gamma = gamma
        self.n_steps = n_steps
        self.batch_size = batch_size
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: Any = None, *, clips: ArrayLike | None = None) -> Self:
        """Learn the first layer, and then the second.

        Parameters
        ----------
        X : (frames, features)
            The frames, in the order of time.
        y
            This is ignored, and is there because scikit-learn passes it.
        clips : (frames,)
            A label for each frame that names its clip, so that no difference is taken across a cut.
            By default, all frames form one clip.

        Returns
        -------
        self
            The fitted estimator.

        Raises
        ------
        InputError
            If no clip has three frames in a row, or if the sparse codes span fewer dimensions than
            `n_components`.
        """
        self._require_positive("n_atoms", "n_components", "alpha", "coupling")
        X = self._training_data(X, min_samples=3)
        rng = check_random_state(self.random_state)
        by_layer = (
            np.broadcast_to(value, 2).tolist()
            for value in (self.n_atoms, self.n_components, self.alpha)
        )
        first, second = self.layers_ = [
            SparseManifoldTransform(
                atoms,
                components,
                alpha=alpha,
                gamma=self.gamma,
                n_steps=self.n_steps,
                batch_size=self.batch_size,
                random_state=rng,
            ).set_output(transform="default")
            for atoms, components, alpha in zip(*by_layer, strict=True)
        ]
        second.fit(first.fit_transform(X, clips=clips), clips=clips)
        self._n_features_out = len(second.projection_)
        return self

    def encode(self, X: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """Find the sparse codes of both layers together.

        Parameters
        ----------
        X : (frames, features)
            The frames, with the same features as the training data.

        Returns
        -------
        tuple of two ndarray
            The codes α₁ and α₂, each of shape (frames, atoms of that layer).
        """
        X = self._new_data(X)
        first, second = self.layers_
        lower, upper = first.coder_.components_, second.coder_.components_
        # The energy is one lasso, with target (x, 0). Scaling α₂ gives both codes the same price.
        weight, scale = self.coupling**0.5, first.alpha / (self.coupling * second.alpha)
        dictionary = np.block(
            [
                [lower, weight * first.projection_.T],
                [np.zeros((len(upper), X.shape[1])), -weight * scale * upper],
            ]
        )
        target = np.pad(X, ((0, 0), (0, upper.shape[1])))
        codes = sparse_encode(target, dictionary, first.alpha, positive=True)
        return codes[:, : len(lower)], scale * codes[:, len(lower) :]

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Embed each frame by both layers.

        Parameters
        ----------
        X : (frames, features)
            The frames, with the same features as the training data.

        Returns
        -------
        ndarray, shape (frames, components)
            The second layer's embedding β of each frame.
        """
        X = self._new_data(X)
        chunks = (self.encode(X[part])[1] for part in gen_batches(len(X), _CHUNK))
        return np.vstack([codes @ self.layers_[1].projection_.T for codes in chunks])


def _inner_frames(frames: int, clips: ArrayLike | None) -> np.ndarray:
    """Whether each frame has a frame of its own clip on both sides."""
    labels = np.zeros(frames) if clips is None else np.asarray(clips)
    if labels.shape != (frames,):
        raise InputError(
            f"clips has shape {labels.shape}. Give one label for each of {frames} frames."
        )
    continues = labels[1:] == labels[:-1]
    inner = np.pad(continues[1:] & continues[:-1], 1)
    if not inner.any():
        raise InputError("clips has no three frames in a row with one label. Give longer clips.")
    return inner


def _code_statistics(
    coder: SparseCoding, X: np.ndarray, inner: np.ndarray, kept: list[csr_array] | None
) -> tuple[np.ndarray, np.ndarray]:
    """The covariance of the codes, and the mean outer product of their second differences.

    The codes themselves join `kept`, if that is a list.
    """
    atoms = len(coder.components_)
    total, square, curvature = np.zeros(atoms), np.zeros((atoms, atoms)), np.zeros((atoms, atoms))
    for part in gen_batches(len(X), _CHUNK):
        codes = coder.transform(X[part.start : part.stop + 2])
        own = codes[: part.stop - part.start]
        if kept is not None:
            kept.append(csr_array(own))
        total += own.sum(axis=0, dtype=float)
        square += own.T @ own
        middle = 1 + np.flatnonzero(inner[part.start + 1 : part.stop + 1])
        bends = codes[middle] - 0.5 * (codes[middle - 1] + codes[middle + 1])
        curvature += bends.T @ bends
    mean = total / len(X)
    return square / len(X) - np.outer(mean, mean), curvature / inner.sum()
