"""What a script gets when it asks for `cpp_standalone`."""

import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

import brian2
import numpy as np
from brian2.core.variables import VariableView
from brian2.utils.stringtools import get_identifiers
from numpy.random.mtrand import get_bit_generator, set_bit_generator

from spikemaps.compiler.clocks import clocks_of, has_dt
from spikemaps.device import FusedDevice
from spikemaps.errors import InputError, UnsupportedModel
from spikemaps.scripts.pickling import PicklableQueue, allow_pickling


@dataclass
class _Journal:
    """What a script did from the point at which `run_args` apply.

    `undoing` leads from the state in which its networks first ran back to that point.
    """

    steps: list[Callable[[], Any]] = field(default_factory=list)
    undoing: list[tuple[Any, np.ndarray]] = field(default_factory=list)
    states: dict[Any, Any] = field(default_factory=dict)  # by object, before its first run
    obstacle: str = ""  # why it cannot be repeated


class StandaloneStandIn(FusedDevice):
    """Every `run` takes effect at once, so `build` has nothing left to do. With
    ``build_on_run=False`` it keeps a journal, so that `device.run` can repeat the simulation."""

    def __init__(self, threads: int | None) -> None:
        super().__init__()
        self._threads, self._has_spoken = threads, False
        self.reinit()

    def activate(self, build_on_run: bool = True, **options: Any) -> None:
        """The other options concern the C++ project, of which there is none."""
        if not self._has_spoken:
            print("The script asks for cpp_standalone, and gets the fused device.", file=sys.stderr)
        self._has_spoken = True
        allow_pickling()
        super().activate(build_on_run, profile=options.get("profile", False), threads=self._threads)

    def reinit(self) -> None:
        self._journal: _Journal | None = None
        self._is_built, self._seed = False, None

    def spike_queue(self, source_start: int, source_end: int) -> PicklableQueue:
        return PicklableQueue(source_start, source_end)

    def insert_code(self, slot: str, code: str) -> None:
        raise UnsupportedModel(f"The fused device cannot run the C++ that is inserted at {slot!r}.")

    def seed(self, seed: Any = None) -> None:
        self._seed = self._seed if self._is_built else seed
        super().seed(seed)

    @contextmanager
    def _drawing(self) -> Iterator[None]:
        """Without a seed, each run of standalone draws numbers of its own. NumPy's would be the
        same in all forked workers."""
        if self._seed is not None:
            yield
            return
        numpys = get_bit_generator()
        set_bit_generator(_unseeded(os.getpid()))
        try:
            yield
        finally:
            set_bit_generator(numpys)

    def synapses_connect(self, *given: Any, level: int = 0, **named: Any) -> None:
        with self._drawing():
            super().synapses_connect(*given, level=level + 1, **named)

    def apply_run_args(self) -> None:
        self._journal = _Journal()

    def build(self, run: bool = True, run_args: Any = None, **_: Any) -> None:
        self._is_built = True
        if run and run_args:
            self.run(run_args=run_args)

    def run(self, *_: Any, run_args: Any = None, **__: Any) -> None:
        """Repeat the simulation, with the variables and TimedArrays in `run_args` changed. Wiring
        and start values that were drawn before the journal began stay as they are."""
        journal, changes = self._journal, run_args or {}
        if journal is None or journal.obstacle or not isinstance(changes, Mapping):
            reason = (
                journal.obstacle or "run_args is not a dictionary"
                if journal
                else "it was not set up with build_on_run=False"
            )
            raise UnsupportedModel(f"device.run() cannot repeat this simulation, as {reason}.")
        self._is_built = True
        if self._seed is not None:
            self.seed(self._seed)
        for obj, state in journal.states.items():
            obj._restore_from_full_state(state)
        for variable, values in reversed(journal.undoing):
            variable.set_value(values)
        tables = {key: key.values for key in changes if isinstance(key, brian2.TimedArray)}
        try:
            for key, value in changes.items():
                _change(key, value)
            with self._drawing():
                for step in journal.steps:
                    step()
        finally:
            for table, values in tables.items():
                table.values = values

    def simulate(
        self, network: brian2.Network, duration: Any, namespace: Mapping[str, Any], *others: Any
    ) -> None:
        if self._is_built or self.build_on_run:
            with self._drawing():
                return super().simulate(network, duration, namespace, *others)
        journal = self._journal = self._journal or _Journal()
        objects = network.sorted_objects
        for obj in objects:
            if obj in journal.states:
                journal.obstacle = journal.obstacle or _obstacle(obj, journal.states[obj])
            elif hasattr(obj, "_full_state"):
                journal.states[obj] = obj._full_state()
        setting = _Setting(network)
        with self._drawing():
            super().simulate(network, duration, namespace, *others)
        constants = network._fused.simulation.constants
        return journal.steps.append(partial(self._repeat, setting, duration, constants, *others))

    def _repeat(self, setting: "_Setting", *arguments: Any) -> None:
        super().simulate(setting.bring_back(), *arguments)

    def variableview_set_with_index_array(
        self, view: Any, item: Any, value: Any, check_units: bool
    ) -> None:
        self._assign("set_with_index_array", view, item, np.copy(value, subok=True), check_units)

    def variableview_set_with_expression(
        self, view: Any, item: Any, code: str, run_namespace: Any, check_units: bool = True
    ) -> None:
        self._assign(
            "set_with_expression", view, item, code, _used(run_namespace, view, code), check_units
        )

    def variableview_set_with_expression_conditional(
        self, view: Any, cond: str, code: str, run_namespace: Any, check_units: bool = True
    ) -> None:
        namespace = _used(run_namespace, view, f"{cond} {code}")
        self._assign("set_with_expression_conditional", view, cond, code, namespace, check_units)

    def _assign(self, method: str, view: Any, *arguments: Any) -> None:
        step = partial(_assign, method, view, *arguments)
        if self._journal and not self._is_built:
            self._journal.steps.append(step)
            if not self._journal.states:
                self._journal.undoing.append((view.variable, view.variable.get_value().copy()))
        with self._drawing():
            step()


