import numpy as np
import pytest
from scipy.linalg import eigh

from spikemaps import InputError
from spikemaps.manifolds import SparseManifoldTransform, StackedSparseManifoldTransform, smt

CLIPS = np.arange(300).repeat(10)


@pytest.fixture(scope="module")
def frames():
    """A bump that travels around a ring of pixels, from a new place in each clip."""
    rng = np.random.default_rng(0)
    start, speed = rng.uniform(0, 7, (300, 1)), rng.normal(0, 0.2, (300, 1))
    angles = (start + speed * np.arange(10)).reshape(-1, 1)
    return np.exp(12 * (np.cos(angles - np.arange(32) * np.pi / 16) - 1))


def fit(frames, **options):
    model = SparseManifoldTransform(24, 6, alpha=0.1, n_steps=20, random_state=0, **options)
    return model.fit(frames, clips=CLIPS)


def objective_terms(model, frames):
    beta = model.transform(frames).reshape(300, 10, -1)
    return np.mean(np.diff(beta, 2, axis=1) ** 2, axis=(0, 1)) / 4, np.abs(model.pooling_).sum()


def test_solves_the_eigenproblem_within_clips(frames, monkeypatch):
    monkeypatch.setattr(smt, "_CHUNK", 333)  # so that chunks end at every place in a clip
    model = fit(frames)
    codes = model.encode(frames)
    bends = np.diff(codes.reshape(300, 10, -1), 2, axis=1).reshape(-1, 24) / 2
    lowest = eigh(bends.T @ bends / len(bends), np.cov(codes.T, bias=True))[0][:6]
    np.testing.assert_allclose(objective_terms(model, frames)[0], lowest, rtol=1e-6)


def test_gamma_trades_smoothness_for_small_pools_and_keeps_beta_white(frames):
    plain, local = fit(frames), fit(frames, gamma=0.5)
    (rough, spread), (rougher, less) = (objective_terms(m, frames) for m in (plain, local))
    price = 0.5 / np.sqrt(plain.encode(frames).var(axis=0).sum())
    assert less < 0.8 * spread
    assert rough.sum() < rougher.sum() < rough.sum() + price * (spread - less)
    np.testing.assert_allclose(np.cov(local.transform(frames).T, bias=True), np.eye(6), atol=1e-4)


def test_the_inverse_recovers_frames_from_few_numbers(frames):
    model = fit(frames)
    rebuilt = model.inverse_transform(model.transform(frames))
    assert np.corrcoef(rebuilt.ravel(), frames.ravel())[0, 1] > 0.95


@pytest.mark.parametrize(("clips", "message"), [([0, 0], "one label"), (range(3000), "longer")])
def test_bad_clips_are_explained(frames, clips, message):
    with pytest.raises(InputError, match=message):
        SparseManifoldTransform().fit(frames, clips=clips)


def test_joint_inference_minimises_the_stated_energy(frames):
    stack = StackedSparseManifoldTransform(
        (24, 16), (6, 3), alpha=(0.1, 0.4), coupling=0.3, n_steps=20, random_state=0
    ).fit(frames, clips=CLIPS)
    first, second = stack.layers_
    X = frames[::30]
    lower, upper = stack.encode(X)
    mismatch = 0.3 * (lower @ first.projection_.T - upper @ second.coder_.components_)
    residual = X - lower @ first.coder_.components_
    slopes = (
        0.1 - residual @ first.coder_.components_.T + mismatch @ first.projection_,
        0.3 * 0.4 - mismatch @ second.coder_.components_.T,
    )
    for codes, slope in zip((lower, upper), slopes, strict=True):
        assert codes.min() == 0
        assert slope.min() > -1e-3
        assert np.abs(slope[codes > 0]).max() < 1e-3
