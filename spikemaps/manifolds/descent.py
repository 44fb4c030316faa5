"""Gradient descent on a matrix whose rows are constrained."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

MatrixFunction: TypeAlias = Callable[[np.ndarray], np.ndarray]
_MOMENTUM = 0.9


def descend(
    gradient: MatrixFunction, start: np.ndarray, restore: MatrixFunction, n_steps: int, rate: float
) -> np.ndarray:
    """Follow the running mean of `gradient`, calling `restore` to keep the constraint.

    The longest step of any row is `rate` at first and falls to 0, whatever the scale of the loss.
    """
    weights, velocity = start, np.zeros_like(start)
    for length in rate * np.cos(np.linspace(0, np.pi / 2, n_steps, endpoint=False)) ** 2:
        velocity = _MOMENTUM * velocity + gradient(weights)
        if speed := float(np.linalg.norm(velocity, axis=-1).max()):
            weights = restore(weights - float(length) / speed * velocity)
    return weights


def descend_orthonormal(
    gradient: MatrixFunction, start: np.ndarray, n_steps: int, rate: float
) -> np.ndarray:
    """`descend` among matrices with orthonormal rows."""

    def tangent(weights: np.ndarray) -> np.ndarray:
        slope = gradient(weights)
        overlap = slope @ weights.T
        return slope - 0.5 * (overlap + overlap.T) @ weights

    def restore(weights: np.ndarray) -> np.ndarray:
        # A Newton step towards (WWᵀ)^(−1/2)·W suffices after a short move, and costs far less.
        overlap = weights @ weights.T
        if np.abs(overlap).sum(axis=1).max() > 2:
            return orthonormalise(weights)
        return 1.5 * weights - 0.5 * overlap @ weights

    return orthonormalise(descend(tangent, orthonormalise(start), restore, n_steps, rate))


def orthonormalise(weights: np.ndarray) -> np.ndarray:
    """The nearest matrix with orthonormal rows, (WWᵀ)^(−1/2)·W."""
    left, _, right = np.linalg.svd(weights, full_matrices=False)
    return left @ right
