"""Sparse coding and topographic ICA as models of MSTd, to set beside NMF."""

from collections.abc import Callable, Sequence
from math import isqrt

import numpy as np

from analysis.mstd.models import Model
from spikemaps.errors import InputError
from spikemaps.manifolds.sparse_coding import SparseCoding
from spikemaps.manifolds.topographic import TopographicICA
from spikemaps.settings import suggest

_PRICE = 0.05  # of sparse activity, as a share of a typical pattern's length


def baseline_model(
    name: str, training_sets: Sequence[np.ndarray], components: int, seed: int
) -> Model:
    """Fit "sparse" or "tica" once to each of `training_sets` (stimuli, MT units).

    `weights` holds each basis W (MT units, components), and `coefficients` gives the h for which
    v ≈ Wh. A sparse unit responds with Wᵀv, like one of NMF. A unit of topographic ICA responds
    with its rectified filter output, and its signed coefficients stand for v without its mean.
    """
    if name not in _FITS:
        raise InputError(f"There is no baseline {name!r}; {suggest(name, list(_FITS))}")
    label, fit = _FITS[name]
    fits = [
        fit(np.asarray(mt, np.float32), components, (seed + index) % 2**32)
        for index, mt in enumerate(training_sets)
    ]
    return Model(
        label,
        [basis for basis, _, _ in fits],
        respond=lambda mt: np.hstack([respond(mt) for _, respond, _ in fits]),
        coefficients=lambda mt: np.hstack([coefficients(mt) for _, _, coefficients in fits]),
    )


_Fit = tuple[np.ndarray, Callable[[np.ndarray], np.ndarray], Callable[[np.ndarray], np.ndarray]]


def _fit_sparse(mt: np.ndarray, components: int, seed: int) -> _Fit:
    price = _PRICE * float(np.linalg.norm(mt, axis=1).mean())
    coder = SparseCoding(
        components, alpha=price, positive=True, positive_atoms=True, n_steps=100, random_state=seed
    ).fit(mt)
    basis = coder.components_.T
    return basis, lambda mt: mt @ basis, coder.transform


def _fit_tica(mt: np.ndarray, components: int, seed: int) -> _Fit:
    rows = max(n for n in range(1, isqrt(components) + 1) if components % n == 0)
    ica = TopographicICA((rows, components // rows), n_steps=1500, random_state=seed).fit(mt)
    # Signs are free: make each unit's strongest responses positive, so that rectifying keeps them.
    signs = np.where(np.mean(ica.transform(mt) ** 3, axis=0) < 0, -1, 1)

    def coefficients(mt: np.ndarray) -> np.ndarray:
        return signs * ica.transform(mt)

    return signs * ica.basis_.T, lambda mt: np.maximum(coefficients(mt), 0), coefficients


_FITS = {"sparse": ("Sparse coding", _fit_sparse), "tica": ("Topographic ICA", _fit_tica)}
