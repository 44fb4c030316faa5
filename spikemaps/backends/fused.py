"""The `fused` back end: the experiment as one Numba kernel."""

from collections.abc import Iterable, Iterator

import brian2
import numpy as np

from spikemaps.backends.compiler.buffers import SpikeTrain
from spikemaps.backends.compiler.chance import poisson_train
from spikemaps.backends.compiler.simulation import Simulation
from spikemaps.mstd.equations import Equations
from spikemaps.mstd.model import Values
from spikemaps.mstd.rig import PEAK_RATE, SHOWN, Outcome, Rig, Trial
from spikemaps.mstd.settings import ExperimentSettings


class FusedBackend:
    batched = False

    def __init__(self, settings: ExperimentSettings, pixels: np.ndarray, stimuli: int) -> None:
        self.rig = rig = Rig(settings, pixels, stimuli)
        # Without folding, an individual's arithmetic never depends on which ones ran before it.
        self._simulation = Simulation(rig.network, {}, shared_inputs(rig.network), fold=False)
        self._trial: Trial | None = None
        rig.network.store("built")

    @staticmethod
    def check(settings: ExperimentSettings, pixels: np.ndarray) -> None:
        FusedBackend(settings, pixels, stimuli=1)

    def run(self, trial: Trial, individuals: Iterable[Values]) -> Iterator[Outcome]:
        rig = self.rig
        if trial is not self._trial:
            self._show(trial)
        for values in individuals:
            rig.network.restore("built")
            rig.model.assign(values | rig.learning(trial))
            self._simulation.run(rig.duration, seed=trial.seed)
            state = {key: v.get_value().copy() for key, v in rig.model.variables.items()}
            yield rig.outcome(rig.counter.variables["spike_count"].get_value(), state)

    def _show(self, trial: Trial) -> None:
        self.rig.show(trial.activations)
        if self._simulation.replay:
            self._simulation.replay["mt"] = input_spikes(trial, float(self.rig.dt))
        self._trial = trial


def input_spikes(trial: Trial, dt: float) -> SpikeTrain:
    """MT's spikes in `trial`, at a time step of `dt` seconds."""
    on = round(SHOWN / dt)
    return poisson_train(trial.activations * (PEAK_RATE * dt), on, 2 * on, trial.seed)


def shared_inputs(network: brian2.Network) -> dict[str, SpikeTrain]:
    """An empty train for MT, if the network has one whose spikes cannot depend on genes."""
    return {
        group.name: SpikeTrain(np.zeros(0, np.int32), np.zeros(0, np.int32))
        for group in network.objects
        if group.name == "mt"
        and group.events["spike"] == Equations.mt_threshold
        and group._refractory is False
    }
