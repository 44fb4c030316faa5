"""What ten times the samples cost each estimator, to fit and to transform, on one thread.

Steps of learning grow with the samples too. Memory is the input plus the peak of what Python and
NumPy allocate.
"""

import tracemalloc
from functools import partial

import numba
import numpy as np
import typer
from manifolds_speed import timed
from threadpoolctl import threadpool_limits

from spikemaps import manifolds
from stimuli.features import swiss_roll
from stimuli.images import natural_images
from stimuli.patches import sample_patches, whiten

# For each estimator: its data, the smaller number of samples, and its parameters for n samples.
CASES = [
    ("SelfOrganizingMap", "patches", 10_000, lambda n: {"n_steps": n}),
    ("SparseCoding", "patches", 10_000, lambda n: {"n_steps": n // 1000}),
    ("TopographicICA", "patches", 10_000, lambda n: {"shape": (6, 8), "n_steps": n // 50}),
    ("PooledAutoencoder", "patches", 10_000, lambda n: {"shape": (8, 8), "n_steps": n // 50}),
    ("LocallyLinearEmbedding", "roll", 1000, lambda n: {}),
    ("LocallyLinearEmbedding", "roll", 5000, lambda n: {}),
    ("LocallyLinearEmbedding", "patches", 1000, lambda n: {}),
    ("LocallyLinearEmbedding", "patches", 5000, lambda n: {}),
    ("LocallyLinearLandmarks", "roll", 50_000, lambda n: {}),
    ("LocallyLinearLandmarks", "patches", 5000, lambda n: {}),
    ("PatchSphere", "3×3", 100_000, lambda n: {}),
    ("SparseManifoldTransform", "patches", 5000, lambda n: {"n_steps": n // 1000}),
    (
        "StackedSparseManifoldTransform",
        "patches",
        5000,
        lambda n: {"n_atoms": 128, "n_components": 16, "n_steps": n // 1000},
    ),
]


def cost(estimator, X):
    work = partial(estimator.fit_transform, X)
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return np.array([timed(work, repeats=2)[1], peak + X.nbytes])


def main(only: str = typer.Argument("", help="Part of an estimator's name.")):
    """Print the ratios of CPU time and of memory."""
    numba.config.NUMBA_NUM_THREADS = 1
    rng = np.random.default_rng(0)
    images = [whiten(image) for image in natural_images()]
    data = {
        "patches": sample_patches(images, 8, 100_000, rng),
        "3×3": sample_patches(images, 3, 1_000_000, rng),
        "roll": swiss_roll(500_000, rng)[0],
    }
    for name, kind, samples, parameters in CASES:
        if only not in name:
            continue
        build = partial(getattr(manifolds, name), random_state=0)
        build(**parameters(samples)).fit(data[kind][:1000])  # loads the compiled kernels
        with threadpool_limits(1):
            small, large = (
                cost(build(**parameters(n)), data[kind][:n]) for n in (samples, 10 * samples)
            )
        time, memory = large / small
        print(
            f"{name:31} {kind:8} {samples:7,} ×10: time ×{time:.1f} (to {large[0]:.2f} s),"
            f" memory ×{memory:.1f}"
        )


if __name__ == "__main__":
    typer.run(main)
