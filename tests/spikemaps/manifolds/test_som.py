import numpy as np
import pytest

from spikemaps.manifolds import SelfOrganizingMap


def test_follows_kohonens_rule():
    rng = np.random.default_rng(0)
    X, weights = rng.random((50, 3)), rng.random((5, 7, 3))
    som = SelfOrganizingMap(
        (5, 7), n_steps=200, sigma=(4, 2), init=weights.copy(), random_state=1
    ).fit(X)

    places = np.dstack(np.indices((5, 7)))
    for step, x in enumerate(X[np.random.RandomState(1).randint(50, size=200)]):
        winner = np.unravel_index(np.linalg.norm(x - weights, axis=-1).argmin(), (5, 7))
        rate, sigma = 0.5 * 0.02 ** (step / 200), 4 * 0.5 ** (step / 200)
        gain = rate * np.exp(-np.sum((places - winner) ** 2, axis=-1) / (2 * sigma**2))
        weights += gain[..., None] * (x - weights)
    np.testing.assert_allclose(som.weights_, weights, atol=1e-12)


def test_snapshots_do_not_change_learning():
    X = np.random.default_rng(0).random((100, 2))
    start = X[:12].reshape(3, 4, 2)
    plain, watched = (
        SelfOrganizingMap((3, 4), init=start, n_snapshots=n, random_state=0).fit(X) for n in (0, 7)
    )
    np.testing.assert_array_equal(watched.snapshots_[[0, -1]], [start, plain.weights_])


@pytest.mark.parametrize("offset", [0, 1e9])
def test_each_unit_wins_its_own_weights(offset):
    X = offset + np.random.default_rng(0).random((200, 2))
    som = SelfOrganizingMap((3, 4), random_state=0).fit(X)
    places = som.transform(som.weights_.reshape(12, 2))
    np.testing.assert_array_equal(places, np.argwhere(np.ones((3, 4))))
