"""Responses to gratings, which tell simple cells from complex ones."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from analysis.manifolds.gabors import gabor
from analysis.manifolds.representations import median

ORIENTATIONS = np.linspace(0, np.pi, 16, endpoint=False)
FREQUENCIES = np.geomspace(0.08, 0.4, 7)  # cycles per pixel
PHASES = np.linspace(0, 2 * np.pi, 16, endpoint=False)


@dataclass(frozen=True)
class GratingTuning:
    """Each unit's responses around its best grating. Silent units give NaN."""

    by_phase: np.ndarray  # (units, phases), signed so that the mean is not negative
    by_orientation: np.ndarray  # (units, orientations), root mean square over phase

    @property
    def f1_over_f0(self) -> np.ndarray:
        """The first harmonic of the rectified response over its mean: π/2 for a linear unit.

        Complex cells lie below 1.
        """
        rate = np.maximum(self.by_phase, 0)
        return _ratio(2 * np.abs(rate @ np.exp(1j * PHASES)), rate.sum(axis=1))

    @property
    def phase_modulation(self) -> np.ndarray:
        """(max − min) / (max + min) of the rectified response: 1 if some phase silences the unit.

        Unlike F1/F0, it sees the ripple of a unit that merely ignores the sign of its input.
        """
        rate = np.maximum(self.by_phase, 0)
        return _ratio(np.ptp(rate, axis=1), rate.max(axis=1) + rate.min(axis=1))

    @property
    def selectivity(self) -> np.ndarray:
        """One minus the circular variance of the response's energy over orientation, 0 to 1."""
        return np.abs(self._vector_mean)

    @property
    def preference(self) -> np.ndarray:
        """The preferred orientation of the stripes, anticlockwise from horizontal, 0 to π."""
        return np.angle(self._vector_mean) / 2 % np.pi

    def summary(self) -> dict[str, float]:
        """Medians over the units that respond, and the share of them that are complex cells."""
        complex_cells = (self.f1_over_f0 < 1) & (self.selectivity > 0.5)
        return {
            "phase_modulation": median(self.phase_modulation),
            "f1_over_f0": median(self.f1_over_f0),
            "selectivity": median(self.selectivity),
            "complex_share": complex_cells.sum() / max(np.isfinite(self.selectivity).sum(), 1),
        }

    @property
    def _vector_mean(self) -> np.ndarray:
        energy = self.by_orientation**2
        return _ratio(energy @ np.exp(2j * ORIENTATIONS), energy.sum(axis=1))


def measure_gratings(
    respond: Callable[[np.ndarray], np.ndarray], size: int, contrast: float
) -> GratingTuning:
    """Probe `respond`, from patches (n, size²) to responses (n, units), with full-patch gratings.

    `contrast` is their standard deviation. Responses count from that to a blank patch.
    """
    waves = [[gabor(size, o, f, np.inf, np.inf) for o in ORIENTATIONS] for f in FREQUENCIES]
    gratings = (np.array(waves)[:, :, None] * np.exp(1j * PHASES)[:, None]).real
    gratings = np.sqrt(2) * contrast * (gratings - gratings.mean(axis=-1, keepdims=True))
    patches = np.vstack([np.zeros(size**2), gratings.reshape(-1, size**2)])
    blank, *rest = respond(patches.astype(np.float32))
    responses = np.reshape(rest - blank, (*gratings.shape[:3], -1)).transpose(3, 0, 1, 2)

    strength = np.sqrt(np.mean(responses**2, axis=-1))
    units = np.arange(len(responses))
    frequency, orientation = np.divmod(
        strength.reshape(len(units), -1).argmax(1), len(ORIENTATIONS)
    )
    by_phase = responses[units, frequency, orientation]
    by_phase[by_phase.mean(axis=1) < 0] *= -1
    return GratingTuning(by_phase, strength[units, frequency])


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return np.divide(top, bottom, out=np.full_like(top, np.nan), where=bottom > 0)
