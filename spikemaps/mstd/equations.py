"""The MT→MSTd model's equations. Every back end runs these, and no other copy exists.

Two turns of phrase serve GeNN. A spike may raise only one conductance, so each slow conductance is
integrated as its excess over the fast one. And synapses may read only `(constant)` variables of a
neuron, so the terms of homeostasis are declared so, and refreshed just before each weight update.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Equations:
    """The text of the model. In the STDP entries, `{p}` stands for a projection's name."""

    # Poisson units; the experiment sets `rate` to present a stimulus.
    mt: str = "rate : Hz"
    mt_threshold: str = "rand() < rate * dt"

    # Izhikevich (2003) cells with CARLsim's four conductances, which are relative to the leak's
    # scale. `damping` makes the voltage step semi-implicit, and so stable at any conductance.
    cell: str = """
        dv/dt = clip(drive / damping / ms, (-90*mV - v) / dt, 1000*mV / dt) : volt
        du/dt = a * (b*v - u) : volt
        drive = 0.04*v**2/mV + 5*v + 140*mV - u - I : volt
        I = (g_ampa + g_nmda_open) * v + g_gaba_a * (v + 70*mV) + g_gaba_b * (v + 90*mV) : volt
        damping = 1 + implicit * (g_ampa + g_nmda_open + g_gaba_a + g_gaba_b) * dt/ms : 1

        dg_ampa/dt = -g_ampa / (5*ms) : 1
        dnmda_excess/dt = g_ampa / (5*ms) - (g_ampa + nmda_excess) / (150*ms) : 1
        g_nmda_open = (g_ampa + nmda_excess) * (v + 80*mV)**2 / ((v + 80*mV)**2 + (60*mV)**2) : 1
        dg_gaba_a/dt = -g_gaba_a / (6*ms) : 1
        dgaba_b_excess/dt = g_gaba_a / (6*ms) - g_gaba_b / (150*ms) : 1
        g_gaba_b = g_gaba_a + gaba_b_excess : 1

        dR/dt = -forgetting * R / T : Hz
        spike_count : 1
        K : 1 (constant)
        shortfall : 1 (constant)
        target : Hz (shared, constant)
        T : second (shared, constant)
        gamma : 1 (shared, constant)
        learning_until : second (shared, constant)
    """
    cell_threshold: str = "v > 30*mV"
    cell_reset: str = "v = c; u += d; R += 1/T; spike_count += 1"

    # The poster's K; `{rate}` is the running rate R, or in CARLsim the target.
    homeostasis: str = """
        shortfall = 1 - R / target
        K = int(t < learning_until) * {rate} * second**2 / (T * (1 + gamma * abs(shortfall)))
    """

    # A spike leaves a trace in its own cell, worth what pairing with it now would add to a weight.
    # `{op}` is = for nearest-neighbour pairing and += for all pairs; `{sign}` shapes the curve.
    trace: str = """
        d{p}_{lobe}/dt = -{p}_{lobe} / {p}_tau_{lobe} : 1
        {p}_A_{lobe} : 1 (shared, constant)
        {p}_tau_{lobe} : second (shared, constant)
    """
    trace_reset: str = "{p}_{lobe} {op} {sign}{p}_A_{lobe}"

    synapse: str = """
        w : 1
        stdp : 1
        ceiling : 1 (constant)
        alpha : 1 (shared, constant)
        beta : 1 (shared, constant)
    """
    on_pre: str = "{conductance}_post += w; stdp += {p}_minus_post"
    on_post: str = "stdp += {p}_plus_pre"

    # STDP-H, once a second.
    weight_update: str = """
        w = clip(w + K_post * (alpha * w * shortfall_post + beta * stdp), 0, ceiling)
        stdp = 0
    """
