import numpy as np
import pytest
from numpy.testing import assert_allclose

from analysis.mstd.fisher import FINE_HEADINGS, measure_heading
from stimuli.probes import HEADINGS


def rate(heading):
    return 12 + 10 * np.sin(np.radians(heading))


def test_poisson_units_with_cosine_tuning():
    trials = np.random.default_rng(0).poisson(rate(HEADINGS)[:, None], (150, 24, 200))
    tuning = measure_heading(trials)
    expected = (np.radians(10) * np.cos(np.radians(FINE_HEADINGS))) ** 2 / rate(FINE_HEADINGS)
    assert_allclose(tuning.information, expected, atol=0.07 * expected.max())
    assert tuning.near(0) > 10 * tuning.near(-90, 90)
    assert np.median(tuning.preferred) == pytest.approx(90, abs=5)
    assert tuning.width.mean() == pytest.approx(180, abs=5)

    with_silent_units = measure_heading(np.concatenate([trials, 0 * trials], axis=-1))
    assert_allclose(with_silent_units.information, tuning.information / 2)


def test_a_silent_flank_gives_finite_information():
    rectified = np.maximum(rate(HEADINGS) - 12, 0)[:, None]
    tuning = measure_heading(np.random.default_rng(0).poisson(rectified, (150, 24, 20)))
    assert np.abs(tuning.information).max() < 0.1
    assert tuning.near(-90) < 1e-6
