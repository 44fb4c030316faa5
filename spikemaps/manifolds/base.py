"""What the estimators share: input checks, output names and scikit-learn's tags."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from spikemaps.errors import InputError

Seed: TypeAlias = int | np.random.RandomState | None
FLOATS = [np.float64, np.float32]


class Transformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Computes in the precision of its input. Single precision is about twice as fast."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _training_data(self, X: ArrayLike, min_samples: int = 1) -> np.ndarray:
        return validate_data(self, X, dtype=FLOATS, order="C", ensure_min_samples=min_samples)

    def _new_data(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return validate_data(self, X, dtype=FLOATS, order="C", reset=False)

    def _require_positive(self, *names: str, or_zero: bool = False) -> None:
        require_positive(or_zero, **{name: getattr(self, name) for name in names})


def require_positive(or_zero: bool = False, **parameters: Any) -> None:
    """Refuse a number, or a tuple that holds one, out of range. None stands for a default."""
    for name, value in parameters.items():
        numbers = np.asarray(1 if value is None else value)
        if not np.all(np.isfinite(numbers) & (numbers >= 0 if or_zero else numbers > 0)):
            remedy = "0 or more" if or_zero else "above 0"
            raise InputError(f"{name} is {value!r}, but it must be finite and {remedy}.")


def draw_batch(X: np.ndarray, size: int, rng: np.random.RandomState) -> np.ndarray:
    """`size` random rows of X, or all of them if they are no more."""
    return X if len(X) <= size else X[rng.randint(len(X), size=size)]
