"""Pieces that the figures share."""

from math import ceil, isqrt, sqrt
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

COLOURS = MODEL, CONTROL, OTHER = "#c2410c", "#64748b", "#0f766e"


def panels(rows: int, columns: int, height: float, **options: Any) -> tuple[Figure, Any]:
    """A page-wide figure, `height` inches tall, and its axes."""
    figure = Figure((10, height), layout="constrained")
    axes = figure.subplots(rows, columns, **options)
    for panel in figure.axes:
        panel.spines[["top", "right"]].set_visible(False)
    return figure, axes


def show(panel: Axes, picture: np.ndarray, title: str = "", **options: Any) -> Any:
    """Draw an array as a picture, without axes."""
    panel.set_axis_off()
    panel.set_title(title)
    return panel.imshow(picture, **{"interpolation": "nearest", **options})


def show_fields(panel: Axes, fields: np.ndarray, title: str = "", columns: int = 0) -> None:
    """Tile square `fields` (fields, size²), each at full contrast with zero as mid grey."""
    size, columns = isqrt(fields.shape[1]), columns or ceil(sqrt(len(fields)))
    rows = ceil(len(fields) / columns)
    peaks = np.abs(fields).max(axis=1, keepdims=True)
    tiles = np.full((rows * columns, size + 1, size + 1), np.nan)
    tiles[: len(fields), :-1, :-1] = (fields / np.where(peaks, peaks, 1)).reshape(-1, size, size)
    sheet = np.block([list(row) for row in np.split(tiles, rows)])
    show(panel, sheet[:-1, :-1], title, cmap="gray", vmin=-1.15, vmax=1.15)


def compare_histograms(
    panel: Axes, groups: dict[str, np.ndarray], bins: np.ndarray, label: str
) -> None:
    """Overlay up to three distributions: a model, its control and another."""
    for (name, values), colour in zip(groups.items(), COLOURS, strict=False):
        values = np.clip(values[np.isfinite(values)], bins[0], bins[-1])
        share = np.histogram(values, bins)[0] / max(len(values), 1)
        panel.stairs(share, bins, fill=True, color=colour, alpha=0.6, label=name)
    panel.set(xlabel=label, ylabel="Share")
    if len(groups) > 1:
        panel.margins(y=0.12 * len(groups))
        panel.legend(frameon=False)
