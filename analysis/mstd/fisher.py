"""How finely a population tells neighbouring headings apart, after Gu et al. (2010)."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import make_interp_spline

from analysis.mstd.statistics import is_tuned, wrapped
from stimuli.probes import HEADINGS

FINE_HEADINGS = np.arange(-180, 180)
VARIANCE_FLOOR = 0.1  # of a unit's mean variance: a silent flank is not infinitely reliable


@dataclass(frozen=True)
class HeadingTuning:
    """A population's tuning to level headings, in degrees to the right of straight ahead.

    Attributes
    ----------
    information : (360,)
        Fisher information per unit at `FINE_HEADINGS`, in 1/deg².
    preferred, width : (tuned units,)
        The peak of each tuning curve, and its full width at half height.
    """

    information: np.ndarray
    preferred: np.ndarray
    width: np.ndarray

    def near(self, *headings: float) -> float:
        """The mean information within 15° of the given headings."""
        distance = np.abs(wrapped(FINE_HEADINGS[:, None] - headings)).min(axis=1)
        return float(self.information[distance <= 15].mean())


def measure_heading(trials: np.ndarray) -> HeadingTuning:
    """R′(θ)² / var(θ) from responses (repeats, 24, units) to the heading probe.

    The information is averaged over all units, as if they were independent; untuned ones add 0.
    """
    units = trials.shape[-1]
    trials = trials[..., is_tuned(trials)]
    if not trials.size:
        return HeadingTuning(np.zeros(len(FINE_HEADINGS)), np.empty(0), np.empty(0))
    # The square of one noisy slope is too large on average; the product of two is not.
    odd, even = (_periodic(trials[half::2].mean(axis=0), derivative=1) for half in (0, 1))
    variance = trials.var(axis=0, ddof=1)
    variance = np.maximum(_periodic(variance, degree=1), VARIANCE_FLOOR * variance.mean(axis=0))
    curves = _periodic(trials.mean(axis=0))
    half_height = (curves.max(axis=0) + curves.min(axis=0)) / 2
    return HeadingTuning(
        information=(odd * even / variance).sum(axis=1) / units,
        preferred=FINE_HEADINGS[curves.argmax(axis=0)],
        width=(curves > half_height).sum(axis=0),
    )


def _periodic(values: np.ndarray, degree: int = 3, derivative: int = 0) -> np.ndarray:
    """Interpolate (24, units) round the circle, to `FINE_HEADINGS`."""
    headings, closed = np.append(HEADINGS, HEADINGS[0] + 360), np.vstack([values, values[:1]])
    spline = make_interp_spline(headings, closed, k=degree, bc_type="periodic")
    return spline(FINE_HEADINGS, nu=derivative)
