import numpy as np
import pytest
from numpy.testing import assert_allclose

from analysis.mstd.sections.network import Spikes, STDPCurve, activity_section, stdp_section
from analysis.mstd.sections.sweep import sweep_section
from analysis.report import Report

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def test_stdp_lobes_keep_their_signs_and_time_constants():
    curve = STDPCurve("MT → MSTd", 2.0, 10, -1.0, 40)
    assert_allclose(curve(np.array([10, -40])), np.array([2, -1]) / np.e)
    assert list(Report("", [stdp_section([curve])]).figure_files()) == [
        "stdp_curves.png",
        "stdp_curves.pdf",
    ]


@pytest.mark.parametrize(
    ("rates", "row"),
    [
        ([[0, 4], [4, 8]], ["4.0 ± 2.8", "6.0", "8", "25%"]),
        ([[0, 0], [0, 0]], ["0.0 ± 0.0", "0.0", "0", "100%"]),
    ],
)
def test_firing_rates(rates, row):
    nothing = Spikes("MSTd", np.empty(0), np.empty(0), 2)
    section = activity_section([nothing], {"MSTd": np.array(rates, float)}, [(0, 0.5)])
    assert section.content[-1].rows == [["MSTd", 2, *row]]
    assert Report("", [section]).html().count("<img") == 2


def test_a_sweep_stands_beside_the_poster_and_survives_failed_seeds():
    def point(*values):
        return dict.fromkeys(("score", "population", "lifetime"), values)

    picture, table = sweep_section("basis", {64: point(0.6, np.nan, 0.8), 9: point(np.nan)}).content
    assert table.rows[0][:4] == ["64", 2, "0.700 ± 0.141", "0.566 ± 0.200"]
    assert table.rows[1][:4] == ["9", 0, "–", "–"]
    ours, poster = picture.figure.axes[0].containers
    assert (ours[0].get_ydata()[0], poster[0].get_ydata()[0]) == pytest.approx((0.7, 0.566))
    assert sweep_section("stdp", {"potentiating": point(0.5)}).content[1].rows[0][3] == "0.570"
