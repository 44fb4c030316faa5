"""Patterns on a square retina, in the sheet units of the V1 models.

A pattern is a function of a `Retina` and a random generator. It returns float32 luminance from 0
to 1, of shape (frames, side, side). Orientation 0 is horizontal, and angles run anticlockwise.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PIL import Image
from scipy import ndimage

#: The σ of an oriented Gaussian along its axis and across it, in sheet units.
ELONGATED = (0.20624, 0.044194)
#: The two σ of a round Gaussian.
ROUND = (0.1326, 0.1326)
_DISK_RADIUS, _DISK_SKIRT, _DISK_SPREAD = 1.0, 0.1, 2.125
_FRONT_SIGMA = 0.06  # a thin line to the LGN; one of 0.1 acts as two edges, and gives no ring
_FRONT_SPREAD = 1.75  # from further away, a rim would miss a V1 of width 1
_IMAGE_SPAN = 10.0  # sheet units covered by a photograph's shorter side
_DARKEST = 40  # exp(−40) is black, and lower exponents would give slow denormal numbers

Window = tuple[slice, slice]
_WHOLE = (slice(None), slice(None))


@dataclass(frozen=True)
class Retina:
    """A square of photoreceptors centred on the origin: x rightwards, y upwards, row 0 on top.

    Parameters
    ----------
    side, width
        The length of an edge, in pixels and in sheet units.
    area
        The width of the cortex that looks at it, which sets the number and spread of patterns.
    periodic
        Whether Gaussians and disks wrap around the edges.
    travel
        For each frame, how far patterns have moved at right angles to their orientation.
    """

    side: int
    width: float
    area: float = 1.0
    periodic: bool = False
    travel: tuple[float, ...] = (0.0,)

    @property
    def shape(self) -> tuple[int, int, int]:
        """(frames, side, side), the shape of a pattern."""
        return len(self.travel), self.side, self.side

    @cached_property
    def _centres(self) -> np.ndarray:
        return (((np.arange(self.side) + 0.5) / self.side - 0.5) * self.width).astype(np.float32)

    def window(self, x: float, y: float, half_width: float, half_height: float) -> Window:
        """The rows and columns that a moving pattern of this size can reach.

        :meta private:
        """
        if self.periodic:
            return _WHOLE

        def span(centre: float, half: float) -> slice:
            middle, scale = self.side / 2, self.side / self.width
            reach = half + max(map(abs, self.travel))
            first, last = middle + scale * (centre - reach), middle + scale * (centre + reach)
            return slice(max(int(first), 0), max(int(last) + 1, 0))

        return span(-y, half_height), span(x, half_width)

    def axes(
        self, x: float, y: float, angle: float, window: Window = _WHOLE
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each pixel's coordinates along and across a pattern.

        Parameters
        ----------
        x, y
            Where the pattern lies in the first frame, in sheet units.
        angle
            Its orientation in radians, anticlockwise from horizontal.
        window
            Slices of the rows and columns to compute; by default all.

        Returns
        -------
        along, across : (frames, rows, columns)
            In sheet units.
        """
        cos, sin = math.cos(angle), math.sin(angle)
        travel = np.array(self.travel, np.float32)[:, None]
        dx = self._centres[window[1]] - (x - sin * travel)
        dy = -self._centres[window[0]] - (y + cos * travel)
        if self.periodic:
            dx, dy = ((d + self.width / 2) % self.width - self.width / 2 for d in (dx, dy))
        dx, dy = dx[:, None, :], dy[:, :, None]
        return cos * dx + sin * dy, cos * dy - sin * dx

    def scatter(
        self, rng: np.random.Generator, count: int, spread: float, separation: float = 0
    ) -> list[tuple[float, float, float]]:
        """Draw random places for patterns.

        Parameters
        ----------
        rng
            The generator to draw from.
        count
            How many places to draw.
        spread
            The largest distance from the centre along x and along y, in sheet units.
        separation
            The least distance between two places. One for which no room is found is left out.

        Returns
        -------
        list of (x, y, angle)
            With the angles in radians.
        """
        spread = self.width / 2 if self.periodic else spread
        places: list[tuple[float, float, float]] = []
        taken: list[tuple[float, float]] = []
        for _ in range(count):
            for _attempt in range(50):
                x, y, turn = rng.uniform(-1, 1, 3).tolist()
                centre = (spread * x, spread * y)
                if not separation or all(math.dist(centre, at) >= separation for at in taken):
                    taken.append(centre)
                    places.append((*centre, math.pi * turn))
                    break
        return places


