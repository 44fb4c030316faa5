import numpy as np
import pytest
from numpy.testing import assert_allclose

from stimuli.errors import InputError
from stimuli.flow import motion_field
from stimuli.mt import MTCode


@pytest.mark.parametrize(("speeds", "size"), [((), 1800), ((8.0,), 1800), ((2.0, 16.0), 3600)])
def test_every_unit_follows_the_tuning_formula(speeds, size):
    code = MTCode(speeds)
    flow = np.random.default_rng(0).normal(0, 10, (3, 15, 15, 2))
    columns, rows = code.pixels.T
    right, down = np.moveaxis(flow[:, rows, columns], -1, 0)
    unit = np.arange(size)
    expected = np.exp(3 * (np.cos(np.arctan2(-down, right) - unit // 225 % 8 * np.pi / 4) - 1))
    if speeds:
        ratio = (np.hypot(right, down) + 0.33) / (np.take(speeds, unit // 1800) + 0.33)
        expected *= np.exp(-(np.log(ratio) ** 2) / (2 * 1.16**2))
    activations = code.encode(flow)
    assert activations.dtype == np.float32
    assert code.size == size
    assert_allclose(activations, expected, atol=1e-6)
    assert np.array_equal(code.encode(flow[1]), activations[1])


def test_units_run_rightward_from_the_bottom_left():
    assert MTCode().pixels[[0, 1, 15, 225]].tolist() == [[0, 14], [1, 14], [0, 13], [0, 14]]


@pytest.mark.parametrize("speeds", [(), (8.0,)])
@pytest.mark.parametrize("value", [np.nan, np.inf, 0])
def test_flow_without_a_direction_is_silent(speeds, value):
    code = MTCode(speeds)
    flow = np.ones((15, 15, 2))
    flow[2, 5] = (0, value)
    assert np.array_equal(code.encode(flow) == 0, (code.pixels == (5, 2)).all(axis=1))


def test_decoding_recovers_direction():
    code = MTCode((2.0, 8.0))
    flow = motion_field((0.3, 0.2, 1), (1, 2, 3), depth=4)
    decoded = code.decode(code.encode(flow))
    assert np.abs(np.angle((decoded @ (1, 1j)) / (flow @ (1, 1j)), deg=True)).max() < 0.1


def test_bad_input_is_named():
    with pytest.raises(InputError, match="speeds"):
        MTCode((0.0,))
    with pytest.raises(InputError, match=r"\(4, 4, 2\)"):
        MTCode().encode(np.ones((4, 4, 2)))
    with pytest.raises(InputError, match="1800"):
        MTCode().decode(np.ones(9000))
