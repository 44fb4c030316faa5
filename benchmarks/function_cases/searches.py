"""Searches and their results. Times include one worker, and any report."""

import shutil
from functools import partial

import brian2
from brian2 import Hz, ms

import evolution
from evolution import Gene

from .registry import activations, case, new_folder

ALONE = {"quiet": True, "workers": 1}


def bowl():
    genes = {f"x{k}": Gene(low=-5, high=5) for k in range(5)}
    return evolution.Problem(genes, lambda genome, rng: -sum(x**2 for x in genome.values()))


def driven_cells():
    inputs = brian2.PoissonGroup(100, 20 * Hz)
    model = "dv/dt = -v / tau : 1 \n tau : second (constant)"
    cells = brian2.NeuronGroup(100, model, "exact", threshold="v > 1", reset="v = 0")
    synapses = brian2.Synapses(inputs, cells, "w : 1", on_pre="v += w")
    synapses.connect(p=0.5)
    return brian2.Network(inputs, cells, synapses, brian2.SpikeMonitor(cells, name="spikes"))


def rate_problem():
    genes = {"tau": Gene(low=5, high=50, unit="ms"), "w": Gene(low=0.005, high=0.25)}
    return evolution.NetworkProblem(
        driven_cells, genes, 200 * ms, lambda network: -abs(network["spikes"].num_spikes - 300)
    )


def search(problem, generations):
    return evolution.evolve(new_folder(), problem=problem, generations=generations, **ALONE)


@case("evolve: a function, 20 generations", bowl)
@case("evolve: 200 neurons for 0.2 s, 20 generations", rate_problem)
def searching(problem, scale):
    return (partial(search, problem(), 20 * scale),)


@case("evaluate: that network, 100 genomes on 3 seeds")
def evaluating(scale):
    genomes = [{"tau": 20, "w": 0.05 + k * 1e-5} for k in range(100 * scale)]
    return (partial(evolution.evaluate, rate_problem(), genomes, workers=1),)


@case("NetworkProblem.simulate: that network, 10 genomes")
def simulating(scale):
    problem = rate_problem()
    return (lambda: [problem.simulate({"tau": 5 + k / 4, "w": 0.05}) for k in range(10 * scale)],)


@case("run_sweep: that function, 2 searches")
def sweeping(scale):
    settings = {"problem": bowl(), "seeds": 2 * scale, "generations": 20, **ALONE}
    return (lambda: evolution.run_sweep("seeds", new_folder(), **settings),)


@case("compare_runs: 2 runs")
def side_by_side(scale):
    first = search(bowl(), 20).folder.path
    runs = [shutil.copytree(first, new_folder(), dirs_exist_ok=True) for _ in range(2 * scale)]
    return (lambda: evolution.compare_runs(runs, new_folder()),)


def finished_run():
    small = {"generations": 1, "population": 2, "protocol": {"training": 20}}
    return evolution.evolve("run", compare=False, **ALONE, **small)


@case("Result.rates: 1 stimulus", "rates", 1)
@case("Result.rates: 500 stimuli", "rates", 500)
@case("Result.spikes: 10 stimuli", "spikes", 10)
def responding(method, count, scale):
    return (partial(getattr(finished_run(), method), activations(count * scale)),)


@case("Result and its network")
def reading(scale):
    finished_run()
    return (lambda: [evolution.Result("run").network() for _ in range(scale)],)
