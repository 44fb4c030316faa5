"""Figures of a search and of what its winner learned."""

from collections.abc import Mapping
from math import ceil, sqrt

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from analysis import drawing
from analysis.mstd import mosaics
from stimuli.mt import MTCode


def basis_figure(weights: np.ndarray, code: MTCode | None) -> Figure:
    """Each column of `weights` (MT units, units) as a flow field, or with no code as a row."""
    figure, [[axes]] = drawing.panels(1, 1, height=drawing.PAGE_WIDTH if code else 4)
    mosaics.draw_patterns(axes, weights.T, code, columns=ceil(sqrt(weights.shape[1])))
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
    if code is None:
        figure, grid = drawing.panels(len(rows), 1, height=1.3 * len(rows))
        for axes, (name, patterns) in zip(grid.flat, rows.items(), strict=True):
            mosaics.draw_patterns(axes, patterns, None, len(shown))
            drawing.title(axes, name)
        return figure
    figure, [[axes]] = drawing.panels(1, 1, height=6.2 / max(len(shown), 4) * len(rows) + 0.1)
    mosaics.draw_patterns(axes, np.concatenate(list(rows.values())), code, len(shown))
    mosaics.label_rows(axes, list(rows))
    return figure


def fitness_figure(fitness: np.ndarray) -> Figure:
    """The course of a search, from `fitness` (generation, individual), NaN where one failed."""
    figure, [[axes]] = drawing.panels(1, 1, height=3.2)
    scores = np.ma.masked_invalid(fitness)
    generations = np.arange(1, len(scores) + 1)
    everyone = np.repeat(generations, scores.shape[1])
    failed = np.ma.count_masked(scores)
    label = f"Individuals ({failed} failed, not shown)" if failed else "Individuals"
    axes.plot(everyone, scores.ravel(), ".", color="#bbbbbb", markersize=2.5, label=label)
    marker = "o" if len(scores) < 20 else ""
    curves = {"Best": scores.max(axis=1), "Median": np.ma.median(scores, axis=1)}
    for index, (name, curve) in enumerate(curves.items()):
        axes.plot(generations, curve, marker=marker, color=drawing.colour(index), label=name)
    axes.set(xlabel="Generation", ylabel="Fitness")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    drawing.legend(figure, axes)
    return figure
