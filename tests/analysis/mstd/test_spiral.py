import numpy as np
from numpy.testing import assert_allclose

from analysis.mstd.spiral import measure_spiral
from analysis.mstd.statistics import Share, wrapped
from stimuli.probes import SPIRAL_ANGLES


def test_gaussians_are_recovered_and_bad_fits_set_aside():
    peaks, widths = np.array([350, 90, 130, 275]), np.array([30, 61, 45, 110])
    gaussians = 2 + 9 * np.exp(-((wrapped(SPIRAL_ANGLES[:, None] - peaks) / widths) ** 2) / 2)
    curves = np.column_stack([gaussians, np.arange(8) % 2, np.zeros(8)])
    tuning = measure_spiral(np.stack([curves, curves]))
    assert tuning.units == 6
    assert tuning.good.tolist() == [True] * 4 + [False]
    assert_allclose(tuning.preferred[:4], peaks)
    assert_allclose(tuning.width[:4], widths)
    assert_allclose(tuning.fit[:4], 1)
    for kind in ("rotation", "expansion", "spiral", "contraction"):
        assert tuning.share(kind) == Share(1, 4)
