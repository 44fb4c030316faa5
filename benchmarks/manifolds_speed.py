"""The SOM against MiniSom, and sparse coding and ICA against scikit-learn, on one thread."""

import warnings
from functools import partial

import numba
import numpy as np
import typer
from minisom import MiniSom
from sklearn import decomposition
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Lasso
from threadpoolctl import threadpool_limits
from timing import timed

from analysis.manifolds.topography import quantization_error, topographic_error
from spikemaps.manifolds import SelfOrganizingMap, SparseCoding, TopographicICA, sparse_encode
from stimuli.digits import digits
from stimuli.images import natural_images
from stimuli.patches import sample_patches, whiten


def race_som(name, X, side, steps):
    """Both follow the same schedules from the same weights, in double precision."""
    start = X[np.random.default_rng(0).integers(len(X), size=(side, side))]
    ours = SelfOrganizingMap((side, side), n_steps=steps, init=start, random_state=0)
    theirs = MiniSom(side, side, X.shape[1], side / 2, 0.5, random_seed=0)
    # MiniSom has no public way to take first weights or an exponential schedule for σ.
    theirs._weights = start.copy()
    theirs._learning_rate_decay_function = lambda rate, step, end: rate * 0.02 ** (step / end)
    theirs._sigma_decay_function = lambda sigma, step, end: sigma ** (1 - step / end)
    _, our_seconds = timed(lambda: ours.fit(X), repeats=2)
    _, their_seconds = timed(lambda: theirs.train(X, steps, random_order=True))
    sheets = ours.weights_, theirs.get_weights()
    quality = [
        "{} {:.4f} / {:.4f}".format(measure.__name__, *(measure(sheet, X) for sheet in sheets))
        for measure in (quantization_error, topographic_error)
    ]
    print(f"SOM, {side}×{side} on {name}: {their_seconds / our_seconds:.1f}× MiniSom;", *quality)


def energy(X, codes, atoms, alpha):
    return np.mean(0.5 * np.sum((X - codes @ atoms) ** 2, axis=1) + alpha * np.abs(codes).sum(1))


def race_inference(name, X, atoms, alpha, positive):
    """Against the fastest of scikit-learn's lasso solvers, in double precision."""
    X, atoms = X.astype(float), atoms.astype(float)
    ours, our_seconds = timed(lambda: sparse_encode(X, atoms, alpha, positive), repeats=2)
    peer = partial(decomposition.sparse_encode, X, atoms, alpha=alpha, positive=positive)
    runs = {solver: timed(partial(peer, algorithm=solver)) for solver in ("lasso_cd", "lasso_lars")}
    # `sparse_encode` asks its solver for far more precision than `Lasso` does by default.
    lasso = Lasso(alpha / X.shape[1], fit_intercept=False, precompute=True, positive=positive)
    runs["Lasso"] = timed(lambda: lasso.fit(atoms.T, X.T).coef_)
    solver, (theirs, their_seconds) = min(runs.items(), key=lambda run: run[1][1])
    excess = energy(X, ours, atoms, alpha) / energy(X, theirs, atoms, alpha) - 1
    print(f"Inference, {name}: {their_seconds / our_seconds:.1f}× {solver}; energy {excess:+.0e}")


def race_learning(X, steps=20):
    ours = SparseCoding(256, n_steps=steps, random_state=0)
    theirs = decomposition.MiniBatchDictionaryLearning(
        256, fit_algorithm="cd", batch_size=1024, max_iter=1, random_state=0
    )
    (_, our_seconds), (_, their_seconds) = (
        timed(partial(model.fit, X[: 1024 * steps].astype(float))) for model in (ours, theirs)
    )
    unseen = X[-2000:]
    energies = [
        energy(unseen, sparse_encode(unseen, model.components_, 1), model.components_, 1)
        for model in (ours, theirs)
    ]
    print(
        f"Learning, {steps} batches: {their_seconds / our_seconds:.1f}× scikit-learn;"
        " held-out energy {:.2f} / {:.2f}".format(*energies)
    )


def race_ica(X):
    """With pools of one unit, topographic ICA is ordinary ICA. Both run on their defaults."""
    X = X - X.mean(axis=1, keepdims=True)
    ours = TopographicICA(pool_width=1, random_state=0)
    theirs = decomposition.FastICA(160, random_state=0)
    (_, our_seconds), (_, their_seconds) = (timed(partial(m.fit, X[2000:])) for m in (ours, theirs))
    sizes = [np.abs(model.transform(X[:2000])).mean() for model in (ours, theirs)]
    print(
        f"ICA, 160 filters: {their_seconds / our_seconds:.1f}× FastICA;"
        " held-out mean |s| {:.4f} / {:.4f}".format(*sizes)
    )


def main():
    """Print our speed over the peer's, then our quality / the peer's (lower is better)."""
    warnings.simplefilter("ignore", ConvergenceWarning)
    numba.config.NUMBA_NUM_THREADS = 1
    rng = np.random.default_rng(0)
    pixels = digits()[0].reshape(-1, 784)
    patches = sample_patches([whiten(image) for image in natural_images()], 16, 30_000, rng)
    with threadpool_limits(1):
        race_som("a square", rng.random((5000, 2)), 20, 20_000)
        race_som("a 5-cube", rng.random((5000, 5)), 64, 10_000)
        race_som("64 pixels", patches[:5000, :64].astype(float), 20, 10_000)
        race_som("784 pixels", pixels.astype(float), 15, 5000)
        race_som("784 pixels", pixels.astype(float), 10, 5000)
        for name, X, atoms, alpha, positive in (
            ("patches, 256 atoms", patches, 256, 1.0, False),
            ("patches, 1024 non-negative", patches, 1024, 1.0, True),
            ("digits, 512 non-negative", rng.permutation(pixels), 512, 0.3, True),
        ):
            coder = SparseCoding(atoms, alpha=alpha, positive=positive, n_steps=15, random_state=0)
            race_inference(name, X[-1000:], coder.fit(X[:-1000]).components_, alpha, positive)
        race_learning(patches)
        race_ica(
            sample_patches([image / image.std() for image in natural_images()], 16, 10**5, rng)
        )


if __name__ == "__main__":
    typer.run(main)
