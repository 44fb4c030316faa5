"""The models of V1. Ten times the units is ten times the area."""

from functools import partial

import numpy as np

from spikemaps import v1

from .registry import case, new_folder


def sheet(scale, **settings):
    return v1.V1Settings(density=56, area=scale**0.5, **settings)


@case("v1.build: density 56", "gcal")
@case("v1.build: spiking", "spiking")
@case("v1.build: stdp", "stdp")
def building(model, scale):
    return (partial(v1.build, sheet(scale, model=model)),)


def add_area(model):
    name = f"v{len(model.sheets) + 1}"
    model.add_sheet(name, density=24)
    model.connect(f"to_{name}", "v1", name, radius=0.2, learning_rate=0.5)


def rewrite(projection):
    projection.set_weights(projection.connections().weight)


RADII, OFFSETS = np.linspace(0.05, 0.5, 10), np.radians([-15, 15])


@case("V1.train: 200 photographs", lambda model: model.train(200))
@case("V1.respond: 100 images", lambda model: [model.respond(model.inputs[k]) for k in range(100)])
@case("add_sheet and connect", add_area)
@case("Projection.connections and set_weights", lambda model: rewrite(model.inhibitory))
@case("v1.measure_maps", v1.measure_maps)
@case("v1.response_map", v1.response_map)
@case("v1.retinotopy", v1.retinotopy)
@case("v1.phase_tuning", v1.phase_tuning)
@case("v1.size_tuning: 1 unit, 10 sizes", lambda model: v1.size_tuning(model, (28, 28), RADII))
@case("v1.tilt_aftereffect: 2 trials", lambda model: v1.tilt_aftereffect(model, OFFSETS, trials=2))
@case("v1.frozen_network", v1.frozen_network)
@case("v1.branch", v1.branch)
@case("v1.save, with its report", lambda model: v1.save(model, new_folder()))
def using(use, scale):
    return (partial(use, v1.build(sheet(scale, input={"pattern": "natural"}))),)


@case("The stdp model: train on 200 inputs", lambda model: model.train(200))
@case("The stdp model: respond to 1 image", lambda model: model.respond(model.inputs[0]))
def using_stdp(use, scale):
    return (partial(use, v1.build(sheet(scale, model="stdp"))),)


@case("v1.stdp_network")
def plain_network(scale):
    return (partial(v1.stdp_network, sheet(scale, model="stdp")),)


@case("v1.load")
def loading(scale):
    v1.develop(sheet(scale, iterations=1), f"v1-{scale}", quiet=True)
    return (partial(v1.load, f"v1-{scale}"),)
