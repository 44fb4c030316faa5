"""State that the kernel keeps in another form than Brian2: records and replayed spikes.

Each buffer is filled from its Brian2 object before a run and emptied into it afterwards, so that
fused and ordinary runs can alternate, and `store` and `restore` keep working.
"""

from dataclasses import dataclass
from typing import Any

import brian2
import numpy as np

from spikemaps.compiler.check import refuse
from spikemaps.errors import InputError

_LOG_CELLS = 1 << 16


@dataclass(frozen=True)
class SpikeTrain:
    """Spikes that are known in advance, for the `replay` of `fuse`.

    Parameters
    ----------
    ticks : (spikes,)
        The time step of each spike, in rising order.
    neurons : (spikes,)
        The neuron that fires it.
    """

    ticks: np.ndarray
    neurons: np.ndarray


class Buffer:
    def open(self) -> None:
        """Called before a run, once the clocks show its start."""

    def drain(self) -> None:
        """Called whenever the kernel pauses."""

    def resume(self) -> None:
        """Called after Python code has had its turn in the middle of a run."""

    def close(self) -> None:
        """Called after a run."""


class MonitorLog(Buffer):
    """Records on their way into a monitor. A `StateMonitor` has `width` values to a row."""

    def __init__(self, monitor: Any, burst: int, width: int | None = None) -> None:
        self._monitor, self._width = monitor, width
        self.capacity = max(_LOG_CELLS, 4 * burst)
        self.fill, self._count = np.zeros(1, np.int64), monitor.variables["N"].get_value()
        names = sorted(getattr(monitor, "record_variables", ("rate", "t")))
        self.columns = {n: np.empty(self.capacity, monitor.variables[n].dtype) for n in names}
        if width is not None:
            self.columns["t"] = np.empty(self.capacity)

    def open(self) -> None:
        self._rows = self._count.item()

    def resume(self) -> None:
        self.open()  # that code may have cleared the monitor

    def drain(self) -> None:
        """If Ctrl+C cuts this short, calling it again completes it."""
        if (cells := self.fill.item()) == 0:
            return
        width, variables = max(self._width or 0, 1), self._monitor.variables
        old, new = self._rows, self._rows + cells // width
        self._monitor.resize(new)
        self._count[0] = new
        for name, column in self.columns.items():
            rows = column[:cells].reshape(-1, width)
            stored = variables[name].get_value()
            stored[old:] = rows[:, 0] if stored.ndim == 1 else rows[:, : self._width]
        self._rows, self.fill[0] = new, 0


class SpikeList(Buffer):
    """Brian2 forgets the last step's spikes when a run ends."""

    def __init__(self, spikespace: Any) -> None:
        self._spikespace = spikespace

    def close(self) -> None:
        self._spikespace.get_value()[-1] = 0


class GeneratorTrain(Buffer):
    """Has a `SpikeGeneratorGroup` check its spikes and sort them into time steps."""

    def __init__(self, group: Any) -> None:
        self._group = group

    def open(self) -> None:
        group = self._group
        if group._spikes_changed or group._previous_dt != group.clock.dt_:
            group.generate_empty_code = False  # spares compiling the group's own code
            try:
                brian2.SpikeGeneratorGroup.before_run(group, {})
            except (ValueError, NotImplementedError) as error:
                raise InputError(str(error)) from error
            finally:
                group.generate_empty_code = True

    def resume(self) -> None:
        if self._group._spikes_changed:
            refuse(self._group, "set_spikes() in the middle of a run; call it between two runs")


class ReplayedTrain(Buffer):
    """The train that stands in for a group's threshold. `trains` may change between runs."""

    def __init__(self, group: Any, trains: dict[str, SpikeTrain]) -> None:
        self._group, self._trains = group, trains
        self._train: SpikeTrain | None = None
        self.ticks = self.neurons = np.zeros(0, np.int32)
        self.cursor = np.zeros(1, np.int32)

    def open(self) -> None:
        train = self._trains[self._group.name]
        if train is not self._train:
            self.ticks, self.neurons = self._whole(train.ticks), self._whole(train.neurons)
            self._check()
            self._train = train
        now = self._group.clock.variables["timestep"].get_value().astype(np.int32)
        self.cursor[:] = np.searchsorted(self.ticks, now)

    def _whole(self, numbers: Any) -> np.ndarray:
        if np.asarray(numbers).dtype.kind == "f":
            if hasattr(numbers, "dim") or np.any(np.abs(numbers - np.rint(numbers)) > 1e-3):
                raise InputError(
                    f"The train for {self._group.name!r} needs whole numbers, without units. Give"
                    " its ticks as counts of time steps."
                )
            numbers = np.rint(numbers)
        return np.require(numbers, np.int32, ["C", "W"])

    def _check(self) -> None:
        ticks, neurons, size = self.ticks, self.neurons, len(self._group)
        valid = len(ticks) == len(neurons) and (neurons.view(np.uint32) < size).all()
        if not valid or (ticks[1:] < ticks[:-1]).any():
            raise InputError(
                f"The train for {self._group.name!r} needs one neuron from 0 to {size - 1} for each"
                " tick, with the ticks in rising order."
            )
