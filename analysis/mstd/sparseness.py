"""Population and lifetime sparseness: 0 for an even code, 1 for a local one."""

from dataclasses import dataclass

import numpy as np

from analysis.mstd.statistics import Spread


@dataclass(frozen=True)
class Sparseness:
    """Across units, averaged over stimuli; and across stimuli, averaged over units.

    Silence has no sparseness. Stimuli that drive no unit, and units that never respond, are left
    out of the averages, and their shares are given.
    """

    population: float
    lifetime: float
    silent_stimuli: float
    silent_units: float


def sparseness(*networks: np.ndarray) -> Sparseness:
    """(1 - (Σr)² / (N·Σr²)) / (1 - 1/N) for the responses (stimuli, units) of each network.

    Signed responses count by their size. With only silence, the result is NaN.
    """
    population, lifetime = (
        np.concatenate([_along(responses, axis) for responses in networks]) for axis in (1, 0)
    )
    return Sparseness(
        population=Spread.of(population).mean,
        lifetime=Spread.of(lifetime).mean,
        silent_stimuli=float(np.hstack([~r.any(axis=1) for r in networks]).mean()),
        silent_units=float(np.hstack([~r.any(axis=0) for r in networks]).mean()),
    )


def _along(responses: np.ndarray, axis: int) -> np.ndarray:
    size, n = np.abs(responses, dtype=float), responses.shape[axis]
    with np.errstate(invalid="ignore", divide="ignore"):
        return (n - size.sum(axis) ** 2 / (size**2).sum(axis)) / (n - 1)
