import numpy as np

from analysis.maps import figures, measures


def test_a_measured_map_with_holes_is_drawn_and_tabulated():
    preference = measures.random_map(40, 12, np.random.default_rng(0))[:30]
    preference[:8, :8] = np.nan
    picture, table = figures.map_section(preference, mask=np.isfinite(preference)).content
    assert picture.png.startswith(b"\x89PNG")
    marked = picture.figure.axes[0].collections[0].get_offsets()
    assert len(marked) == table.rows[0][1] == len(measures.find_pinwheels(preference)) > 0


def test_colours_follow_the_convention():
    horizontal, vertical, missing = figures.colours(np.array([0, np.pi / 2, np.nan]))
    np.testing.assert_allclose([horizontal, vertical], [[1, 0, 0, 1], [0, 1, 1, 1]], atol=0.05)
    assert missing[3] == 0
