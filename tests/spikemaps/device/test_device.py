"""`set_device("fused")`, and a quick part of Brian2's own tests on it."""

import pickle
import subprocess
import sys
import tracemalloc
from pathlib import Path

import brian2
import numpy as np
import pytest
from brian2 import NeuronGroup, SpikeMonitor, ms
from brian2.core.base import BrianObjectException
from brian2.devices.device import reset_device

import spikemaps.device  # noqa: F401
from spikemaps import InputError, UnsupportedModel
from spikemaps.compiler import simulation


@pytest.fixture
def fused():
    brian2.set_device("fused")
    brian2.start_scope()
    yield brian2.get_device()
    reset_device()


def test_the_magic_network_is_read_once_for_many_runs(fused, monkeypatch):
    readings, read = [], simulation.read
    monkeypatch.setattr(simulation, "read", lambda *given: readings.append(1) or read(*given))
    cells = NeuronGroup(2, "dv/dt = (1 - v) / tau : 1", method="exact")
    brian2.store()
    for tau in [5, 10] * ms:
        brian2.restore()
        brian2.run(10 * ms)
        np.testing.assert_allclose(cells.v[:], 1 - np.exp(-10 * ms / tau))
    assert len(readings) == 1
    assert brian2.defaultclock.t == 10 * ms


def test_profiling_names_the_costly_object(fused):
    light = NeuronGroup(10, "dv/dt = -v/ms : 1", method="euler", name="light")
    heavy = NeuronGroup(3000, "dv/dt = sin(v + i)/ms : 1", method="euler", name="heavy")
    network = brian2.Network(light, heavy)
    network.run(20 * ms, profile=True)
    assert network.profiling_info[0][0] == "heavy_stateupdater"
    total = sum(float(seconds) for _, seconds in network.profiling_info)
    assert total == pytest.approx(fused._last_run_time)


def test_a_report_function_can_stop_the_run(fused):
    cells = NeuronGroup(1, "dv/dt = 1/ms : 1", method="euler")
    brian2.run(1e9 * ms, report=lambda _, done, *__: done and brian2.stop(), report_period=0 * ms)
    assert 0 < cells.v[0] == pytest.approx(brian2.magic_network.t / ms) != 1e9


def test_faulty_models_raise_brians_errors_and_unsupported_ones_ours(fused):
    with pytest.raises(BrianObjectException) as raised:
        brian2.Network(NeuronGroup(1, "dv/dt = -v : 1")).run(1 * ms)
    assert isinstance(raised.value.__cause__, brian2.DimensionMismatchError)
    with pytest.raises(UnsupportedModel, match="GSL integrator 'gsl'"):
        brian2.Network(NeuronGroup(1, "dv/dt = -v/ms : 1", method="gsl")).run(1 * ms)
    with pytest.raises(InputError, match="no option 'directory'"):
        fused.activate(directory="output")


def test_results_can_be_pickled(fused):
    cells = NeuronGroup(1, "dv/dt = 1/ms : 1", threshold="v > 1", reset="v = 0", method="euler")
    spikes = SpikeMonitor(cells)
    brian2.run(5 * ms)
    assert len(pickle.loads(pickle.dumps(spikes.get_states()))["t"]) == 4


def test_a_quick_part_of_brians_own_tests():
    suite = [sys.executable, Path(__file__).with_name("brian_suite.py")]
    parts = ["poissoninput", "thresholder", "timedarray", "poissongroup", "-q"]
    done = subprocess.run([*suite, *parts], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert "'passed'" in done.stdout.splitlines()[-1]


def test_arrays_of_indices_connect_as_in_brian_with_less_memory(fused):
    i, j = np.random.default_rng(0).integers(20, size=(2, 200_000), dtype=np.int32)

    def connected(connect):
        cells = NeuronGroup(50, "v : 1", threshold="v > 1", reset="")
        synapses = brian2.Synapses(cells[5:25], cells[30:], "w : 1", on_pre="v += w")
        connect(synapses, i=i[:3], j=j[:3])
        tracemalloc.start()
        connect(synapses, i=i, j=j)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        synapses.w, synapses.delay = "i + 100*j", "j * ms"
        brian2.Network(cells, synapses).run(0 * ms)
        with pytest.raises(IndexError):
            connect(synapses, i=i, j=j + 1)
        names = "i", "j", "w", "delay", "N_incoming", "N_outgoing"
        return peak, [np.array(getattr(synapses, name)) for name in names]

    ours, brians = map(
        connected, (brian2.Synapses.connect, brian2.Synapses.connect.original_function)
    )
    np.testing.assert_equal(ours[1], brians[1])
    assert ours[0] < 0.7 * brians[0]


def test_connect_finds_the_callers_constants(fused):
    cells, reach = NeuronGroup(5, "v : 1"), 2
    synapses = brian2.Synapses(cells, cells)
    synapses.connect("j - i == reach")
    assert list(synapses.j[:]) == list(range(reach, 5))
