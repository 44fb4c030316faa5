import numpy as np
import pytest

from analysis.mstd.sparseness import Sparseness, sparseness


def test_local_and_even_codes():
    assert sparseness(np.eye(5), -np.eye(5)) == Sparseness(1, 1, 0, 0)
    assert sparseness(np.ones((4, 6))) == Sparseness(0, 0, 0, 0)


def test_exponential_responses_are_half_sparse():
    result = sparseness(np.random.default_rng(0).exponential(size=(500, 400)))
    assert (result.population, result.lifetime) == pytest.approx((0.5, 0.5), abs=0.01)


def test_one_busy_unit_and_silence():
    assert sparseness(np.outer(np.ones(3), [2, 0, 0, 0])) == Sparseness(1, 0, 0, 0.75)
    silent = sparseness(np.zeros((3, 4)))
    assert np.isnan(silent.population)
    assert silent.silent_stimuli == 1
