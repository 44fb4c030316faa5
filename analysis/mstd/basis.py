"""How alike two sets of basis vectors are: one to one, and as subspaces."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import orth
from scipy.optimize import linear_sum_assignment
from sklearn.preprocessing import normalize


@dataclass(frozen=True)
class Match:
    """The best one-to-one pairing of two bases' columns, most alike first.

    Attributes
    ----------
    pairs : (pairs, 2)
        A column of the first basis, and its partner in the second.
    similarity : (pairs,)
        Their correlation, or 0 if either is constant.
    overlap
        The mean squared cosine of the principal angles between the two spans: 1 if one holds the
        other, 0 if they are orthogonal.
    """

    pairs: np.ndarray
    similarity: np.ndarray
    overlap: float


@dataclass(frozen=True)
class BasisMatch:
    """Matches for several pairs of networks, and the same with one side's MT units shuffled."""

    matches: list[Match]
    shuffled: list[Match]

    def similarity(self, *, shuffled: bool = False) -> np.ndarray:
        return np.hstack([m.similarity for m in (self.shuffled if shuffled else self.matches)])

    def summary(self) -> dict[str, float]:
        return {
            "similarity": float(self.similarity().mean()),
            "similarity_shuffled": float(self.similarity(shuffled=True).mean()),
            "overlap": float(np.mean([match.overlap for match in self.matches])),
            "overlap_shuffled": float(np.mean([match.overlap for match in self.shuffled])),
        }


def match(a: np.ndarray, b: np.ndarray) -> Match:
    """Pair the columns of two bases (MT units, units)."""
    # Without their means, or any two non-negative vectors would look alike.
    a, b = (normalize(w - w.mean(axis=0, dtype=float), axis=0) for w in (a, b))
    correlation = a.T @ b
    rows, columns = linear_sum_assignment(correlation, maximize=True)
    similarity = correlation[rows, columns]
    order = np.argsort(-similarity, kind="stable")
    cosines = orth(a, rcond=1e-6).T @ orth(b, rcond=1e-6)
    overlap = float((cosines**2).sum() / max(min(cosines.shape), 1))
    return Match(np.stack([rows, columns], axis=1)[order], similarity[order], overlap)


def match_networks(
    pairs: Iterable[tuple[np.ndarray, np.ndarray]], rng: np.random.Generator
) -> BasisMatch:
    """Match each pair of bases. The control permutes the MT units of the second, all alike.

    That keeps the weights and the angles among its vectors, and destroys only what they mean.
    """
    pairs = list(pairs)
    return BasisMatch(
        [match(a, b) for a, b in pairs], [match(a, rng.permutation(b)) for a, b in pairs]
    )
