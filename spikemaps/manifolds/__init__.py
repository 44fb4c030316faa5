"""Other accounts of cortical maps and of the manifolds they tile, as scikit-learn estimators."""

from importlib import import_module
from typing import Any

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


def __getattr__(name: str) -> Any:
    # scikit-learn and Numba take a second to import, which `--help` should not pay.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
