"""The Fourier spectrum of an orientation map, and whether it has a ring."""

from dataclasses import dataclass

import numpy as np
from scipy import fft, ndimage, special

_PADDING = 4  # the spectrum is sampled this many times more finely than the map resolves
_LONGEST_PADDED = 2048  # larger maps resolve their ring well enough with less
_FINEST = 1 / 3  # cycles per pixel; narrower columns are not resolved
_INSIDE, _ON, _OUTSIDE = (0, 0.5), (0.75, 1.25), (1.5, 2)  # in units of the ring's frequency
_SIGNIFICANCE = 0.05
_LEAST_CONTRAST = 1.4  # of a ring over its inside; on a large map far less would be significant


@dataclass(frozen=True)
class Spectrum:
    """The power spectrum of exp(2iφ). Frequencies are in cycles per pixel."""

    power: np.ndarray  #: A square image, with frequency 0 in the middle and ±0.5 at the edges.
    frequencies: np.ndarray  #: The frequencies at which `profile` is given.
    profile: np.ndarray  #: The mean power on the circle of each frequency.
    peak: float  #: The ring's frequency, or else that of most power. A uniform map has NaN.
    ring_share: float  #: The share of all power that lies within 40% of `peak`.
    hollowness: float  #: 1 − (power below half of `peak`) / (power at `peak`).
    has_ring: bool  #: Whether the power around `peak` stands above that inside and outside it.


def field_spectrum(z: np.ndarray) -> Spectrum:
    """The spectrum of a complex field (rows, columns) that is 0 where it is not known."""
    valid = z != 0
    area = int(valid.sum())
    z = (z - z[valid].mean() * valid)[ndimage.find_objects(valid.astype(int))[0]]
    side = max(z.shape)
    side = fft.next_fast_len(max(side, min(_PADDING * side, _LONGEST_PADDED)))
    power = fft.fftshift(np.abs(fft.fft2(z, (side, side))) ** 2) / area
    axis = np.arange(side) - side // 2
    # Rings are centred on whole radii. Flooring instead would lower the peak by half a ring.
    rings = np.rint(np.hypot(axis[:, None], axis)).astype(int).ravel()
    totals, sizes = np.bincount(rings, power.ravel()), np.bincount(rings)
    frequencies, profile = np.arange(len(totals)) / side, totals / sizes
    if profile.max() < 1e-12:
        return Spectrum(power, frequencies, profile, np.nan, np.nan, np.nan, False)

    bands = _Bands(frequencies, totals / side**2 * area, sizes / side**2 * area)
    rough = bands.strongest_ring()
    has_ring = bands.is_ring(peak := bands.centre_of_mass(below=2 * rough))
    if not has_ring:
        peak = bands.centre_of_mass(below=np.inf)
    share = totals[np.abs(frequencies - peak) <= 0.4 * peak].sum() / totals.sum()
    inner = frequencies <= peak / 2
    inside = totals[inner].sum() / sizes[inner].sum()
    hollowness = 1 - inside / np.interp(peak, frequencies, profile)
    return Spectrum(power, frequencies, profile, peak, float(share), float(hollowness), has_ring)


@dataclass(frozen=True)
class _Bands:
    """For the circle of each frequency, its power and its number of independent Fourier modes."""

    frequencies: np.ndarray
    totals: np.ndarray
    modes: np.ndarray

    def band(self, peaks: np.ndarray, edges: tuple[float, float]) -> tuple[np.ndarray, np.ndarray]:
        """The power per mode, and the number of modes, between `edges` × each of `peaks`."""
        limits, radii = np.multiply.outer(edges, peaks), self.frequencies + self.frequencies[1] / 2
        total, modes = (
            np.diff(np.interp(limits, np.r_[0, radii], np.r_[0, values.cumsum()]), axis=0)[0]
            for values in (self.totals, self.modes)
        )
        # The map's mean has been removed, which empties one mode at the centre.
        modes = np.maximum(modes - (edges[0] == 0), 1e-6)
        return total / modes, modes

    def strongest_ring(self) -> float:
        """The frequency at which the most power stands above what lies on either side."""
        peaks = self.frequencies[(self.frequencies > 0) & (self.frequencies <= _FINEST)]
        on, modes = self.band(peaks, _ON)
        beside = np.maximum(self.band(peaks, _INSIDE)[0], self.band(peaks, _OUTSIDE)[0])
        return float(peaks[np.argmax(np.maximum(on - beside, 0) * modes)])

    def centre_of_mass(self, below: float) -> float:
        """The mean frequency of the upper part of the profile.

        Power summed around each circle, unlike its mean, gives the few lowest frequencies no more
        than their share.
        """
        totals = self.totals * (self.frequencies <= below)
        weights = np.maximum(totals - 0.25 * totals.max(), 0)
        return float(np.average(self.frequencies, weights=weights))

    def is_ring(self, peak: float) -> bool:
        """Whether the power at `peak` beats that inside, and twice that outside, beyond chance.

        Noise, be it white, blurred or resampled, has a spectrum that never rises. The power of
        each mode is then exponential, so the ratio of two bands follows an F distribution.
        """
        (on, modes), (inside, inner), (outside, outer) = (
            self.band(np.array(peak), edges) for edges in (_ON, _INSIDE, _OUTSIDE)
        )
        chances = special.fdtr([2 * inner, 2 * outer], 2 * modes, [inside / on, 2 * outside / on])
        return bool(on > _LEAST_CONTRAST * inside and chances.max() < _SIGNIFICANCE)