Pattern = Callable[[Retina, np.random.Generator], np.ndarray]


def gaussians(
    retina: Retina,
    places: Sequence[tuple[float, float, float]],
    sigmas: tuple[float, float] = ELONGATED,
) -> np.ndarray:
    """Draw bright Gaussians, each with a peak of 1. Where they overlap, the brightest shows.

    Parameters
    ----------
    retina
        The retina to draw on.
    places
        The (x, y, angle) of each, as `Retina.scatter` gives them.
    sigmas
        σ along and across the angle, in sheet units.

    Returns
    -------
    ndarray, shape (frames, side, side)
        Luminance from 0 to 1.
    """
    exponents = np.full(retina.shape, -_DARKEST, np.float32)
    long, short = (math.sqrt(2 * _DARKEST) * sigma for sigma in sigmas)
    for x, y, angle in places:
        cos, sin = math.cos(angle), math.sin(angle)
        extent = math.hypot(long * cos, short * sin), math.hypot(long * sin, short * cos)
        window = retina.window(x, y, *extent)  # or a large retina's cost would grow as area⁴
        along, across = retina.axes(x, y, angle, window)
        exponent = along**2 * (-0.5 / sigmas[0] ** 2) + across**2 * (-0.5 / sigmas[1] ** 2)
        np.maximum(exponents[:, *window], exponent, out=exponents[:, *window])
    return np.exp(exponents)


def grating(retina: Retina, angle: float, phase: float, frequency: float = 2.4) -> np.ndarray:
    """A sine grating of full contrast, with `frequency` in cycles per sheet unit."""
    _, across = retina.axes(0, 0, float(angle))
    return 0.5 + 0.5 * np.sin(2 * math.pi * frequency * across + float(phase))


def grating_patch(
    retina: Retina, place: tuple[float, float, float], radius: float, phase: float
) -> np.ndarray:
    """A disk of `grating` at (x, y, angle) on grey, with an edge that is one pixel wide."""
    along, across = retina.axes(*place)
    inside = np.clip((radius - np.hypot(along, across)) * retina.side / retina.width + 0.5, 0, 1)
    return 0.5 + inside * (grating(retina, place[2], phase) - 0.5)


def _places(
    retina: Retina, rng: np.random.Generator, per_area: int, separation: float
) -> list[tuple[float, float, float]]:
    count = max(1, math.floor(per_area * retina.area**2))
    return retina.scatter(rng, count, retina.area / 2 + 0.25, separation)


def oriented_gaussians(
    retina: Retina, rng: np.random.Generator, separation: float = 0
) -> np.ndarray:
    """Two bright elongated Gaussians per unit area, on black."""
    return gaussians(retina, _places(retina, rng, 2, separation))


def contours(retina: Retina, rng: np.random.Generator) -> np.ndarray:
    """One bright line per unit area, as thin as the elongated Gaussians and four times as long.

    Parameters
    ----------
    retina
        The retina to draw on.
    rng
        The generator that places the pattern.

    Returns
    -------
    ndarray, shape (frames, side, side)
        Luminance from 0 to 1.
    """
    return gaussians(retina, _places(retina, rng, 1, 0), (4 * ELONGATED[0], ELONGATED[1]))


def round_gaussians(retina: Retina, rng: np.random.Generator, separation: float = 0) -> np.ndarray:
    """One bright circular Gaussian per unit area, on black."""
    return gaussians(retina, _places(retina, rng, 1, separation), ROUND)


def signed_gaussians(retina: Retina, rng: np.random.Generator, separation: float = 0) -> np.ndarray:
    """Two elongated Gaussians per unit area, each bright or dark, on grey."""
    places = _places(retina, rng, 2, separation)
    bright = rng.binomial(len(places), 0.5)
    return 0.5 + 0.5 * (gaussians(retina, places[:bright]) - gaussians(retina, places[bright:]))


def _beyond_disks(retina: Retina, rng: np.random.Generator, room: float) -> np.ndarray:
    """How far each pixel lies outside the nearest of some random disks; negative within one."""
    spread = max(room, retina.width / 2 + 0.25)  # one disk for each square of ± room
    places = retina.scatter(rng, math.floor((spread / room) ** 2), spread)
    # A full-size disk would cover a small torus and show no edge.
    radius = min(_DISK_RADIUS, retina.width / 4) if retina.periodic else _DISK_RADIUS
    squared = np.minimum.reduce([u**2 + v**2 for u, v in (retina.axes(*p) for p in places)])
    return np.sqrt(squared) - radius


