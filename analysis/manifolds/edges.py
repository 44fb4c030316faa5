"""How oriented responses to natural images depend on each other."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isqrt

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import gaussian_filter
from skimage.feature import canny

from analysis.manifolds.gabors import gabor
from stimuli.errors import InputError

REACH = 16  # pixels from the reference edge
TURNS = np.linspace(0, np.pi, 12, endpoint=False)  # orientation bins, relative to it
_EDGE_SIGMA = 1.5
_NEAREST = 5  # closer edges share the pixels that they were measured from


def quadrature_responses(patches: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Standardised responses of an even and an odd Gabor filter to patches (samples, size²)."""
    size = isqrt(patches.shape[1])
    wave = gabor(size, np.pi / 2, 0.2, size / 6, size / 6)
    even, odd = (patches @ (f - f.mean()).astype(patches.dtype) for f in (wave.real, wave.imag))
    return even / even.std(), odd / odd.std()


def dependence(first: np.ndarray, second: np.ndarray) -> dict[str, float]:
    """The correlation of two responses, and that of their squares."""
    return {
        "correlation": np.corrcoef(first, second)[0, 1],
        "energy_correlation": np.corrcoef(first**2, second**2)[0, 1],
    }


def edge_orientations(image: np.ndarray) -> np.ndarray:
    """Radians anticlockwise from horizontal at each of Canny's edge pixels; NaN elsewhere."""
    edges = canny(image, _EDGE_SIGMA, 0.8, 0.9, use_quantiles=True, mode="nearest")
    down, right = (gaussian_filter(image, _EDGE_SIGMA, order) for order in ((1, 0), (0, 1)))
    return np.where(edges, np.arctan2(right, down) % np.pi, np.nan)


@dataclass(frozen=True)
class AssociationField:
    """Pairs of edges, seen from the first, which lies along the x axis at the origin."""

    places: np.ndarray  # (pairs,) of the second edge, as x + iy in pixels
    turns: np.ndarray  # (pairs,) its relative orientation, 0 to π

    @property
    def cocircularity(self) -> float:
        """Pairs tangent to one circle, over pairs that bend the opposite way; 1 by chance.

        Only bends of 20° to 70° count, so straight and parallel contours add nothing.
        """
        tangent = 2 * np.angle(self.places)
        bent = np.abs(np.sin(2 * tangent)) >= np.sin(np.radians(40))
        bent &= np.abs(tangent / 2 % np.pi - np.pi / 2) > np.pi / 4  # ahead or behind, not beside
        right, wrong = (
            np.sum(bent & (np.abs(np.sin(self.turns - sign * tangent)) < np.sin(np.radians(10))))
            for sign in (1, -1)
        )
        return float(right / wrong) if wrong else np.nan

    def likeliest(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each distance and relative orientation, where the second edge most often lies.

        Returns the places, those orientations, and how many times chance the count there is.
        """
        radii, bearings = np.arange(_NEAREST + 1, REACH, 3), np.arange(72) * np.pi / 72

        def bin_of(angles: np.ndarray, centres: np.ndarray) -> np.ndarray:
            return np.rint(angles / centres[1]) % len(centres)

        counts = np.histogramdd(
            (
                np.abs(self.places),
                bin_of(self.turns, TURNS),
                bin_of(np.angle(self.places), bearings),
            ),
            (np.append(radii, REACH + 2) - 1.5, range(len(TURNS) + 1), range(len(bearings) + 1)),
        )[0]
        counts = gaussian_filter(counts, (0, 0, 2), mode="wrap")
        places = radii[:, None] * np.exp(1j * bearings[counts.argmax(axis=2)])
        odds = counts.max(axis=2) / np.maximum(counts.mean(axis=(1, 2)), 1e-9)[:, None]
        return (
            np.array([places, -places]).ravel(),
            np.resize(TURNS, 2 * odds.size),
            np.tile(odds.ravel(), 2),
        )


def association_field(
    orientations: Sequence[np.ndarray], references: int, rng: np.random.Generator
) -> AssociationField:
    """Pair about `references` edges with all around them, in maps from `edge_orientations`."""
    down, right = np.mgrid[-REACH : REACH + 1, -REACH : REACH + 1]
    offsets = right - 1j * down
    ring = (np.abs(offsets) >= _NEAREST) & (np.abs(offsets) <= REACH)
    places, turns = [], []
    for edges in orientations:
        chosen = rng.permutation(np.argwhere(~np.isnan(edges)))[
            : -(-references // len(orientations))
        ]
        windows = sliding_window_view(np.pad(edges, REACH, constant_values=np.nan), ring.shape)
        around, own = windows[*chosen.T][:, ring], edges[*chosen.T]
        reference, offset = np.nonzero(~np.isnan(around))
        # Jitter within the pixel keeps the grid from showing in the histogram.
        jitter = rng.uniform(-0.5, 0.5, (len(offset), 2)) @ [1, 1j]
        places.append((offsets[ring][offset] + jitter) * np.exp(-1j * own[reference]))
        turns.append((around[reference, offset] - own[reference]) % np.pi)
    if not sum(map(len, turns)):
        raise InputError("The images have no pair of edges. Use larger or more detailed ones.")
    return AssociationField(np.concatenate(places), np.concatenate(turns))
