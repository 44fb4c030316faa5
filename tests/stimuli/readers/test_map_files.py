import numpy as np
import pytest
import scipy.io
import tifffile
from PIL import Image

from stimuli import read_orientation_map
from stimuli.errors import InputError

Y, X = np.mgrid[-5.5:6, -7.5:8]
PINWHEEL = np.arctan2(Y, X) / 2 % np.pi
CORTEX = X < 6


def responses(orientations):
    return np.array([2 + np.cos(2 * (PINWHEEL - angle)) for angle in np.radians(orientations)])


@pytest.mark.parametrize(
    ("angles", "period"),
    [
        (PINWHEEL, None),
        (np.degrees(PINWHEEL), None),
        (np.degrees(np.arctan2(Y, X) / 2), None),
        (PINWHEEL / np.pi, 1),
    ],
    ids=["radians", "degrees", "signed", "fractions"],
)
def test_angles_with_gaps(tmp_path, angles, period):
    angles = np.where(CORTEX, angles, np.nan)
    np.save(tmp_path / "map.npy", angles)
    np.savetxt(tmp_path / "map.csv", angles, delimiter=",")
    tifffile.imwrite(tmp_path / "map.tif", angles)
    for path in tmp_path.iterdir():
        measured = read_orientation_map(path, period=period)
        np.testing.assert_allclose(measured.preference, np.where(CORTEX, PINWHEEL, np.nan))
        np.testing.assert_array_equal(measured.mask, CORTEX)
        assert measured.selectivity is None


@pytest.mark.parametrize("angles", [PINWHEEL / np.pi, PINWHEEL * 2, PINWHEEL * 81, PINWHEEL // 0.8])
def test_unclear_unit_is_not_guessed(tmp_path, angles):
    np.save(tmp_path / "map.npy", angles)
    with pytest.raises(InputError, match="Give `period`"):
        read_orientation_map(tmp_path / "map.npy")


@pytest.mark.parametrize(
    "variables", [{"z": 3 * np.exp(2j * PINWHEEL)}, {"angle": PINWHEEL, "selectivity": 3 + 0 * X}]
)
def test_selectivity_and_mask_from_the_same_file(tmp_path, variables):
    scipy.io.savemat(tmp_path / "ferret.mat", {"ROI": CORTEX, **variables})
    measured = read_orientation_map(tmp_path / "ferret.mat")
    np.testing.assert_allclose(measured.preference[CORTEX], PINWHEEL[CORTEX])
    np.testing.assert_allclose(measured.selectivity, np.where(CORTEX, 3, np.nan))


@pytest.mark.parametrize("orientations", [[0, 45, 90, 135], range(0, 360, 45), [0, 20, 45, 120]])
def test_single_conditions(tmp_path, orientations):
    stack = responses(orientations)
    scipy.io.savemat(tmp_path / "stack.mat", {"maps": np.moveaxis(stack, 0, -1)})
    tifffile.imwrite(tmp_path / "stack.tif", stack, photometric="minisblack")
    (tmp_path / "folder").mkdir()
    for angle, image in zip(orientations, stack, strict=True):
        tifffile.imwrite(tmp_path / "folder" / f"grating {angle}.TIF", image)
    for path in tmp_path.iterdir():
        measured = read_orientation_map(path, orientations=orientations)
        np.testing.assert_allclose(measured.preference, PINWHEEL)
        np.testing.assert_allclose(measured.selectivity, 0.5 / stack.mean(axis=0))


def test_mask_from_a_picture_and_untuned_pixels(tmp_path):
    stack = responses([0, 60, 120])
    stack[:, 0] = 5
    tifffile.imwrite(tmp_path / "stack.tif", stack, photometric="rgb", planarconfig="separate")
    Image.fromarray(CORTEX).save(tmp_path / "cortex.png")
    measured = read_orientation_map(
        tmp_path / "stack.tif", orientations=[0, 60, 120], mask=tmp_path / "cortex.png"
    )
    np.testing.assert_array_equal(measured.mask, CORTEX & (Y > -5))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "Give the orientation of each condition"),
        ({"orientations": [0, 60, 120]}, "not a stack of 3"),
        ({"orientations": [0, 90, 180, 270]}, "three different"),
        ({"orientations": np.radians([0, 45, 90, 135])}, "Give degrees"),
        ({"orientations": [0, 45, 90, 135], "mask": np.ones((2, 2))}, "The mask has shape"),
    ],
)
def test_bad_requests(tmp_path, options, message):
    np.save(tmp_path / "stack.npy", responses([0, 45, 90, 135]))
    with pytest.raises(InputError, match=message):
        read_orientation_map(tmp_path / "stack.npy", **options)


def test_colour_coded_picture_is_refused(tmp_path):
    Image.new("RGB", (4, 4), "red").save(tmp_path / "figure.png")
    with pytest.raises(InputError, match="colour picture"):
        read_orientation_map(tmp_path / "figure.png")
