import numpy as np
import pytest
from numpy.testing import assert_allclose

from analysis.mstd.statistics import Share
from analysis.mstd.tuning import UNIFORM_SHARE, Tuning, angle_between, measure_tuning
from stimuli.flow import direction
from stimuli.probes import SPHERE

VECTORS = direction(*SPHERE.T)


def noiseless(curves):
    return measure_tuning(np.stack([curves, curves]))


def test_cosine_units():
    tuning = noiseless(1 + VECTORS)  # one unit for each axis
    assert_allclose(tuning.preferred, np.eye(3), atol=1e-12)
    assert_allclose(tuning.index, np.array([8, 10, 8]) / 26)  # Σ cos² over the 26 directions
    assert tuning.axis_shares == (Share(1, 3),) * 3
    assert_allclose(angle_between(tuning, noiseless(1 - VECTORS[:, [0, 2, 1]])), (180, 90, 90))


def test_a_unit_that_answers_one_direction_has_index_one():
    tuning = noiseless(np.eye(26))
    assert_allclose(tuning.index, 1)
    assert tuning.axis_shares == (Share(2, 26),) * 3


def test_units_without_a_preference_are_left_out():
    silent, flat, two_peaks = np.zeros(26), np.ones(26), VECTORS[:, 0] ** 2
    tuning = noiseless(np.stack([silent, flat, two_peaks], axis=1))
    assert not tuning.tuned.any()
    assert np.isnan(tuning.index).all()
    noise = measure_tuning(np.random.default_rng(0).poisson(3, (20, 26, 1000)))
    assert noise.tuned.mean() == pytest.approx(0.05, abs=0.02)


def test_uniform_and_clustered_preferences():
    rng = np.random.default_rng(0)

    def population(vectors):
        preferred = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
        return Tuning(None, np.ones(len(vectors), bool), preferred, None)

    uniform = population(rng.normal(size=(5000, 3)))
    assert_allclose([share.fraction for share in uniform.axis_shares], UNIFORM_SHARE, atol=0.015)
    assert uniform.uniformity(rng) > 0.05
    assert population(rng.normal(size=(200, 3)) * (1, 1, 0.2)).uniformity(rng) < 0.001
