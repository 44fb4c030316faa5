import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from stimuli import flow
from stimuli.locomotion import locomotion_flow
from stimuli.templates import TEMPLATE_CODE, TEMPLATE_SPEEDS, template_flow, templates

vectors = st.tuples(*[st.floats(-2, 2)] * 3)


@given(vectors, vectors)
def test_motion_field_is_the_derivative_of_the_projection(translation, rotation):
    depth = flow.dot_cloud(1, 1, 5, np.random.default_rng(0))[0]
    points = (np.stack([flow.X, flow.Y, np.ones_like(depth)], -1) * depth[..., None]).reshape(-1, 3)

    def image(time):
        camera = Rotation.from_rotvec(np.multiply(rotation, time), degrees=True)
        seen = camera.inv().apply(points - np.multiply(translation, time))
        return (seen[:, :2] / seen[:, 2:]).reshape(15, 15, 2)

    expected = np.degrees(image(1e-5) - image(-1e-5)) / 2e-5
    assert_allclose(flow.motion_field(translation, rotation, depth), expected, atol=1e-5)


def test_flow_radiates_from_the_focus_of_expansion():
    heading = (3 / 7, -2 / 7, 1)
    field = flow.motion_field(heading, depth=2)
    rows, columns = np.mgrid[:15, :15]
    outward = np.stack([columns - 10, rows - 5], axis=-1) / 7
    assert_allclose(field, np.degrees(outward / 2), atol=1e-12)
    assert_allclose(flow.focus_of_expansion(heading), np.degrees(np.arctan([3 / 7, -2 / 7])))


def test_rotation_is_in_true_units_and_ignores_depth():
    turning_right = flow.motion_field(rotation=(0, 10, 0))
    assert_allclose(turning_right[7, 7], (-10, 0))
    assert_allclose(flow.motion_field(rotation=(0, 10, 0), depth=np.inf), turning_right)


def test_directions():
    right_forward_up = flow.direction([0, 90, 0], [0, 0, -90])
    assert_allclose(right_forward_up, [(1, 0, 0), (0, 0, 1), (0, -1, 0)], atol=1e-12)
    assert_allclose(flow.angles(3 * flow.direction(250, -40)), (250, -40))


def test_the_sky_does_not_move_with_translation():
    depth = flow.ground_plane(2)
    field = flow.motion_field((1, 1, 0), depth=depth)
    assert not field[:3].any()
    assert field[3:].all()
    assert depth[7, 7] == pytest.approx(4)  # 2 m below, at 30°


def test_locomotion_has_the_stated_scenes_and_speeds():
    fields = locomotion_flow()
    assert fields.shape == (6000, 15, 15, 2)
    assert np.array_equal(fields, locomotion_flow())
    scenes = [scene(d) for scene in (flow.back_plane, flow.ground_plane) for d in (2, 4, 8, 16, 32)]
    for block, depth in zip(fields.reshape(10, 600, -1), scenes, strict=True):
        unit_motions = flow.motion_field(np.eye(6)[:, :3], np.eye(6)[:, 3:], depth).reshape(6, -1)
        motion = block @ np.linalg.pinv(unit_motions)
        walking, turning = np.linalg.norm(motion.reshape(600, 2, 3), axis=2).round(6).T
        assert set(walking) == {0.5, 1, 1.5}
        assert set(turning) == {0, 5, 10}
        assert np.abs(flow.angles(motion[:, :3])[1]).mean() == pytest.approx(45, abs=4)


def test_templates_match_the_published_table(reference_data):
    table = np.loadtxt(reference_data / "chen2022" / "flow_templates.csv", delimiter=",")
    assert np.array_equal(templates().reshape(16, 6), table)


def test_template_set_and_its_quirks():
    fields = template_flow()
    assert fields.shape == (1280, 15, 15, 2)
    assert np.array_equal(fields, template_flow())
    assert_allclose(fields[10::16, 7, 7].mean(axis=0), (-55.6, 0), atol=3)
    assert_allclose(template_flow(leftward=True)[10::16, 7, 7].mean(axis=0), (55.6, 0), atol=3)
    assert fields[::16, 0, 7, 0].mean() > 50  # the original's ẋ = y·ωz, with y up: clockwise
    assert_allclose(TEMPLATE_SPEEDS, (0.5, 1.19, 2.83, 6.73, 16), atol=0.005)
    by_speed = TEMPLATE_CODE.encode(fields[8]).reshape(5, -1).sum(axis=1)
    assert by_speed.argmax() == 0  # 57 °/s reads as 0.57 °/s
