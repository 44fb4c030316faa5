"""Tuning in spiral space, which runs from rotation through spirals to expansion and on."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import zscore

from analysis.mstd.statistics import Share, is_tuned, wrapped
from stimuli.probes import SPIRAL_ANGLES

GOOD_FIT = 0.9
KINDS = ("rotation", "spiral", "expansion", "spiral", "rotation", "spiral", "contraction", "spiral")
_WIDTHS = np.arange(15, 181)  # degrees; eight stimuli cannot resolve a narrower peak


@dataclass(frozen=True)
class SpiralTuning:
    """The Gaussian fitted to each tuned unit: its peak and σ in degrees, and its correlation.

    `units` counts the untuned units too.
    """

    preferred: np.ndarray
    width: np.ndarray
    fit: np.ndarray
    units: int

    @property
    def good(self) -> np.ndarray:
        return self.fit >= GOOD_FIT

    @property
    def nearest(self) -> np.ndarray:
        """For each well-fitted unit, which of the eight stimuli is nearest to its peak."""
        return np.round(self.preferred[self.good] / 45).astype(int) % len(KINDS)

    def share(self, kind: str) -> Share:
        """Well-fitted units whose peak is nearest to a stimulus of this kind; see `KINDS`."""
        return Share.of(np.array(KINDS)[self.nearest] == kind)


def measure_spiral(trials: np.ndarray) -> SpiralTuning:
    """Fit a Gaussian on a baseline to responses (repeats, 8, units) to the spiral probe."""
    curves = trials.mean(axis=0)[:, is_tuned(trials)]
    # With height and baseline free, least squares picks the shape that correlates best. Trying
    # every peak and width to the degree is quick, and cannot stop in a local minimum.
    peaks, widths = (grid.ravel() for grid in np.meshgrid(np.arange(360), _WIDTHS))
    distance = wrapped(SPIRAL_ANGLES - peaks[:, None]) / widths[:, None]
    shapes = zscore(np.exp(-(distance**2) / 2), axis=1)
    curves = ((curves - curves.mean(axis=0)) / curves.std(axis=0)).T
    best = np.array([np.argmax(shapes @ curve) for curve in curves], dtype=int)
    fit = (shapes[best] * curves).mean(axis=1)
    return SpiralTuning(peaks[best], widths[best], fit, trials.shape[-1])