class _Setting:
    """What, apart from its variables, a network was like when it ran."""

    def __init__(self, network: brian2.Network) -> None:
        self._network, self._time, self._objects = network, network.t_, set(network.objects)
        self._active = {obj: obj.active for obj in network.sorted_objects}
        self._steps = [(c, c.dt_) for c in clocks_of(self._active) if has_dt(c)]

    def bring_back(self) -> brian2.Network:
        self._network.t_, self._network.objects = self._time, set(self._objects)
        for obj, active in self._active.items():
            obj._active = active
        for clock, dt in self._steps:
            clock.variables["dt"].set_value(dt)
        return self._network


@cache
def _unseeded(_process: int) -> np.random.BitGenerator:
    return np.random.MT19937()


def _assign(method: str, *arguments: Any) -> None:
    getattr(VariableView, method).original_function(*arguments)


def _used(namespace: Mapping[str, Any], view: Any, code: str) -> dict[str, Any]:
    """The part of a namespace that `code` can need, directly or through subexpressions."""
    expressions = (getattr(variable, "expr", "") for variable in view.group.variables.values())
    return {
        n: namespace[n] for n in get_identifiers(" ".join([code, *expressions])) if n in namespace
    }


def _obstacle(obj: Any, first_state: Any) -> str:
    if isinstance(obj, brian2.Synapses) and len(obj) != len(first_state["_synaptic_pre"][0]):
        return f"{obj.name!r} was connected between two runs"
    changed = isinstance(obj, brian2.SpikeGeneratorGroup) and obj._spikes_changed
    return f"{obj.name!r} got new spikes between two runs" if changed else ""


def _change(key: Any, value: Any) -> None:
    if isinstance(key, brian2.TimedArray):
        if np.shape(value) != key.values.shape or not brian2.have_same_dimensions(value, key.dim):
            raise InputError(f"run_args must keep the shape and the unit of {key.name!r}.")
        key.values = np.array(value, np.float64)
    elif not isinstance(key, VariableView):
        raise InputError(f"run_args has the key {key!r}. Give a variable, such as group.v.")
    elif np.size(value) not in (1, np.size(key[:])):
        raise InputError(
            f"run_args has {np.size(value)} values for {key.name}. Give one in all, or one each."
        )
    else:
        key[:] = value
