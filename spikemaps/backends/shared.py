"""Draw the spikes of an input group once, for all individuals to replay."""

import re
import threading
from collections.abc import Callable
from typing import Any

import brian2
import numpy as np

from spikemaps.backends.simulated import Inputs
from spikemaps.compiler.brian_state import mark_as_used
from spikemaps.compiler.buffers import SpikeTrain
from spikemaps.compiler.inspection import runs_in_python
from spikemaps.compiler.simulation import Simulation
from spikemaps.errors import InputError
from spikemaps.settings import suggest


class SpikeRecorder:
    """Calling it simulates the group `name` alone, out of a network that `build` makes for it."""

    def __init__(
        self, build: Callable[[], brian2.Network], name: str, duration: brian2.Quantity
    ) -> None:
        whole = build()
        group = _independent_group(whole, name)
        self._monitor = brian2.SpikeMonitor(group, name=f"{name}_shared_spikes")
        self._network = brian2.Network(group, self._monitor)
        self._network.schedule = whole.schedule
        self._simulation = Simulation(self._network, {}, {})
        self._duration, self._dt, self._busy = duration, group.clock.dt_, threading.Lock()
        self._network.store("built")
        mark_as_used(whole)

    def __call__(self, inputs: Inputs) -> SpikeTrain:
        with self._busy:
            self._network.restore("built")
            self._simulation.run(self._duration, seed=inputs.seed + 1)  # not the cells' own noise
            ticks = np.rint(self._monitor.t_[:] / self._dt).astype(np.int32)
            return SpikeTrain(ticks, np.array(self._monitor.i[:]))


def _independent_group(network: brian2.Network, name: str) -> brian2.Group:
    objects = network.sorted_objects
    spiking = {obj.name: obj for obj in objects if "spike" in getattr(obj, "thresholder", ())}
    spiking |= {obj.name: obj for obj in objects if isinstance(obj, brian2.PoissonGroup)}
    if name not in spiking:
        mark_as_used(network)
        raise InputError(
            f"shared_inputs names {name!r}, which is not a group with a threshold;"
            f" {suggest(name, [*spiking])}"
        )
    for obj in objects:
        if _may_change(obj, spiking[name]):
            mark_as_used(network)
            raise InputError(
                f"shared_inputs names {name!r}, but {obj.name!r} may act on that group, so its"
                " spikes cannot be drawn ahead. Leave it out."
            )
    return spiking[name]


def _may_change(obj: Any, group: brian2.Group) -> bool:
    """Whether the group would behave otherwise without `obj`."""
    if obj is group:
        return False
    if isinstance(obj, brian2.PoissonInput):
        return obj.group.variables[obj.target_var].owner.name == group.name
    if runs_in_python(obj) or _is_linked(group, obj) or _is_linked(obj, group):
        return True
    return isinstance(obj, brian2.Synapses) and _assigns_to(obj, group.name)


def _is_linked(follower: Any, source: Any) -> bool:
    names = vars(follower).get("_linked_variables", ())
    return any(follower.variables[name].owner.name == source.name for name in names)


def _assigns_to(synapses: brian2.Synapses, group: str) -> bool:
    code = "\n".join(getattr(part, "code", None) or "" for part in synapses.contained_objects)
    code += "".join(f"\n{getattr(p, 'abstract_code', '')}" for p in synapses.contained_objects)
    assigned = {*re.findall(r"(\w+)\s*(?:[-+*/%]|\*\*|//)?=(?!=)", code), *synapses.summed_updaters}
    owners = (getattr(synapses.variables.get(name), "owner", None) for name in assigned)
    return any(owner is not None and owner.name == group for owner in owners)
