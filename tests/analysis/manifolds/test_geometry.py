import numpy as np
import pytest
from sklearn.preprocessing import normalize

from analysis.manifolds import edges, representations, topography, topology
from spikemaps.manifolds import PatchSphere

GRID = np.indices((6, 6)).transpose(1, 2, 0).astype(float)


def test_a_twist_folds_half_the_sheet():
    twisted = GRID * np.where(GRID[..., :1] < 3, 1, [1, -1])
    assert topography.folded_share(GRID) == topography.folded_share(GRID[::-1]) == 0
    assert topography.folded_share(twisted) == pytest.approx(0.4)


def test_errors_of_a_sheet():
    samples = GRID[:, :5].reshape(-1, 2) + np.array([0, 0.25])
    assert topography.quantization_error(GRID, samples) == pytest.approx(0.25)
    assert topography.topographic_error(GRID, samples) == 0
    assert topography.topographic_error(GRID[:, [1, 3, 5, 0, 2, 4]], samples) == 1


@pytest.mark.parametrize("degrees", [0, 30, 90])
def test_crossing_angle_of_plane_waves(degrees):
    rows, columns = np.indices((60, 60))
    along = columns * np.cos(np.radians(degrees)) + rows * np.sin(np.radians(degrees))
    angles = topography.crossing_angles(along / 10 % np.pi, np.sin(columns / 4 + 0.1))
    assert angles.mean() == pytest.approx(degrees, abs=0.5)


def test_edges_of_a_disc_are_cocircular():
    down, right = np.mgrid[-40:41, -40:41]
    orientations = edges.edge_orientations(np.tanh(np.hypot(down, right) - 14))
    assert orientations[30, 30] == pytest.approx(np.pi / 4, abs=0.01)  # the upper left rises
    orientations[np.abs(np.hypot(down, right) - 14) > 1] = np.nan
    field = edges.association_field([orientations], 100, np.random.default_rng(0))
    assert np.mean(np.cos(2 * (field.turns - 2 * np.angle(field.places)))) > 0.9


def test_counts_the_loops_of_one_circle_and_of_three():
    rng = np.random.default_rng(0)
    points = rng.normal(0, 0.01, (3, 500, 4))
    for circle, plane in zip(points, ([0, 1], [0, 2], [1, 3]), strict=True):
        circle[:, plane] += normalize(rng.normal(size=(500, 2)))
    loops = [
        topology.lasting_loops(topology.loop_barcode(np.vstack(points[:n]), rng)) for n in (1, 3)
    ]
    assert loops == [1, 5]


def test_the_sphere_holds_patches_of_unit_contrast():
    patches = np.random.default_rng(0).normal(size=(50, 3, 3))
    sphere = PatchSphere().fit(patches.reshape(-1, 9))
    contrast = np.sqrt(sum(np.sum(np.diff(patches, axis=a) ** 2, axis=(1, 2)) for a in (1, 2)))
    expected = (patches - patches.mean(axis=(1, 2), keepdims=True)) / contrast[:, None, None]
    points = sphere.transform(patches.reshape(-1, 9))
    np.testing.assert_allclose(points @ sphere.components_, expected.reshape(-1, 9), atol=1e-12)
    across = sphere.transform([[1, 0, -1] * 3, [1, -2, 1] * 3])
    np.testing.assert_allclose(across, np.eye(8)[:2], atol=1e-12)


def test_roughness_of_a_ramp_and_of_noise():
    responses = np.random.default_rng(0).normal(size=(500, 20, 3))
    responses[..., 0], responses[..., 2] = np.arange(20), 0
    np.testing.assert_allclose(representations.roughness(responses), [0, 1.5, np.nan], atol=0.05)


def test_subspace_error_ignores_linear_maps():
    points = np.random.default_rng(0).normal(size=(2000, 4))
    assert (
        representations.subspace_error(points[:, :2] @ [[1, 2], [3, 4]] + 5, points[:, :2]) < 1e-9
    )
    assert representations.subspace_error(points[:, :2], points[:, 2:]) > 0.99


@pytest.mark.parametrize("k", [5, 80])
def test_density_is_the_distance_to_a_neighbour(k):
    patches = np.random.default_rng(0).normal(size=(300, 9))
    sphere = PatchSphere(keep=0.5, n_neighbors=k).fit(patches)
    distances = np.linalg.norm(sphere.transform(patches)[:, None] - sphere.cloud_, axis=-1)
    np.testing.assert_allclose(-sphere.score_samples(patches), np.sort(distances)[:, k - 1])
