"""Points whose manifold is known."""

import numpy as np


def swiss_roll(count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Points (count, 3) on a rolled sheet, and their places (count, 2) on the flat one."""
    turn, height = 1.5 * np.pi * (1 + 2 * rng.random(count)), 21 * rng.random(count)
    points = np.column_stack([turn * np.cos(turn), height, turn * np.sin(turn)])
    arc = (turn * np.hypot(1, turn) + np.arcsinh(turn)) / 2
    return points, np.column_stack([arc, height])


def cortical_features(
    count: int, extent: float, orientation: float, dominance: float, rng: np.random.Generator
) -> np.ndarray:
    """Stimuli (count, 5) of a feature map: y, x, q·cos 2θ, q·sin 2θ and the eye, ±z.

    Places are uniform from 0 to `extent`; `orientation` is q and `dominance` is z.
    """
    tuning = orientation * np.exp(2j * np.pi * rng.random(count))
    eyes = rng.choice([-dominance, dominance], count)
    return np.column_stack([extent * rng.random((count, 2)), tuning.real, tuning.imag, eyes])
