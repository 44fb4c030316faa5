"""Competitive Hebbian learning (Song, Miller & Abbott 2000) in plain Brian2, run through fuse.

    python examples/textbook_stdp.py [SECONDS]

A thousand Poisson inputs compete for one neuron, and their weights drift towards the two bounds.
"""

import sys

import brian2 as b2
import numpy as np
from brian2 import Hz, ms, mV, second

import spikemaps


def build(inputs=1000):
    constants = {"g_max": 0.01, "A_plus": 1e-4, "A_minus": 1.05e-4, "tau": 20 * ms}
    sources = b2.PoissonGroup(inputs, 15 * Hz, name="sources")
    neuron = b2.NeuronGroup(
        1,
        """
        dv/dt = (-74*mV - v - g * v) / (10*ms) : volt
        dg/dt = -g / (5*ms) : 1
        """,
        threshold="v > -54*mV",
        reset="v = -60*mV",
        method="euler",
        name="neuron",
    )
    neuron.v = -60 * mV
    synapses = b2.Synapses(
        sources,
        neuron,
        """
        w : 1
        dearly/dt = -early / tau : 1 (event-driven)
        dlate/dt = -late / tau : 1 (event-driven)
        """,
        on_pre="g_post += w; early += A_plus; w = clip(w - late, 0, g_max)",
        on_post="late += A_minus; w = clip(w + early, 0, g_max)",
        namespace=constants,
        name="plastic",
    )
    synapses.connect(i=np.arange(inputs), j=0)
    synapses.w = np.random.default_rng(0).uniform(0, 0.01, inputs)
    return b2.Network(sources, neuron, synapses, b2.SpikeMonitor(neuron, name="spikes"))


if __name__ == "__main__":
    b2.prefs.codegen.target = "numpy"  # for setting up; fuse needs no C++ compiler
    network = build()
    spikemaps.fuse(network).run(float(sys.argv[1] if len(sys.argv) > 1 else 300) * second, seed=0)
    share = network["plastic"].w[:] / 0.01
    print(f"{network['spikes'].num_spikes} spikes")
    print(f"Weights within a tenth of a bound: {np.mean(np.abs(share - 0.5) > 0.4):.0%}")
