"""Cross-validated linear decoding of self-motion from a population's single-trial responses."""

from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_predict
from sklearn.preprocessing import scale

from analysis.mstd.statistics import Spread

VARIABLES = ("foe_x", "foe_y", "eye_pitch", "eye_roll")
UNITS = 144
FOLDS = 10


@dataclass(frozen=True)
class Decoding:
    """True and cross-validated values (stimuli, variables), and how many units were read."""

    truth: np.ndarray
    predicted: np.ndarray
    units: int

    @property
    def errors(self) -> list[Spread]:
        """The absolute error of each variable."""
        return [Spread.of(error) for error in np.abs(self.predicted - self.truth).T]

    @property
    def chance(self) -> list[Spread]:
        """The absolute error of always answering with the mean."""
        return Decoding(self.truth, self.truth.mean(axis=0), 0).errors


def decode(responses: np.ndarray, truth: np.ndarray, seed: int) -> Decoding:
    """Regress `truth` (stimuli, variables) on 144 random units of `responses` (stimuli, units).

    All units are used if there are no more than 144. The stimuli must be in random order.
    """
    chosen = np.random.default_rng(seed).permutation(responses.shape[1])[:UNITS]
    # Least squares in effect: the trace of ridge only copes with silent and duplicate units.
    regression = Ridge(alpha=1e-6, solver="cholesky")
    predicted = cross_val_predict(regression, scale(responses[:, chosen]), truth, cv=FOLDS)
    return Decoding(truth, predicted, len(chosen))


def joined(a: Decoding, b: Decoding) -> Decoding:
    """The variables of two equally long experiments on the same units, side by side."""
    return Decoding(np.hstack([a.truth, b.truth]), np.hstack([a.predicted, b.predicted]), a.units)
