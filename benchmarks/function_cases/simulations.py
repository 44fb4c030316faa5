"""The compiler, through `fuse` and through the device."""

import importlib
from functools import partial

import brian2
from brian2 import ms
from networks import cuba

import spikemaps

from .registry import case


@case("fuse: 4000 cells, and 0.1 s of them")
def fusing(scale):
    network = cuba(4000 * scale)
    return (lambda: spikemaps.fuse(network).run(100 * ms),)


@case("Simulation.run: 4000 cells, 100 runs of 1 ms")
def short_runs(scale):
    simulation = spikemaps.fuse(cuba(4000 * scale))
    return (lambda: [simulation.run(1 * ms) for _ in range(100)],)


def trials(network):
    network.store()
    for _ in range(20):
        network.restore()
        network.run(5 * ms)


def with_python(network):
    watcher = brian2.NetworkOperation(lambda: network["spikes"].num_spikes)
    network.add(watcher)
    network.run(100 * ms)
    network.remove(watcher)


@case("The device: 4000 cells, 20 runs of 1 ms", lambda n: [n.run(1 * ms) for _ in range(20)])
@case("The device: 20 trials of 5 ms, with restore", trials)
@case("The device: 0.1 s, with Python in each step", with_python)
def on_device(use, scale):
    """The peer is Brian2's own runtime device with Cython."""
    importlib.import_module("spikemaps.device")
    brian2.prefs.codegen.target = "cython"

    def on(device):
        brian2.set_device(device)
        network = cuba(4000 * scale)
        return lambda: (brian2.set_device(device), use(network))

    return on("fused"), on("runtime")


@case("to_neo: 4000 cells, 1 s")
def exporting(scale):
    network = cuba(4000 * scale)
    spikemaps.fuse(network).run(1000 * ms)
    return (partial(spikemaps.to_neo, network),)
