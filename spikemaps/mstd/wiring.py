"""Who connects to whom."""

import math

import numpy as np

from spikemaps.mstd.settings import NetworkSettings
from stimuli.flow import SIDE


def columns_of(cells: int, settings: NetworkSettings) -> np.ndarray:
    """The column of each of `cells` cells. Cells of one column share the centre of their field."""
    return np.arange(cells) * _columns_per_side(settings) ** 2 // cells


def field_distances(pixels: np.ndarray, settings: NetworkSettings) -> np.ndarray:
    """(MT units, MSTd cells): pixels from each unit to the centre of each cell's field."""
    side = _columns_per_side(settings)
    row, column = np.divmod(columns_of(settings.mstd, settings), side)
    centres = (np.stack([column, row], axis=1) + 0.5) * SIDE / side - 0.5
    norm = 2 if settings.field_shape == "disc" else np.inf
    return np.linalg.norm(pixels[:, None] - centres, ord=norm, axis=2)


def connections(
    kind: str, sources: int, targets: int, settings: NetworkSettings, rng: np.random.Generator
) -> np.ndarray:
    """(sources, targets), true where there is a synapse."""
    if kind == "random":
        return rng.random((sources, targets)) < settings.probability
    if kind == "column":
        return columns_of(sources, settings)[:, None] == columns_of(targets, settings)
    return np.arange(sources)[:, None] == np.arange(targets) * sources // targets


def _columns_per_side(settings: NetworkSettings) -> int:
    return settings.columns or math.ceil(math.sqrt(settings.mstd))
