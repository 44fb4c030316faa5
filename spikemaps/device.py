"""The Brian2 device `fused`. Importing this module registers it.

Examples
--------
>>> import brian2, spikemaps.device
>>> brian2.set_device("fused")  # doctest: +SKIP
"""

import gc
from collections.abc import Mapping
from typing import Any

import brian2
import numpy as np
from brian2.codegen.runtime.numpy_rt import NumpyCodeObject
from brian2.core.base import BrianObjectException
from brian2.core.namespace import get_local_namespace
from brian2.devices.device import RuntimeDevice, all_devices

from spikemaps.compiler.clocks import clocks_of
from spikemaps.compiler.simulation import Options, Simulation
from spikemaps.errors import InputError

_OPTIONS = ("profile", "threads")


class FusedDevice(RuntimeDevice):
    """Runs each network as one compiled kernel. All else is as on Brian2's runtime device.

    `set_device` takes two options: `threads`, the number that a large network uses, and `profile`.
    """

    def activate(self, build_on_run: bool = True, **options: Any) -> None:
        for name in options.keys() - _OPTIONS:
            raise InputError(f"The fused device has no option {name!r}, only threads and profile.")
        Options(threads=options.get("threads"))
        super().activate(build_on_run, **options)

    def code_object_class(self, codeobj_class: Any = None, fallback_pref: str = "") -> Any:
        """Brian2 itself runs what sets a network up, such as `connect`. That needs no compiler."""
        return NumpyCodeObject

    def synapses_connect(
        self, synapses: brian2.Synapses, *given: Any, level: int = 0, **named: Any
    ) -> None:
        """Brian2 copies arrays of indices so often that a large network's memory peaks there."""
        ends = {"i": synapses.source, "j": synapses.target}
        is_plain = (
            not given and named.keys() == ends.keys() and synapses.multisynaptic_index is None
        )
        if not (is_plain and all(_are_indices(named[k], named["i"], g) for k, g in ends.items())):
            brian2.Synapses.connect.original_function(synapses, *given, level=level + 1, **named)
            return
        variables, before = synapses.variables, len(synapses)
        synapses._connect_called = True
        synapses._resize(before + len(named["i"]))
        for key, side, group in (("i", "pre", "source"), ("j", "post", "target")):
            added = variables[f"_synaptic_{side}"].get_value()[before:]
            added[:] = named[key]
            added += variables[f"_{group}_offset"].get_value()
        synapses._update_synapse_numbers(before)

    @brian2.check_units(duration=brian2.second, report_period=brian2.second)
    def network_run(
        self,
        network: brian2.Network,
        duration: brian2.Quantity,
        report: Any = None,
        report_period: brian2.Quantity = 10 * brian2.second,
        namespace: Mapping[str, Any] | None = None,
        profile: bool | None = None,
        level: int = 0,
    ) -> None:
        if not (report is None or isinstance(report, str) or callable(report)):
            raise TypeError(f"report is {report!r}; give 'text', 'stderr' or a function.")
        if namespace is None:
            namespace = get_local_namespace(level=level + 3)
        if profile is None:
            profile = self.build_options.get("profile", False)
        try:
            self.simulate(network, duration, namespace, bool(profile), report, report_period)
        finally:
            if isinstance(network, brian2.MagicNetwork):
                network.objects.clear()

    def simulate(
        self,
        network: brian2.Network,
        duration: brian2.Quantity,
        namespace: Mapping[str, Any],
        profile: bool,
        report: Any,
        report_period: brian2.Quantity,
    ) -> None:
        start, simulation = network.t_, _simulation_of(network)
        simulation.options = Options(True, self.build_options.get("threads"), profile)
        brian2.Network._globally_running = True  # Brian2's Ctrl+C then stops the run, not Python
        try:
            simulation.run(duration, namespace, report=report, report_period=report_period)
        except InputError as error:
            if not simulation.seconds:
                _let_brian_object(network, namespace, error)
            raise
        finally:
            brian2.Network._globally_running = False
        self._last_run_time = simulation.seconds
        self._last_run_completed_fraction = (
            (network.t_ - start) / float(duration) if duration else 1.0
        )
        times = simulation.profile().items() if profile else None
        network._profiling_info = (
            None if times is None else [(n, t * brian2.second) for n, t in times]
        )


def _are_indices(values: Any, like: Any, group: brian2.Group) -> bool:
    """Whether `values` is an array as long as `like`, which numbers elements of `group`."""
    is_array = type(values) is np.ndarray and values.dtype.kind == "i" and values.ndim == 1
    if not (is_array and 0 < len(values) == len(like)):
        return False
    return bool(values.min() >= 0 and values.max() < len(group))


class _Kept:
    """Keeps a simulation on its network, but not on a copy of that network."""

    def __init__(self, simulation: Simulation | None = None) -> None:
        self.simulation = simulation

    def __reduce__(self) -> Any:
        return _Kept, ()


def _simulation_of(network: brian2.Network) -> Simulation:
    kept = vars(network).setdefault("_fused", _Kept())
    if kept.simulation is None:
        gc.collect()  # a network and its simulation refer to each other, so only this frees them
        kept.simulation = Simulation(network, {}, {}, lazy=True)
    return kept.simulation


def _let_brian_object(
    network: brian2.Network, namespace: Mapping[str, Any], ours: InputError
) -> None:
    """If Brian2 finds fault with the network too, raise its own error, which scripts may expect."""
    network._clocks = set(clocks_of(network.sorted_objects))
    try:
        brian2.Network.before_run.original_function(network, namespace)
    except BrianObjectException as error:
        # That its NumPy target lacks something too, such as GSL, would only mislead.
        if not all(isinstance(e, NotImplementedError) for e in (ours, error.__cause__)):
            raise error from error.__cause__


all_devices["fused"] = FusedDevice()
