"""What holds for every estimator."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.utils.estimator_checks import check_estimator

from spikemaps import InputError, manifolds

ESTIMATORS = [
    manifolds.SelfOrganizingMap((3, 4), n_steps=100),
    manifolds.SparseCoding(3, alpha=0.1, n_steps=2),
    manifolds.TopographicICA((1, 2), n_steps=3),
    manifolds.PooledAutoencoder((2, 3), n_dimensions=2, n_steps=3),
    manifolds.LocallyLinearEmbedding(),
    manifolds.Isomap(),
    manifolds.LocallyLinearLandmarks(n_landmarks=8),
    manifolds.PatchSphere(),
    manifolds.SparseManifoldTransform(4, 1, alpha=0.1, n_steps=2),
    manifolds.StackedSparseManifoldTransform((4, 3), (1, 1), alpha=(0.1, 1), n_steps=1),
]
each_estimator = pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda e: type(e).__name__)


@each_estimator
@pytest.mark.filterwarnings("ignore:The number of connected components")  # Isomap, on blobs
@pytest.mark.filterwarnings("ignore::scipy.sparse.SparseEfficiencyWarning")
@pytest.mark.filterwarnings("ignore:Some codes did not settle")  # on data far from the origin
def test_passes_the_checks_of_scikit_learn(estimator):
    results = check_estimator(estimator, on_skip=None, on_fail=None)
    assert len(results) > 40
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}


@each_estimator
def test_names_its_outputs_in_a_data_frame(estimator):
    X = np.random.default_rng(0).normal(size=(40, 4))
    fitted = clone(estimator).set_output(transform="pandas").fit(X)
    assert list(fitted.transform(X).columns) == list(fitted.get_feature_names_out())


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (manifolds.SelfOrganizingMap((0, 3)), r"shape is \(0, 3\)"),
        (manifolds.SelfOrganizingMap(learning_rate=(2, 1)), "at most 1"),
        (manifolds.SelfOrganizingMap(init=np.zeros((2, 2, 4))), r"must have shape \(10, 10, 4\)"),
        (manifolds.SparseCoding(alpha=np.nan), "alpha is nan"),
        (manifolds.TopographicICA((3, 3)), "needs 9 dimensions.* span 4"),
        (manifolds.LocallyLinearLandmarks(n_landmarks=2), "from 3 to"),
        (manifolds.Isomap(max_gigabytes=1e-5), "at most 17 samples"),
        (manifolds.SparseManifoldTransform(4, 5), "at most 4 atoms"),
        (manifolds.SparseManifoldTransform(alpha=99, n_steps=1), "span 0 dimensions"),
    ],
)
def test_bad_parameters_are_explained(estimator, message):
    with pytest.raises(InputError, match=message):
        estimator.fit(np.random.default_rng(0).normal(size=(40, 4)))
