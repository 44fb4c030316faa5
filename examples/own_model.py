"""Evolve your own variant of the MT→MSTd model, without editing spikemaps.

    python examples/own_model.py [GENERATIONS]

The cells get a slow potassium conductance that builds up with each spike, and the STDP rule gets
soft bounds. The strength of the adaptation is a new gene.
"""

import dataclasses
import sys

from evolution import evolve
from spikemaps.mstd import network
from spikemaps.mstd.equations import Equations
from spikemaps.mstd.settings import Gene

USUAL = Equations()
OURS = dataclasses.replace(
    USUAL,
    cell=USUAL.cell.replace("g_gaba_b = g_gaba_a", "g_gaba_b = g_potassium + g_gaba_a").replace(
        "- g_gaba_b / (150*ms)", "- (g_gaba_a + gaba_b_excess) / (150*ms)"
    )
    + """
        dg_potassium/dt = -g_potassium / (200*ms) : 1  # reverses at -90 mV, as GABA-B does
        adaptation : 1 (shared, constant)
    """,
    cell_reset=USUAL.cell_reset + "; g_potassium += adaptation",
    weight_update="""
        room = 1 - w / (ceiling + 1e-9)
        w = clip(w + K_post * (alpha * w * shortfall_post + beta * room * stdp), 0, ceiling)
        stdp = 0
    """,
)


def build(settings, pixels, rng):
    model = network.build(settings, pixels, rng, OURS)
    genes = {**model.genes, "mstd_adaptation": Gene(low=0.001, high=0.3)}
    return dataclasses.replace(model, genes=genes)


if __name__ == "__main__":
    generations = int(sys.argv[1]) if len(sys.argv) > 1 else 30
    result = evolve(
        "runs/own-model", model="own_model:build", generations=generations, compare=False
    )
    print(f"Test score {result.summary['fitness']['test']:.3f}")
    print(f"Adaptation {result.summary['genome']['mstd_adaptation']:.3g}")
