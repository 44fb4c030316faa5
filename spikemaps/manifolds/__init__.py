"""Other accounts of cortical maps and of the manifolds they tile, as scikit-learn estimators."""

from stimuli.lazy import exporting

_HOMES = {
    "Isomap": "embedding",
    "LocallyLinearEmbedding": "embedding",
    "LocallyLinearLandmarks": "landmarks",
    "PatchSphere": "patch_sphere",
    "PooledAutoencoder": "topographic",
    "SelfOrganizingMap": "som",
    "SparseCoding": "sparse_coding",
    "SparseManifoldTransform": "smt",
    "StackedSparseManifoldTransform": "smt",
    "TopographicICA": "topographic",
    "learn": "run",
    "sparse_encode": "lasso",
}
__all__ = list(_HOMES)
__getattr__ = exporting(__name__, **{name: f"{__name__}.{home}" for name, home in _HOMES.items()})
