"""How a model of MSTd is described to the analyses, and how its responses are recorded."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from analysis.mstd.nmf import fit_nmf
from stimuli.errors import InputError
from stimuli.mt import MTCode

Response = Callable[[np.ndarray], np.ndarray]
BATCH = 2000  # stimuli shown at once, which bounds memory


@dataclass(frozen=True, eq=False)
class Model:
    """One kind of model, as several networks that were trained apart.

    Attributes
    ----------
    label
        Its name in the report.
    weights
        For each network, (MT units, units).
    respond
        From MT activations (stimuli, MT units) to responses (stimuli, units), with the networks'
        units side by side in the order of `weights`.
    spiking
        Whether `respond` draws its own Poisson input from noiseless activations. It must draw
        anew at each call, and give all networks the same spikes, as the other models get.
    coefficients
        Like `respond`, for a model that can also fit its activity to each stimulus.
    untrained
        Like `weights`, before learning: the control for what the wiring alone gives.
    """

    label: str
    weights: Sequence[np.ndarray]
    respond: Response
    spiking: bool = False
    coefficients: Response | None = None
    untrained: Sequence[np.ndarray] = ()

    @property
    def units(self) -> int:
        return sum(weights.shape[1] for weights in self.weights)

    def by_network(self, responses: np.ndarray) -> list[np.ndarray]:
        """Split pooled responses (..., units) into each network's."""
        ends = np.cumsum([weights.shape[1] for weights in self.weights])
        return np.split(responses, ends[:-1], axis=-1)


def nmf_model(training_sets: Sequence[np.ndarray], components: int, seed: int) -> Model:
    """NMF, fitted once to each of `training_sets` (stimuli, MT units). A unit responds with Wᵀv."""
    fits = [fit_nmf(mt, components, seed + index) for index, mt in enumerate(training_sets)]
    return Model(
        "NMF",
        [fit.basis for fit in fits],
        respond=lambda mt: np.hstack([fit.feedforward(mt) for fit in fits]),
        coefficients=lambda mt: np.hstack([fit.coefficients(mt) for fit in fits]),
    )


@dataclass(frozen=True)
class Readout:
    """One way to take a model's activity. The default is its response at matched input noise."""

    model: Model
    fitted: bool = False
    noiseless: bool = False

    @property
    def variant(self) -> str:
        """Empty for the default; else `fitted`, `noiseless` or `fitted_noiseless`."""
        return "_".join(name for name in ("fitted", "noiseless") if getattr(self, name))

    @property
    def label(self) -> str:
        return ", ".join([self.model.label, *filter(None, self.variant.split("_"))])

    @property
    def needs_noise(self) -> bool:
        return not (self.noiseless or self.model.spiking)

    def __call__(self, mt: np.ndarray) -> np.ndarray:
        function = (self.fitted and self.model.coefficients) or self.model.respond
        responses = np.asarray(function(mt), dtype=float)
        expected = (len(mt), self.model.units)
        if responses.shape != expected or not np.isfinite(responses).all():
            raise InputError(
                f"{self.label} gave responses of shape {responses.shape}, with "
                f"{np.sum(~np.isfinite(responses))} not finite. Return finite values of shape "
                f"{expected}: a column for each column of its weights."
            )
        return responses


@dataclass(frozen=True)
class Rig:
    """Shows the same stimuli to every model, at the same input noise.

    `spikes` is the mean spike count of a fully active MT unit in one trial.
    """

    models: Mapping[str, Model]
    spikes: float
    rng: np.random.Generator

    def readouts(self, *, fitted: bool = False, noiseless: bool = False) -> list[Readout]:
        """Each model's default readout, and those of the named variants that it has."""
        return [
            Readout(model, is_fitted, is_noiseless)
            for model in self.models.values()
            for is_fitted in (False, True)[: 1 + (fitted and model.coefficients is not None)]
            for is_noiseless in (False, True)[: 1 + (noiseless and not model.spiking)]
        ]

    def record(self, readouts: Sequence[Readout], mt: np.ndarray) -> dict[Readout, np.ndarray]:
        """Responses (stimuli, units) to activations (stimuli, MT units)."""
        with ThreadPoolExecutor(1) as background:  # simulates while the noise is drawn
            spiking = {r: background.submit(r, mt) for r in readouts if r.model.spiking}
            noisy = mt
            if any(readout.needs_noise for readout in readouts):
                noisy = np.divide(self.rng.poisson(self.spikes * mt), self.spikes, dtype=np.float32)
            others = {r: r(noisy if r.needs_noise else mt) for r in readouts if r not in spiking}
        return {r: spiking[r].result() if r in spiking else others[r] for r in readouts}

    def record_flow(
        self, readouts: Sequence[Readout], flow: np.ndarray, code: MTCode
    ) -> dict[Readout, np.ndarray]:
        """Responses (..., units) to flow (..., 15, 15, 2)."""
        fields = flow.reshape(-1, *flow.shape[-3:])
        batches = [
            self.record(readouts, code.encode(fields[start : start + BATCH]))
            for start in range(0, len(fields), BATCH)
        ]
        return {
            readout: np.vstack([batch[readout] for batch in batches]).reshape(*flow.shape[:-3], -1)
            for readout in readouts
        }