def _skirt(distance: np.ndarray, sigma: float) -> np.ndarray:
    return np.exp(-np.minimum((distance / sigma) ** 2 / 2, _DARKEST))


def smooth_disks(retina: Retina, rng: np.random.Generator) -> np.ndarray:
    """Bright disks of radius 1 with a Gaussian edge: one, or more on a retina wider than 3.75."""
    return _skirt(np.maximum(_beyond_disks(retina, rng, _DISK_SPREAD), 0), _DISK_SKIRT)


def noise(retina: Retina, rng: np.random.Generator) -> np.ndarray:
    """Independent uniform pixels."""
    return rng.random(retina.shape, np.float32)


def retinal_waves(retina: Retina, rng: np.random.Generator, noise_ratio: float = 0.5) -> np.ndarray:
    """Noisy disks, the stand-in for spontaneous activity before the eyes open."""
    return (smooth_disks(retina, rng) + noise_ratio * noise(retina, rng)) / (1 + noise_ratio)


def wavefronts(retina: Retina, rng: np.random.Generator, noise_ratio: float = 0.5) -> np.ndarray:
    """Retinal waves that are active only at their rim, as if the cells behind it had tired.

    Parameters
    ----------
    retina
        The retina to draw on.
    rng
        The generator that places the pattern.
    noise_ratio
        The amplitude of the pixel noise, as a share of that of the wave.

    Returns
    -------
    ndarray, shape (frames, side, side)
        Luminance from 0 to 1.
    """
    rims = _skirt(_beyond_disks(retina, rng, _FRONT_SPREAD), _FRONT_SIGMA)
    return (rims + noise_ratio * noise(retina, rng)) / (1 + noise_ratio)


class Photographs:
    """A pattern that shows a random part of a random image.

    Parameters
    ----------
    images
        2-D luminance of any size and range. Each is scaled so that its shorter side spans ten sheet
        units and its brightest pixel is 1.
    density
        Pixels per sheet unit of the retina that will see them.
    rotate
        Turn each view at random, which hides the images' own bias of orientation.
    goggles
        The σ of a vertical blur, in sheet units. The horizontal blur is a tenth of that.
    """

    def __init__(
        self,
        images: Sequence[np.ndarray],
        density: float,
        rotate: bool = True,
        goggles: float = 0,
    ) -> None:
        self.density, self.rotate = density, rotate
        self.images = [fit_image(image, round(_IMAGE_SPAN * density)) for image in images]
        if goggles:
            sigmas = (goggles * density, goggles / 10 * density)
            self.images = [ndimage.gaussian_filter(image, sigmas) for image in self.images]

    def __call__(self, retina: Retina, rng: np.random.Generator) -> np.ndarray:
        image = self.images[rng.integers(len(self.images))]
        middle = (np.array(image.shape) - 1) / 2
        room = np.maximum(middle - self.density * retina.width / math.sqrt(2), 0)
        row, column = middle + room * rng.uniform(-1, 1, 2)
        heading = rng.uniform(-math.pi, math.pi)
        x, y = retina.axes(0, 0, heading)
        if not self.rotate:  # stay upright, yet move along the heading
            cos, sin = math.cos(heading), math.sin(heading)
            x, y = cos * x - sin * y, sin * x + cos * y
        pixels = [row - self.density * y, column + self.density * x]
        return ndimage.map_coordinates(image, pixels, order=1, mode="reflect")


def fit_image(image: np.ndarray, side: int) -> np.ndarray:
    """Resample a picture to the size of a retina, and scale its brightest pixel to 1.

    Parameters
    ----------
    image : (rows, columns)
        Luminance in any unit.
    side
        The number of pixels that its shorter edge is to have.

    Returns
    -------
    ndarray
        Luminance from 0 to 1, in the same proportions.
    """
    shape = [round(length * side / min(image.shape)) for length in image.shape]
    lifted = Image.fromarray(np.asarray(image - min(image.min(), 0), np.float32))
    fitted = np.asarray(lifted.resize((shape[1], shape[0]), Image.Resampling.BILINEAR))
    return fitted / (fitted.max() or np.float32(1))
