import numpy as np
import pytest

from spikemaps import InputError
from spikemaps.manifolds.baselines import baseline_model


@pytest.mark.parametrize("name", ["sparse", "tica"])
def test_basis_and_coefficients_explain_new_activations(name):
    rng = np.random.default_rng(0)
    mt = rng.random((300, 6)) ** 4 @ rng.random((6, 50)) ** 4
    model = baseline_model(name, [mt[:100], mt[100:200]], 6, seed=0)
    assert [weights.shape for weights in model.weights] == [(50, 6), (50, 6)]
    assert model.respond(mt[200:]).shape == (100, 12)
    assert model.respond(mt[200:]).min() >= 0
    rebuilt = model.by_network(model.coefficients(mt[200:]))[1] @ model.weights[1].T
    assert np.var(rebuilt - mt[200:], axis=0).sum() < 0.05 * mt.var(axis=0).sum()


def test_a_misspelt_name_gets_a_suggestion():
    with pytest.raises(InputError, match="did you mean 'tica'"):
        baseline_model("ica", [], 4, 0)
