"""Pinwheels, spectrum, gradient, histogram and similarity of orientation maps."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import fft, ndimage

from stimuli.errors import InputError

_PADDING = 4  # the spectrum is sampled this many times more finely than the map resolves
_LONGEST_PADDED = 2048  # larger maps resolve their ring well enough with less
_NOISE_BAND = 0.35  # cycles per pixel, above which a map holds only noise
_NOISE_SHARE = 0.15  # of the squared slope, where false pinwheels offset the merged true ones


def unit_field(preference: np.ndarray, mask: np.ndarray | None = None) -> np.ndarray:
    """exp(2iφ) where the map is valid, and 0 elsewhere."""
    preference = np.asarray(preference)
    if preference.ndim != 2 or min(preference.shape) < 2 or np.iscomplexobj(preference):
        raise InputError(
            f"preference holds {preference.dtype} in shape {preference.shape}. Give a 2-D array of"
            " angles, 2×2 or larger; for a complex field z, that is angle(z) / 2."
        )
    valid = np.isfinite(preference)
    if mask is not None:
        if np.shape(mask) != preference.shape:
            raise InputError(
                f"mask has shape {np.shape(mask)} and the map {preference.shape}. Crop them alike."
            )
        valid &= np.nan_to_num(mask).astype(bool)
    if not valid.any():
        raise InputError("The map has no valid pixel. The mask should be true where it is valid.")
    angles = np.where(valid, preference, 0).astype(float)
    if (largest := np.abs(angles).max()) > 2 * np.pi + 1e-3:
        raise InputError(
            f"preference reaches {largest:.4g}, so it is not in radians. Convert it with"
            " numpy.radians."
        )
    return np.exp(2j * angles) * valid


def vector_average(
    responses: np.ndarray, angles: np.ndarray, period: float = np.pi
) -> tuple[np.ndarray, np.ndarray]:
    """Preference in [0, period) and selectivity in [0, 1], from `responses[angle, ...]` ≥ 0."""
    total = np.tensordot(np.exp(2j * np.pi * np.asarray(angles) / period), responses, axes=1)
    preference = np.angle(total) * period / (2 * np.pi) % period
    selectivity = np.abs(total) / np.maximum(np.sum(responses, axis=0), np.finfo(np.float32).tiny)
    return np.where(preference < period, preference, 0), selectivity


@dataclass(frozen=True)
class Pinwheels:
    """The points around which preference turns through all orientations."""

    positions: np.ndarray  #: (pinwheels, 2) row and column, between pixels
    signs: np.ndarray  #: +1 where preference rises anticlockwise around the point, otherwise −1
    area: int  #: the squares of four valid pixels that were searched

    def __len__(self) -> int:
        return len(self.signs)


def find_pinwheels(preference: np.ndarray, mask: np.ndarray | None = None) -> Pinwheels:
    """Count the winding of 2φ around each square of four pixels, with row 0 on top."""
    z = unit_field(preference, mask)
    down, right = np.angle(z[1:] * z[:-1].conj()), np.angle(z[:, 1:] * z[:, :-1].conj())
    searched = z[:-1, :-1] * z[1:, :-1] * z[1:, 1:] * z[:-1, 1:] != 0
    turns = (down[:, :-1] + right[1:] - down[:, 1:] - right[:-1]) / (2 * np.pi)
    winding = np.rint(turns).astype(int) * searched
    return Pinwheels(
        np.argwhere(winding) + 0.5, np.sign(winding[winding != 0]), int(searched.sum())
    )


@dataclass(frozen=True)
class Spectrum:
    """The power spectrum of exp(2iφ). Frequencies are in cycles per pixel."""

    power: np.ndarray  #: square, with frequency 0 in the middle and ±0.5 at the edges
    frequencies: np.ndarray
    profile: np.ndarray  #: mean power on the circle of each frequency
    peak: float  #: the ring's frequency; NaN for a uniform map
    ring_share: float  #: of all power, the part within 40% of the ring's frequency
    hollowness: float  #: 1 − (power below half the ring's frequency) / (power on the ring)


def spectrum(preference: np.ndarray, mask: np.ndarray | None = None) -> Spectrum:
    """Find the Fourier ring, as the centre of mass of the upper part of the radial profile."""
    z = unit_field(preference, mask)
    valid = z != 0
    z = (z - z[valid].mean() * valid)[ndimage.find_objects(valid.astype(int))[0]]
    side = max(z.shape)
    side = fft.next_fast_len(max(side, min(_PADDING * side, _LONGEST_PADDED)))
    power = fft.fftshift(np.abs(fft.fft2(z, (side, side))) ** 2) / valid.sum()
    axis = np.arange(side) - side // 2
    # Rings are centred on whole radii. Flooring instead would lower the peak by half a ring.
    rings = np.rint(np.hypot(axis[:, None], axis)).astype(int).ravel()
    totals, sizes = np.bincount(rings, power.ravel()), np.bincount(rings)
    frequencies, profile = np.arange(len(totals)) / side, totals / sizes
    if profile.max() < 1e-12:
        return Spectrum(power, frequencies, profile, np.nan, np.nan, np.nan)

    # Power summed around each circle, unlike its mean, gives the few lowest frequencies no more
    # than their share.
    weights = np.maximum(totals - 0.25 * totals.max(), 0)
    peak = float(np.average(frequencies, weights=weights))
    share = totals[np.abs(frequencies - peak) <= 0.4 * peak].sum() / totals.sum()
    inner = frequencies <= peak / 2
    inside = totals[inner].sum() / sizes[inner].sum()
    hollowness = 1 - inside / np.interp(peak, frequencies, profile)
    return Spectrum(power, frequencies, profile, peak, float(share), float(hollowness))


def gradient(preference: np.ndarray, mask: np.ndarray | None = None) -> np.ndarray:
    """(rows − 1, columns − 1) how fast preference changes, in radians per pixel; NaN if masked."""
    z = unit_field(preference, mask)
    down, right = z[1:, :-1] * z[:-1, :-1].conj(), z[:-1, 1:] * z[:-1, :-1].conj()
    return np.where(down * right != 0, np.hypot(np.angle(down), np.angle(right)) / 2, np.nan)


def orientation_histogram(
    preference: np.ndarray, mask: np.ndarray | None = None, bins: int = 12
) -> tuple[np.ndarray, np.ndarray]:
    """Bin centres in radians, the first being 0, and the share of the map in each."""
    z = unit_field(preference, mask)
    nearest = np.rint(np.angle(z[z != 0]) / (2 * np.pi) * bins).astype(int) % bins
    return np.arange(bins) * np.pi / bins, np.bincount(nearest, minlength=bins) / len(nearest)


def similarity(first: np.ndarray, second: np.ndarray, mask: np.ndarray | None = None) -> float:
    """1 − (4/π) × the mean difference: 1 for equal maps, 0 for unrelated ones.

    Between a young map and the final one, this is the stability index of Stevens et al. (2013).
    """
    if np.shape(first) != np.shape(second):
        raise InputError(
            f"The maps have shapes {np.shape(first)} and {np.shape(second)}. Resample one."
        )
    difference = unit_field(first, mask) * unit_field(second, mask).conj()
    return float(1 - 2 / np.pi * np.abs(np.angle(difference[difference != 0])).mean())


@dataclass(frozen=True)
class MapStatistics:
    pinwheels: int
    spacing: float  #: Λ, the width of a hypercolumn, in pixels
    hypercolumns: float  #: the valid area, in units of Λ²
    pinwheel_density: float  #: pinwheels per Λ², which is close to π in animals
    quality: float  #: 1 at a density of π, falling to 0 on either side (Stevens et al. 2013)
    ring_share: float  #: see `Spectrum`
    hollowness: float  #: see `Spectrum`

    def as_dict(self) -> dict[str, Any]:
        return dict(vars(self))

    def headline(self) -> str:
        return (
            f"{self.pinwheels} pinwheels in {self.hypercolumns:.1f} hypercolumns: density"
            f" {self.pinwheel_density:.2f} (animals: π)."
        )


def map_statistics(preference: np.ndarray, mask: np.ndarray | None = None) -> MapStatistics:
    """The standard numbers for one map. Those that need a ring are NaN for a uniform map.

    Pixel noise adds false pinwheels, so low-pass filter a measured map first, with `smooth`.
    """
    pinwheels, ring = find_pinwheels(preference, mask), spectrum(preference, mask)
    hypercolumns = pinwheels.area * ring.peak**2
    density = len(pinwheels) / hypercolumns if hypercolumns else np.nan
    quality = float((density / np.pi * np.exp(1 - density / np.pi)) ** 0.8)
    spacing = 1 / ring.peak if ring.peak else np.nan
    return MapStatistics(
        len(pinwheels), spacing, hypercolumns, density, quality, ring.ring_share, ring.hollowness
    )


def smooth(
    preference: np.ndarray,
    sigma: float,
    selectivity: np.ndarray | None = None,
    mask: np.ndarray | None = None,
) -> np.ndarray:
    """Blur a map by a Gaussian of `sigma` pixels, weighting by selectivity. NaN where masked."""
    z = unit_field(preference, mask)
    weighted = z if selectivity is None else z * np.nan_to_num(selectivity)
    blurred = ndimage.gaussian_filter(weighted, sigma, mode="constant")
    return np.where(z != 0, np.angle(blurred) / 2 % np.pi, np.nan)


def noise_sigma(preference: np.ndarray, mask: np.ndarray | None = None) -> float:
    """The least `sigma` for `smooth` after which pixel noise adds few pinwheels.

    Pinwheel density grows with the mean squared slope of the map. White noise of power N adds
    N/8πσ⁴ to that after smoothing, and columns of power S and spacing Λ give S·(2π/Λ)².
    """
    ring = spectrum(preference, mask)
    coarse = ring.frequencies < _NOISE_BAND
    noise = np.median(ring.profile[~coarse])
    # The very peak, since noise shifts the ring's centre of mass.
    peak = ring.frequencies[np.argmax(((ring.profile - noise) * ring.frequencies)[coarse])]
    signal_slope = (ring.power.mean() - noise) * (2 * np.pi * peak) ** 2
    if ring.peak > 0 and signal_slope > 0:
        sigma = float(noise / (8 * np.pi * _NOISE_SHARE * signal_slope)) ** 0.25
        if sigma * peak < 1 / 6:  # a wider Gaussian would blur the columns themselves
            return sigma
    raise InputError(
        "No columns stand out from the map's pixel noise. Check the data and the mask, or give"
        " the σ to `smooth` with yourself, in pixels."
    )


def random_map(side: int, spacing: float, rng: np.random.Generator, waves: int = 256) -> np.ndarray:
    """A sum of plane waves of one wavelength, whose expected pinwheel density is exactly π."""
    directions = 2 * np.pi * (np.arange(waves) + rng.random()) / waves
    amplitudes = rng.normal(size=waves) + 1j * rng.normal(size=waves)
    phases = 2j * np.pi / spacing * np.arange(side)[:, None]
    rows, columns = np.exp(phases * np.sin(directions)), np.exp(phases * np.cos(directions))
    return np.angle(rows * amplitudes @ columns.T) / 2 % np.pi
