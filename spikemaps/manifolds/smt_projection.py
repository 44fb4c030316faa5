"""Solve for the projection of the sparse manifold transform, given the statistics of its codes."""

import numpy as np
from scipy.linalg import eigh

from spikemaps.errors import InputError
from spikemaps.manifolds.descent import descend_orthonormal

_POOLING_STEPS, _POOLING_RATE = 400, 0.1


def solve_projection(
    covariance: np.ndarray, curvature: np.ndarray, components: int, gamma: float = 0.0
) -> np.ndarray:
    """P (components, atoms) that minimises tr(PCPᵀ) + gamma·‖PV‖₁/√tr(V) subject to PVPᵀ = I.

    V is the `covariance` of the codes, and C, their `curvature`, that of their second differences.
    """
    variances, axes = eigh(covariance)
    alive = variances > 1e-6 * variances[-1]  # an atom that is never used has no variance
    if alive.sum() < components:
        raise InputError(
            f"n_components is {components}, but the sparse codes span {alive.sum()} dimensions."
            " Lower n_components or alpha, or give more varied frames."
        )
    spreads, axes = np.sqrt(variances[alive]), axes[:, alive]
    whitening = (axes / spreads).T
    roughness = whitening @ curvature @ whitening.T
    rows = eigh(roughness, subset_by_index=(0, components - 1))[1].T
    if gamma:
        colouring = (axes * spreads).T / np.linalg.norm(spreads)
        rows = _localise(rows, roughness, gamma * colouring)
    order = np.argsort(np.sum(rows @ roughness * rows, axis=1))
    projection = rows[order] @ whitening
    skew = np.sum((projection @ covariance) ** 3, axis=1, keepdims=True)
    return np.where(skew < 0, -projection, projection)  # signs are free: let strong weights excite


def _localise(rows: np.ndarray, roughness: np.ndarray, colouring: np.ndarray) -> np.ndarray:
    """Descend tr(QRQᵀ) + ‖Q·colouring‖₁ among orthonormal Q, from `rows`."""
    roughness, colouring = roughness.astype(np.float32), colouring.astype(np.float32)

    def gradient(rows: np.ndarray) -> np.ndarray:
        return 2 * rows @ roughness + np.sign(rows @ colouring) @ colouring.T

    return descend_orthonormal(gradient, rows.astype(np.float32), _POOLING_STEPS, _POOLING_RATE)
