"""Figures of a search and of what its winner learned."""

from collections.abc import Mapping
from math import ceil, sqrt

import numpy as np
from matplotlib.figure import Figure

from analysis import drawing
from analysis.mstd import mosaics
from stimuli.mt import MTCode


def basis_figure(weights: np.ndarray, code: MTCode | None) -> Figure:
    """Each column of `weights` (MT units, units) as a flow field, or with no code as a row."""
    return bases_figure({"": weights}, code)


def bases_figure(
    bases: Mapping[str, np.ndarray], code: MTCode | None, width: float = drawing.PAGE_WIDTH
) -> Figure:
    """Draw several bases side by side, each as a mosaic of flow fields.

    Parameters
    ----------
    bases
        The weights (MT units, units) of each basis, by title. The units are drawn in order, row by
        row. Use `aligned` first to put similar units in the same places.
    code
        The MT code, which tells each weight's place and direction. With None, each unit is drawn as
        a row of grey values.
    width
        The width of the figure, in inches. Allow about 3 for each basis of 64 units.

    Returns
    -------
    matplotlib.figure.Figure
        The figure. With a `code`, it has one key that gives the direction of each hue.
    """
    height = (width - 1.2) / len(bases) + 0.4 if code else 3.5
    figure, grid = mosaics.pattern_panels(
        1, len(bases), height, code, width, gridspec_kw={"wspace": 0.04}
    )
    for axes, (title, weights) in zip(grid.flat, bases.items(), strict=True):
        mosaics.draw_patterns(axes, weights.T, code, columns=ceil(sqrt(weights.shape[1])))
        drawing.title(axes, title)
    if code:
        mosaics.label_degrees(grid[0, 0])
    return figure


def reconstruction_figure(
    mt: np.ndarray,
    reconstructions: np.ndarray | Mapping[str, np.ndarray],
    code: MTCode | None,
    examples: int = 8,
) -> Figure:
    """Evenly spaced stimuli of `mt` (stimuli, MT units) above their reconstructions.

    `reconstructions` is one array like `mt`, or several by name.
    """
    if isinstance(reconstructions, np.ndarray):
        reconstructions = {"Rebuilt": reconstructions}
    shown = np.linspace(0, len(mt) - 1, min(examples, len(mt))).astype(int)
    rows = {name: patterns[shown] for name, patterns in {"MT": mt, **reconstructions}.items()}
    return rows_figure(rows, code)


def rows_figure(rows: Mapping[str, np.ndarray], code: MTCode | None) -> Figure:
    """Draw patterns of MT activity as flow fields, in labelled rows.

    Parameters
    ----------
    rows
        By label, arrays of the same shape (patterns, MT units).
    code
        The MT code of those units. With None, the patterns are drawn as plain images.

    Returns
    -------
    matplotlib.figure.Figure
        Hue shows the direction of motion at each place.
    """
    columns = len(next(iter(rows.values())))
    if code is None:
        figure, grid = drawing.panels(len(rows), 1, height=0.9 * len(rows) + 0.4, sharex=True)
        for axes, (name, patterns) in zip(grid.flat, rows.items(), strict=True):
            mosaics.draw_patterns(axes, patterns, None, columns)
            drawing.title(axes, name)
            axes.label_outer()
        return figure
    figure, [[axes]] = mosaics.pattern_panels(1, 1, 5.1 / max(columns, 4) * len(rows) + 0.3, code)
    mosaics.draw_patterns(axes, np.concatenate(list(rows.values())), code, columns)
    mosaics.label_rows(axes, [name.replace(", ", ",\n") for name in rows])
    mosaics.label_degrees(axes)
    return figure
