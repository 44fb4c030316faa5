"""The map and manifold models."""

from functools import partial

from spikemaps import manifolds
from stimuli import natural_images
from stimuli.features import swiss_roll
from stimuli.patches import sample_patches, whiten

from .registry import case, rng


def patches(count, size=8):
    return sample_patches([whiten(image) for image in natural_images()], size, count, rng)


def roll(count):
    return swiss_roll(count, rng)[0]


@case("sparse_encode: 10,000 patches, 200 atoms")
def inference(scale):
    atoms = manifolds.SparseCoding(200, n_steps=5, random_state=0).fit(patches(2000)).components_
    return (partial(manifolds.sparse_encode, patches(10_000 * scale), atoms, 1.0),)


def estimator(name, data, samples, samples_per_step=0, **parameters):
    """Fit and transform. The steps of learning grow with the samples."""

    @case(f"{name}: {samples:,} of {getattr(data, 'func', data).__name__}")
    def fitting(scale):
        steps = {"n_steps": samples * scale // samples_per_step} if samples_per_step else {}
        model = getattr(manifolds, name)(**parameters, **steps)
        return (partial(model.fit_transform, data(samples * scale)),)


estimator("SelfOrganizingMap", patches, 10_000, 1)
estimator("SparseCoding", patches, 10_000, 1000)
estimator("TopographicICA", patches, 10_000, 50, shape=(6, 8))
estimator("PooledAutoencoder", patches, 10_000, 50, shape=(8, 8))
estimator("LocallyLinearEmbedding", roll, 1000)
estimator("LocallyLinearEmbedding", patches, 1000)
estimator("Isomap", roll, 500)
estimator("LocallyLinearLandmarks", roll, 50_000)
estimator("LocallyLinearLandmarks", patches, 5000)
estimator("PatchSphere", partial(patches, size=3), 100_000)
estimator("SparseManifoldTransform", patches, 5000, 1000)
estimator("StackedSparseManifoldTransform", patches, 5000, 1000, n_atoms=128, n_components=16)
