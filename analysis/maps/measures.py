"""Pinwheels, spectrum, gradient, histogram and similarity of orientation maps."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Self

import numpy as np
from scipy import ndimage

from analysis.maps.background import constant_background, faint_background
from analysis.maps.columns import recover_columns
from analysis.maps.rings import Spectrum, field_spectrum
from stimuli.errors import InputError

NO_RING = "No columns stand out: the spectrum has no ring."
NO_WRAP = (
    "The angles do not wrap around as orientations do. They may have been blurred or interpolated"
    " as plain numbers, hold a large offset, or be a response image. Give the single conditions, or"
    " the angles as they were before any filter."
)

_SIGMA_STEP, _SIGMA_STEPS, _COARSE = 0.005, 40, 4  # σ is sought in steps of this much of Λ
_CLEAN_LOSS = 1.3  # smoothing by σ costs a map without noise up to this × σ/Λ of its pinwheels
_SHARPER = 1.12  # a random field's own amplitude puts about 4/π times more power on its ring
_LOST = 0.2  # a count this far below a later one has lost pinwheels
_ONE_SIDED, _FEW = 0.5, 0.5  # the length of the mean of exp(2iφ), and pinwheels per Λ²
_LEAST_COVERAGE, _MOST_NOISE, _MOST_SCATTER = 0.85, 0.02, 0.07  # beyond these a map is refused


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


def mapped_region(
    preference: np.ndarray, mask: np.ndarray | None = None, selectivity: np.ndarray | None = None
) -> np.ndarray:
    """Where there is a map: the valid pixels, less any background.

    Parameters
    ----------
    preference : (rows, columns)
        In radians. One angle that is far more common than any other, such as 0 outside the cortex,
        is background.
    mask : (rows, columns)
        True where the map is valid.
    selectivity : (rows, columns)
        Wide stretches in which it is almost 0 are background too.

    Returns
    -------
    ndarray, shape (rows, columns)
        True where there is a map.
    """
    z = unit_field(preference, mask)
    region = (z != 0) & ~constant_background(z)
    if not region.any():  # a uniform map, but for rounding
        return z != 0
    return region if selectivity is None else region & ~faint_background(selectivity, region)


def vector_average(
    responses: np.ndarray, angles: np.ndarray, period: float = np.pi
) -> tuple[np.ndarray, np.ndarray]:
    """Each unit's preference and selectivity, from its responses at several angles.

    Parameters
    ----------
    responses : (angles, ...)
        Responses of 0 or more.
    angles : (angles,)
        In radians.
    period
        π for orientation, and 2π for direction.

    Returns
    -------
    preference, selectivity : ndarray
        The first lies from 0 to `period`. The second is 0 for equal responses, and 1 for a response
        at one angle only.
    """
    total = np.tensordot(np.exp(2j * np.pi * np.asarray(angles) / period), responses, axes=1)
    preference = np.angle(total) * period / (2 * np.pi) % period
    selectivity = np.abs(total) / np.maximum(np.sum(responses, axis=0), np.finfo(np.float32).tiny)
    return np.where(preference < period, preference, 0), selectivity


@dataclass(frozen=True)
class Pinwheels:
    """The points around which preference turns through all orientations."""

    positions: np.ndarray  #: The row and column of each, in shape (pinwheels, 2).
    signs: np.ndarray  #: +1 where preference rises anticlockwise around the point, and else −1.
    area: int  #: The number of squares of four valid pixels that were searched.

    def __len__(self) -> int:
        return len(self.signs)


def find_pinwheels(preference: np.ndarray, mask: np.ndarray | None = None) -> Pinwheels:
    """Find the pinwheels, by how preference winds around each square of four pixels.

    Parameters
    ----------
    preference : (rows, columns)
        Preferred orientations in radians.
    mask : (rows, columns)
        True where the map is valid; by default everywhere but at NaN.

    Returns
    -------
    Pinwheels
        Their positions and signs, with row 0 on top.
    """
    return _field_pinwheels(unit_field(preference, mask))


def _field_pinwheels(z: np.ndarray) -> Pinwheels:
    down, right = np.angle(z[1:] * z[:-1].conj()), np.angle(z[:, 1:] * z[:, :-1].conj())
    known = z != 0
    searched = known[:-1, :-1] & known[1:, :-1] & known[1:, 1:] & known[:-1, 1:]
    turns = (down[:, :-1] + right[1:] - down[:, 1:] - right[:-1]) / (2 * np.pi)
    winding = np.rint(turns).astype(int) * searched
    return Pinwheels(
        np.argwhere(winding) + 0.5, np.sign(winding[winding != 0]), int(searched.sum())
    )


def spectrum(preference: np.ndarray, mask: np.ndarray | None = None) -> Spectrum:
    """The map's power spectrum, with the frequency of its ring and whether it has one.

    Parameters
    ----------
    preference : (rows, columns)
        Preferred orientations in radians.
    mask : (rows, columns)
        True where the map is valid; by default everywhere but at NaN.

    Returns
    -------
    Spectrum
        Its frequencies are in cycles per pixel.
    """
    return field_spectrum(unit_field(preference, mask))


def gradient(preference: np.ndarray, mask: np.ndarray | None = None) -> np.ndarray:
    """How fast preference changes across the map.

    Parameters
    ----------
    preference : (rows, columns)
        Preferred orientations in radians.
    mask : (rows, columns)
        True where the map is valid; by default everywhere but at NaN.

    Returns
    -------
    ndarray, shape (rows − 1, columns − 1)
        In radians per pixel, and NaN beside masked pixels.
    """
    z = unit_field(preference, mask)
    down, right = z[1:, :-1] * z[:-1, :-1].conj(), z[:-1, 1:] * z[:-1, :-1].conj()
    return np.where(down * right != 0, np.hypot(np.angle(down), np.angle(right)) / 2, np.nan)


def orientation_histogram(
    preference: np.ndarray, mask: np.ndarray | None = None, bins: int = 12
) -> tuple[np.ndarray, np.ndarray]:
    """The share of the map that prefers each orientation.

    Parameters
    ----------
    preference : (rows, columns)
        Preferred orientations in radians.
    mask : (rows, columns)
        True where the map is valid; by default everywhere but at NaN.
    bins
        The number of equal bins, of which the first is centred on 0.

    Returns
    -------
    centres, shares : (bins,)
        The centres are in radians, and the shares sum to 1.
    """
    z = unit_field(preference, mask)
    nearest = np.rint(np.angle(z[z != 0]) / (2 * np.pi) * bins).astype(int) % bins
    return np.arange(bins) * np.pi / bins, np.bincount(nearest, minlength=bins) / len(nearest)


def similarity(first: np.ndarray, second: np.ndarray, mask: np.ndarray | None = None) -> float:
    """How alike two maps are.

    Between a young map and the final one, this is the stability index of Stevens et al. (2013).

    Parameters
    ----------
    first, second : (rows, columns)
        Preferred orientations in radians.
    mask : (rows, columns)
        True where they are to be compared.

    Returns
    -------
    float
        1 − (4/π) × the mean difference, which is 1 for equal maps and 0 for unrelated ones.
    """
    if np.shape(first) != np.shape(second):
        raise InputError(
            f"The maps have shapes {np.shape(first)} and {np.shape(second)}. Resample one."
        )
    difference = unit_field(first, mask) * unit_field(second, mask).conj()
    return float(1 - 2 / np.pi * np.abs(np.angle(difference[difference != 0])).mean())


@dataclass(frozen=True)
class MapStatistics:
    """The standard numbers for one map. Where it has a `note`, those that need columns are NaN."""

    pinwheels: int  #: The number of pinwheels.
    spacing: float  #: The distance Λ at which the columns repeat, in pixels.
    hypercolumns: float  #: The valid area, in units of Λ².
    pinwheel_density: float  #: The pinwheels in an area of Λ². It is close to π in animals.
    quality: float  #: 1 at a density of π, and falling to 0 on either side (Stevens et al. 2013).
    ring_share: float  #: The share of the spectrum's power that lies on its ring.
    hollowness: float  #: Near 1 if the spectrum is a clear ring, and near 0 or below if it is not.
    note: str = ""  #: Why there is no density. It is empty if there is one.

    def as_dict(self) -> dict[str, Any]:
        """As in summary.json.

        :meta private:
        """
        return {name: value for name, value in vars(self).items() if value != ""}

    def withheld(self, note: str) -> Self:
        """These statistics without the numbers that need columns, for the reason in `note`.

        :meta private:
        """
        nan = np.nan
        return replace(
            self, spacing=nan, hypercolumns=nan, pinwheel_density=nan, quality=nan, note=note
        )

    def headline(self) -> str:
        """Put the pinwheel density into words.

        Returns
        -------
        str
            A sentence with the density, or with the reason why there is none.
        """
        if self.note:
            return f"No pinwheel density. {self.note}"
        return (
            f"{self.pinwheels} pinwheels in {self.hypercolumns:.1f} hypercolumns: density"
            f" {self.pinwheel_density:.2f} (animals: π)."
        )


def map_statistics(preference: np.ndarray, mask: np.ndarray | None = None) -> MapStatistics:
    """The standard numbers for the `mapped_region` of one map, in radians.

    Without a ring in the spectrum there is no spacing, density or quality, and `note` says so.
    Noise adds false pinwheels, so first `smooth` a measured map by its `noise_sigma`.

    Parameters
    ----------
    preference : (rows, columns)
        Preferred orientations in radians.
    mask : (rows, columns)
        True where the map is valid; by default everywhere but at NaN.

    Returns
    -------
    MapStatistics
        The pinwheels, their density, and the spacing of the columns.

    Examples
    --------
    >>> import numpy as np
    >>> from analysis.maps import map_statistics, random_map
    >>> preference = random_map(200, spacing=20, rng=np.random.default_rng(0))
    >>> round(map_statistics(preference).spacing)
    20
    """
    z = unit_field(preference, mapped_region(preference, mask))
    pinwheels, ring = _field_pinwheels(z), field_spectrum(z)
    hypercolumns = pinwheels.area * ring.peak**2
    density = len(pinwheels) / hypercolumns if hypercolumns else np.nan
    quality = float((density / np.pi * np.exp(1 - density / np.pi)) ** 0.8)
    spacing = 1 / ring.peak if ring.peak else np.nan
    statistics = MapStatistics(
        len(pinwheels), spacing, hypercolumns, density, quality, ring.ring_share, ring.hollowness
    )
    if not ring.has_ring:
        return statistics.withheld(NO_RING)
    return statistics if pinwheels.area else statistics.withheld("No four valid pixels touch.")


def smooth(
    preference: np.ndarray,
    sigma: float,
    selectivity: np.ndarray | None = None,
    mask: np.ndarray | None = None,
) -> np.ndarray:
    """Blur a map with a Gaussian, in a way that respects the wrap of its angles.

    Parameters
    ----------
    preference : (rows, columns)
        Preferred orientations in radians.
    sigma
        In pixels. `noise_sigma` gives the one that a measured map needs.
    selectivity : (rows, columns)
        The weight of each pixel; by default all are alike.
    mask : (rows, columns)
        True where the map is valid; by default everywhere but at NaN.

    Returns
    -------
    ndarray, shape (rows, columns)
        Preference in radians, and NaN outside the `mapped_region`.
    """
    z = unit_field(preference, mapped_region(preference, mask, selectivity))
    return np.where(z != 0, np.angle(_blurred(z, sigma, selectivity)) / 2 % np.pi, np.nan)


def _blurred(z: np.ndarray, sigma: float, selectivity: np.ndarray | None) -> np.ndarray:
    weighted = z if selectivity is None else z * np.nan_to_num(selectivity)
    return ndimage.gaussian_filter(weighted, sigma, mode="constant") * (z != 0)


def noise_sigma(
    preference: np.ndarray, mask: np.ndarray | None = None, selectivity: np.ndarray | None = None
) -> float:
    """The least `sigma` for `smooth` that leaves a map with as many pinwheels as its columns have.

    The noise may be white, blurred or resampled, since the columns are told from it by their ring.

    Parameters
    ----------
    preference, mask, selectivity : (rows, columns)
        As they will be given to `smooth`.

    Returns
    -------
    float
        σ in pixels, which is 0 for a map without noise.

    Raises
    ------
    InputError
        If there are no columns, too much noise for a count, or angles that do not wrap.
    """
    z = unit_field(preference, mapped_region(preference, mask, selectivity))
    ring = field_spectrum(z)
    if not ring.has_ring:
        raise InputError(f"{NO_RING} Check the data and the mask, and subtract slow artefacts.")
    amplitude = _field_amplitude(z, ring, selectivity)
    columns = recover_columns(z, ring.peak, amplitude)
    if columns.coverage < _LEAST_COVERAGE:
        raise InputError(
            f"No columns stand out in {1 - columns.coverage:.0%} of the map. Give a mask that"
            " leaves out all but the responsive cortex, or average more trials."
        )
    expected, step = len(_field_pinwheels(columns.field)), _SIGMA_STEP / ring.peak
    loss = _CLEAN_LOSS if amplitude is None else _CLEAN_LOSS / 4  # weights spare true pinwheels

    @cache
    def excess(steps: int) -> float:
        found = len(_field_pinwheels(_blurred(z, steps * step, selectivity)))
        return np.log((found + 1) / (expected + 1))

    def cost(steps: int) -> float:
        """Smoothing is worth it only while pinwheels vanish faster than true ones would."""
        return abs(excess(steps)) + loss * _SIGMA_STEP * steps

    coarse = range(0, _SIGMA_STEPS + 1, _COARSE)
    # Interpolating angles across their wrap hides pinwheels, which smoothing first brings out.
    most = max(map(excess, coarse[:3]))
    least = next(steps for steps in coarse if excess(steps) > most - _LOST)
    enough = next((steps for steps in coarse if steps >= least and excess(steps) <= 0), coarse[-1])
    rough = min(range(least, enough + 1, _COARSE), key=cost)
    best = min(range(max(rough - _COARSE + 1, least), rough + _COARSE), key=cost)
    sigma = step * best
    still_hidden = excess(0) < -_LOST and excess(best) < -_LOST / 2
    if still_hidden or _is_one_sided(z, expected, ring):
        raise InputError(NO_WRAP)
    most_noise = _MOST_NOISE if sigma else 2 * _MOST_NOISE  # it may add no pinwheels, yet shift Λ
    if columns.noise > most_noise or count_scatter(sigma, 1 / ring.peak, expected) > _MOST_SCATTER:
        raise InputError(
            "The map has too much noise at the scale of its columns for a count of its pinwheels."
            " Average more trials, or image more cortex."
        )
    return sigma


def _is_one_sided(z: np.ndarray, pinwheels: int, ring: Spectrum) -> bool:
    """Whether the angles only swing about one orientation, as the values of any image would."""
    known = z[z != 0]
    return abs(known.mean()) > _ONE_SIDED and pinwheels < _FEW * known.size * ring.peak**2


def _field_amplitude(
    z: np.ndarray, ring: Spectrum, selectivity: np.ndarray | None
) -> np.ndarray | None:
    """`selectivity` if it is the amplitude of a linear field, which shows in a sharper ring."""
    if selectivity is None or not (amplitude := np.nan_to_num(selectivity) * (z != 0)).any():
        return None
    sharper = field_spectrum(z * amplitude).ring_share > _SHARPER * ring.ring_share
    return amplitude if sharper else None


def count_scatter(sigma: float, spacing: float, pinwheels: int) -> float:
    """The least relative standard error of a count of `pinwheels` after `noise_sigma`.

    Smoothing has merged some pairs of true pinwheels, and noise has left about as many false ones.
    Each of those is a Poisson number. `sigma` and `spacing` are in pixels.
    """
    return float(np.sqrt(2 * _CLEAN_LOSS * sigma / spacing / (pinwheels + 1)))


def random_map(side: int, spacing: float, rng: np.random.Generator, waves: int = 256) -> np.ndarray:
    """A sum of plane waves of one wavelength, whose expected pinwheel density is exactly π.

    Parameters
    ----------
    side
        The width of the map, in pixels.
    spacing
        The wavelength, in pixels.
    rng
        The generator that draws the waves.
    waves
        Their number.

    Returns
    -------
    ndarray, shape (side, side)
        Preference in radians.
    """
    directions = 2 * np.pi * (np.arange(waves) + rng.random()) / waves
    amplitudes = rng.normal(size=waves) + 1j * rng.normal(size=waves)
    phases = 2j * np.pi / spacing * np.arange(side)[:, None]
    rows, columns = np.exp(phases * np.sin(directions)), np.exp(phases * np.cos(directions))
    return np.angle(rows * amplitudes @ columns.T) / 2 % np.pi
