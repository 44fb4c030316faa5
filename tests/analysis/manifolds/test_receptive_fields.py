import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.manifolds.gabors import fit_gabors, gabor
from analysis.manifolds.gratings import measure_gratings


@given(st.floats(0.05, 3.1), st.floats(0.17, 0.3), st.floats(0, 6.2), st.floats(-2, 2))
def test_a_fit_recovers_the_gabor_function(orientation, frequency, phase, x):
    field = (gabor(16, orientation, frequency, 2.5, 3, x, 1) * np.exp(1j * phase)).real
    fit = fit_gabors(field[None])
    found = np.ravel(
        [fit.orientation, fit.peak, fit.width, fit.length, fit.x, fit.y, fit.r_squared]
    )
    assert found == pytest.approx([orientation, frequency, 2.5, 3, x, 1, 1], abs=0.01)
    assert np.exp(1j * fit.phase[0]) == pytest.approx(np.exp(1j * phase), abs=0.01)
    half = np.sqrt(np.log(2) / 2) / (np.pi * 2.5 * frequency)
    assert fit.bandwidth[0] == pytest.approx(np.log2((1 + half) / (1 - half)), abs=0.04)
    assert fit.localised_and_oriented[0]


def test_orientation_is_anticlockwise_from_horizontal():
    rising = np.fliplr(np.eye(12)).ravel()
    assert fit_gabors(rising[None]).orientation[0] == pytest.approx(np.pi / 4, abs=0.01)


def test_blobs_gratings_noise_and_blanks_do_not_count():
    blob, grating = gabor(16, 0, 0, 2, 2).real, gabor(16, 1, 0.2, 99, 99).real
    fields = np.array([blob, grating, np.random.default_rng(0).normal(size=256), np.zeros(256)])
    assert not fit_gabors(fields).localised_and_oriented.any()


def test_gratings_tell_simple_from_complex_cells():
    wave = gabor(16, np.pi / 4, 0.18, 3, 3)

    def respond(patches):
        response = patches @ wave
        return 5 + np.column_stack(
            [response.real, abs(response.real), abs(response), 0 * abs(response)]
        )

    tuning = measure_gratings(respond, 16, 1.0)
    np.testing.assert_allclose(tuning.f1_over_f0, [np.pi / 2, 0, 0, np.nan], atol=0.03)
    np.testing.assert_allclose(tuning.phase_modulation, [1, 1, 0, np.nan], atol=0.03)
    np.testing.assert_allclose(tuning.preference[:3], np.pi / 4, atol=0.01)
