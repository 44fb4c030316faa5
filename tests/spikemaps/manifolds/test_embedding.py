import numpy as np
import pytest
from sklearn.datasets import make_blobs
from sklearn.manifold import SpectralEmbedding

from analysis.manifolds.representations import label_agreement, subspace_error, unrolling
from spikemaps import InputError
from spikemaps.manifolds import Isomap, LocallyLinearEmbedding, LocallyLinearLandmarks
from spikemaps.manifolds.neighbours import nearest, neighbours_of
from stimuli.features import swiss_roll


def test_with_every_point_a_landmark_it_is_laplacian_eigenmaps():
    X = np.random.default_rng(0).random((300, 2)) * [1.4, 1]
    full = SpectralEmbedding(n_neighbors=12, random_state=0).fit_transform(X)
    ours = LocallyLinearLandmarks(n_landmarks=300, n_nearest_landmarks=1).fit_transform(X)
    assert subspace_error(ours, full) < 1e-6


def test_landmark_weights_rebuild_points_on_a_plane():
    X = np.random.default_rng(0).random((500, 2))
    model = LocallyLinearLandmarks(n_landmarks=50, n_nearest_landmarks=5, random_state=0).fit(X)
    model.landmark_embedding_ = model.landmarks_
    assert np.median(np.abs(model.transform(X) - X)) < 1e-3


def test_landmarks_cope_with_repeated_points_and_separate_clusters():
    X, labels = make_blobs(200, centers=[[0, 0], [50, 0], [0, 50]], random_state=0)
    X, labels = np.tile(X, (2, 1)), np.tile(labels, 2)
    embedding = LocallyLinearLandmarks(n_landmarks=150, random_state=0).fit_transform(X)
    assert np.linalg.matrix_rank(embedding - embedding.mean(axis=0), tol=1) == 2
    assert label_agreement(embedding[:200], labels[:200]) == 1


def test_lle_places_the_points_beyond_its_limit():
    roll, flat = swiss_roll(2500, np.random.default_rng(0))
    model = LocallyLinearEmbedding(max_samples=1500, random_state=0).fit(roll)
    assert len(model.model_.embedding_) == 1500
    assert unrolling(model.embedding_, flat[:, 0]) > 0.99


def test_isomap_refuses_what_cannot_fit():
    with pytest.raises(InputError, match=r"32,000\.0 GB for 1,000,000 samples"):
        Isomap().fit(np.zeros((1_000_000, 3)))


def test_the_forest_finds_most_neighbours():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(5000, 6)) @ rng.normal(size=(6, 20))
    found = neighbours_of(X, np.arange(300), 10, np.random.RandomState(0))
    exact = nearest(X, X[:300], 10)
    assert np.mean([len(set(a) & set(b)) for a, b in zip(found, exact, strict=True)]) > 9.5
