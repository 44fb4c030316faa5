"""Tuning to the direction of translation, or the axis of rotation, in three dimensions."""

from dataclasses import dataclass

import numpy as np

from analysis.mstd.statistics import Share, is_tuned
from stimuli.flow import angles, direction
from stimuli.probes import SPHERE

AXES = {"translation": ("lateral", "vertical", "fore_aft"), "rotation": ("pitch", "yaw", "roll")}
NEAR_AXIS = 30.0  # degrees
UNIFORM_SHARE = 1 - np.cos(np.radians(NEAR_AXIS))


@dataclass(frozen=True)
class Tuning:
    """Each unit's tuning over the 26 directions of `SPHERE`.

    Attributes
    ----------
    curves : (26, units)
        Mean responses.
    tuned : (units,)
        Which units are significantly tuned. The others have NaN below.
    preferred : (units, 3)
        The direction of the vector sum Σ rᵢeᵢ.
    index : (units,)
        The heading tuning index, |Σ rᵢeᵢ| / Σ |rᵢ|.
    """

    curves: np.ndarray
    tuned: np.ndarray
    preferred: np.ndarray
    index: np.ndarray

    @property
    def axis_shares(self) -> tuple[Share, ...]:
        """Tuned units that prefer a direction within 30° of the x, y and z axes, either way."""
        near = np.abs(self.preferred[self.tuned]) >= np.cos(np.radians(NEAR_AXIS))
        return tuple(Share.of(axis) for axis in near.T)

    def uniformity(self, rng: np.random.Generator) -> float:
        """The p-value of preferences being uniform on the sphere.

        Their histogram's squared error, over 32 cells of equal area, is ranked among those of
        1000 uniform samples of the same size.
        """
        azimuth, elevation = angles(self.preferred[self.tuned])
        height = np.sin(np.radians(elevation))
        # The shift puts each axis inside a cell, not on the border of two.
        counts = np.histogram2d((azimuth + 22.5) % 360, height, (8, 4), [(0, 360), (-1, 1)])[0]
        uniform = rng.multinomial(len(azimuth), np.full(counts.size, 1 / counts.size), 1000)
        return float((1 + np.sum((uniform**2).sum(axis=1) >= (counts**2).sum())) / 1001)


def measure_tuning(trials: np.ndarray) -> Tuning:
    """Tuning from responses (repeats, 26, units) to a translation or rotation probe."""
    curves = trials.mean(axis=0)
    resultant = curves.T @ direction(*SPHERE.T)
    length, total = np.linalg.norm(resultant, axis=1), np.abs(curves).sum(axis=0)
    tuned = is_tuned(trials) & (length > 1e-9 * total)  # opposite peaks can cancel
    length = np.where(tuned, length, np.nan)
    return Tuning(curves, tuned, resultant / length[:, None], length / total)


def angle_between(a: Tuning, b: Tuning) -> np.ndarray:
    """Degrees between each unit's two preferences, or NaN unless it is tuned to both."""
    return np.degrees(np.arccos(np.clip((a.preferred * b.preferred).sum(axis=1), -1, 1)))
