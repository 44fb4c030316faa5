"""Measures of maps and of MSTd models."""

from functools import partial

import numpy as np

import spikemaps
from analysis import Picture, maps, mstd
from stimuli import MTCode

from .registry import activations, case, new_folder, rng


@case("MTCode.encode: 6000 fields")
def encode(scale):
    return (partial(MTCode().encode, rng.normal(0, 10, (6000 * scale, 15, 15, 2))),)


@case("find_pinwheels: 512×512", maps.find_pinwheels)
@case("map_statistics: 512×512", maps.map_statistics)
@case("gradient: 512×512", maps.gradient)
@case("orientation_histogram: 512×512", maps.orientation_histogram)
@case("neighbour_difference: 512×512", maps.neighbour_difference)
@case("mapped_region: 512×512", maps.mapped_region)
@case("smooth: 512×512", partial(maps.smooth, sigma=3))
@case("similarity: 512×512", lambda angles: maps.similarity(angles, angles.T))
@case("map_figure: 512×512", lambda angles: Picture("", maps.map_figure(angles), "").png)
def map_measure(measure, scale):
    return (partial(measure, maps.random_map(round(512 * scale**0.5), 40, rng)),)


def noisy_map(scale):
    angles = maps.random_map(round(512 * scale**0.5), 40, rng)
    return (angles + rng.normal(0, 0.3, angles.shape)) % np.pi


@case("noise_sigma: 512×512, with noise")
def noise(scale):
    return (partial(maps.noise_sigma, noisy_map(scale)),)


@case("measure_map: 512×512, with noise")
def measuring(scale):
    np.save("a.npy", noisy_map(scale))
    return (lambda: spikemaps.measure_map("a.npy", new_folder()),)


@case("like_share: 1 million connections")
def lateral(scale):
    source, target = rng.integers(100**2, size=(2, count := 10**6 * scale))
    preference = maps.random_map(100, 20, rng)
    return (partial(maps.like_share, preference, source, target, rng.random(count)),)


@case("nmf_model: 400 stimuli", mstd.nmf_model)
@case("kmeans_model: 400 stimuli", mstd.kmeans_model)
def baseline(model, scale):
    return (partial(model, [activations(400 * scale)], 64, seed=0),)


@case("control_scores: 400 + 1000 stimuli")
def controls(scale):
    return (partial(mstd.control_scores, activations(400 * scale), activations(1000 * scale)),)


@case("field_areas: 64 cells", lambda basis, _: mstd.field_areas(basis))
@case("field_extents: 64 cells", lambda basis, _: mstd.field_extents(basis))
@case("aligned: 64 cells", lambda basis, other: mstd.aligned([basis], other))
def basis_measure(measure, scale):
    return (partial(measure, activations(64 * scale).T, activations(64 * scale).T),)


@case("compare: two linear models, 1000 stimuli of each kind")
def comparison(scale):
    bases = {name: activations(64).T for name in "ab"}
    models = {name: mstd.Model(name, [w], lambda mt, w=w: mt @ w) for name, w in bases.items()}
    count = 1000 * scale
    return (partial(mstd.compare, models, MTCode(), activations(count), decoding_stimuli=count),)
