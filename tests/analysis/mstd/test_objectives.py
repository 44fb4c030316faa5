import numpy as np
import pytest
from scipy.stats import pearsonr

from analysis.mstd.objectives import OBJECTIVES, rate_penalty, score
from stimuli.errors import InputError

MT, NOISE = np.random.default_rng(0).random((2, 20, 30), dtype=np.float32)


def test_scores_are_pearson_correlations_even_at_a_large_offset():
    reconstruction = MT + NOISE + 1e4
    a, b = MT.astype(float), reconstruction.astype(float)
    pairs = {"stimulus": (a, b), "neuron": (a.T, b.T), "flat": ([a.ravel()], [b.ravel()])}
    for objective, pair in pairs.items():
        expected = np.mean([pearsonr(x, y)[0] for x, y in zip(*pair, strict=True)])
        assert score(MT, reconstruction, objective) == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize("value", [0, 0.1, np.nan, np.inf])
def test_undefined_correlations_count_as_zero(value):
    reconstruction = MT.astype(float)
    reconstruction[:5] = value
    assert score(MT, reconstruction, "stimulus") == pytest.approx(0.75)
    assert [score(MT, np.full(MT.shape, value), name) for name in OBJECTIVES] == [0, 0, 0]


def test_only_the_busiest_units_mean_rate_is_penalised():
    assert rate_penalty(np.array([[400.0, 10], [0, 10]])) == 0
    assert rate_penalty(np.array([[400.0, 260], [300, 260]])) == pytest.approx(0.1)


def test_bad_input_is_named():
    with pytest.raises(InputError, match="stimulus, neuron, flat"):
        score(MT, MT, "pixel")
    with pytest.raises(InputError, match="shape"):
        score(MT, MT.T)
