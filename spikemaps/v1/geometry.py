"""Where the units of a sheet lie, and the circular connection fields between sheets."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from spikemaps.errors import InputError

#: Booleans (side, side), or a function that gives them from the x and y of all units. True is all.
Region = ArrayLike | Callable[[np.ndarray, np.ndarray], ArrayLike]

TILE = 4
_ROUNDING = 1e-9  # keeps products such as 0.29 × 100 on the right side of a whole number
_FAR = 10**4  # the offset of padding, outside every field


@dataclass(frozen=True)
class Grid:
    """A square of units centred on the origin: x rightwards, y upwards, row 0 on top.

    The kernels hold activity as tiles, of shape (tiles, 16): squares of 4×4 units, padded with
    silent units at the right and bottom. Stacked sheets, such as ON and OFF, follow one another.
    """

    width: float  #: In sheet units.
    density: float  #: The number of units along one sheet unit.
    periodic: bool = False  #: Whether opposite edges are joined.

    @cached_property
    def side(self) -> int:
        """The number of units along one edge."""
        return math.floor(self.width * self.density + _ROUNDING)

    @cached_property
    def tiles_across(self) -> int:
        return -(-self.side // TILE)

    @property
    def spacing(self) -> float:
        """The distance between neighbouring units."""
        return self.width / self.side

    @property
    def centres(self) -> np.ndarray:
        """The x of each column, which is also minus the y of each row."""
        return (np.arange(self.side) + 0.5) * self.spacing - self.width / 2

    def select(self, region: Region) -> np.ndarray:
        """(side, side) true for the units in `region`."""
        x, y = np.meshgrid(self.centres, -self.centres)
        mask = np.asarray(region(x, y) if callable(region) else region)
        if mask.dtype != bool or mask.shape not in (x.shape, ()):
            raise InputError(
                f"The region holds {mask.dtype} in shape {mask.shape}. Give booleans of shape"
                f" {x.shape}, or a function such as `lambda x, y: np.hypot(x, y) < 0.2`."
            )
        return np.broadcast_to(mask, x.shape)

    def to_tiles(self, images: np.ndarray, padding: float = 0) -> np.ndarray:
        """(..., side, side) → (tiles, 16), in float32."""
        across, side = self.tiles_across, self.side
        padded = np.full((*images.shape[:-2], TILE * across, TILE * across), padding, np.float32)
        padded[..., :side, :side] = images
        squares = padded.reshape(-1, TILE, across, TILE).swapaxes(1, 2)
        return np.ascontiguousarray(squares).reshape(-1, TILE * TILE)

    def from_tiles(self, tiles: np.ndarray) -> np.ndarray:
        """(tiles, 16) → (stacked sheets, side, side)."""
        across = self.tiles_across
        padded = tiles.reshape(-1, across, TILE, TILE).swapaxes(1, 2)
        return padded.reshape(-1, TILE * across, TILE * across)[:, : self.side, : self.side].copy()

    def unit_numbers(self, tiles: np.ndarray) -> np.ndarray:
        """(tiles, 16) the units of these tiles, numbered row by row and then sheet by sheet."""
        sheet, within = np.divmod(tiles.astype(np.int32)[:, None], self.tiles_across**2)
        tile_row, tile_column = np.divmod(within, self.tiles_across)
        row, column = np.divmod(np.arange(TILE * TILE, dtype=np.int32), TILE)
        return (sheet * self.side + TILE * tile_row + row) * self.side + TILE * tile_column + column


@dataclass(frozen=True)
class Field:
    """Which units of `source` reach each unit of `target`, by Topographica's rule.

    A field centres on the source cell that holds the target's position. Open borders crop it and
    periodic borders wrap it. Rows and columns follow one rule, so the tables describe one axis.
    """

    source: Grid
    target: Grid
    radius: float

    @property
    def reach(self) -> int:
        """The largest offset, in source cells."""
        return max(1, math.ceil(self.radius / self.source.spacing - _ROUNDING) - 1)

    @cached_property
    def size(self) -> int:
        """Connections in an uncropped field."""
        rows = np.arange(-self.reach, self.reach + 1)
        return int(np.sum(2 * np.floor(np.sqrt((self.reach + 0.5) ** 2 - rows**2)) + 1))

    @cached_property
    def _positions(self) -> np.ndarray:
        """Where each target lies, in source cells from the source's edge."""
        return (self.target.centres + self.source.width / 2) / self.source.spacing

    @cached_property
    def centres(self) -> np.ndarray:
        """(target side,) the source cell on which each field centres."""
        return np.floor(self._positions + _ROUNDING).astype(int)

    @cached_property
    def miscentring(self) -> np.ndarray:
        """(target side,) how far each field's central cell lies from its target, in cells."""
        return self.centres + 0.5 - self._positions

    @cached_property
    def offsets(self) -> np.ndarray:
        """(padded source side, padded target side) cells from each field's centre."""
        side = self.source.side
        offsets = np.arange(side)[:, None] - self.centres
        if self.source.periodic:
            offsets = (offsets + side // 2) % side - side // 2
        padding = [(0, -length % TILE) for length in offsets.shape]
        return np.pad(offsets, padding, constant_values=_FAR).astype(np.int32)

    def contains(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Whether offsets from the centre lie inside the field."""
        return rows**2 + columns**2 <= self.reach * (self.reach + 1)

    def tile_pairs(self) -> tuple[np.ndarray, np.ndarray]:
        """The (target tiles, source tiles) that a connection joins, sorted by target."""
        sources, targets = self.source.tiles_across, self.target.tiles_across
        gaps = np.abs(self.offsets).reshape(sources, TILE, targets, TILE).min(axis=(1, 3)).T
        target, source = np.nonzero(gaps <= self.reach)
        near = gaps[target, source]
        row, column = np.nonzero(self.contains(near[:, None], near))
        target, source = (
            target[row] * targets + target[column],
            source[row] * sources + source[column],
        )
        order = np.argsort(target, kind="stable")
        return target[order], source[order]
