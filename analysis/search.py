"""Figures of an evolutionary search, whatever it tuned."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike
from scipy import stats

from analysis import drawing

_GREY = "#bbbbbb"
_MOST_DOTS = 20_000


def fitness_figure(fitness: np.ndarray, objectives: Sequence[str] = ("Fitness",)) -> Figure:
    """The course of a search, with a panel for each objective.

    Parameters
    ----------
    fitness : (generations, individuals) or (generations, individuals, objectives)
        The scores, such as ``result.history.fitness``. They are not finite where a genome failed.
    objectives
        The name of each objective.

    Returns
    -------
    matplotlib.figure.Figure
        A dot for each individual, and lines for each generation's best and median.
    """
    fitness = np.atleast_3d(fitness)
    figure, grid = drawing.panels(len(objectives), 1, 1 + 2.2 * len(objectives), sharex=True)
    generations = np.arange(1, len(fitness) + 1)
    for axes, name, column in zip(grid.flat, objectives, np.moveaxis(fitness, 2, 0), strict=True):
        scores = np.ma.masked_invalid(column)
        failed = np.ma.count_masked(scores)
        label = f"Individuals ({failed} failed, not shown)" if failed else "Individuals"
        _dots(axes, np.repeat(generations, scores.shape[1]), scores.ravel(), label)
        marker = "o" if len(scores) < 20 else ""
        curves = {"Best": scores.max(axis=1), "Median": np.ma.median(scores, axis=1)}
        for index, (label, curve) in enumerate(curves.items()):
            axes.plot(generations, curve, marker=marker, color=drawing.colour(index), label=label)
        axes.set_ylabel(name, parse_math=False)
        _scale(axes, scores.compressed())
    _label_generations(grid[-1, 0])
    drawing.legend(figure, grid[0, 0])
    return figure


def front_figure(
    front: np.ndarray, chosen: np.ndarray, tried: np.ndarray, objectives: Sequence[str]
) -> Figure:
    """A Pareto front among all that was tried, with a panel for each pair of objectives.

    `front` and `tried` are (genomes, objectives), and `chosen` is (objectives,).
    """
    pairs = list(combinations(range(len(objectives)), 2))
    columns = min(len(pairs), 3)
    figure, grid = drawing.square_panels(
        -(-len(pairs) // columns), columns, 4 if columns == 1 else 2.3
    )
    for axes in grid.flat[len(pairs) :]:
        axes.set_axis_off()
    # Most of what was tried may lie far below the front, which would then shrink to a dot.
    margin = np.where(np.ptp(front, axis=0) > 0, np.ptp(front, axis=0), np.inf)
    near = tried[(np.isfinite(tried) & (tried >= front.min(axis=0) - margin)).all(axis=1)]
    for axes, (x, y) in zip(grid.flat, pairs, strict=False):
        _dots(axes, near[:, x], near[:, y], "Tried")
        axes.plot(front[:, x], front[:, y], "o", color=drawing.colour(0), ms=4, label="Front")
        axes.plot(chosen[x], chosen[y], "*", color=drawing.colour(1), ms=13, label="Compromise")
        axes.set_xlabel(objectives[x], parse_math=False)
        axes.set_ylabel(objectives[y], parse_math=False)
    drawing.legend(figure, grid[0, 0])
    return figure


def ranking_figure(change: np.ndarray, genes: Sequence[str], objectives: Sequence[str]) -> Figure:
    """`change` (genes, 2, objectives) is that of the score when a gene is lowered and when it is
    raised, and -inf where the genome then fails."""
    figure, grid = drawing.panels(1, len(objectives), 1.2 + 0.2 * len(genes), sharey=True)
    for axes, name, column in zip(grid.flat, objectives, np.moveaxis(change, 2, 0), strict=True):
        for index, label in enumerate(("Gene lowered", "Gene raised")):
            rows, failed = np.arange(len(genes)) + 0.4 * index - 0.2, np.isinf(column[:, index])
            lengths = np.where(failed, 0, column[:, index])
            axes.barh(rows, lengths, 0.4, color=drawing.colour(index), label=label)
            for row in rows[failed]:
                axes.text(
                    0, row, "fails ", color=drawing.colour(index), size=7, ha="right", va="center"
                )
        axes.axvline(0, **drawing.REFERENCE_LINE)
        axes.set_xlabel(f"Change in {name}", parse_math=False)
    grid[0, 0].set_yticks(range(len(genes)), genes, parse_math=False)
    grid[0, 0].set_ylim(len(genes) - 0.4, -0.6)
    drawing.legend(figure, grid[0, 0])
    return figure


def courses_figure(courses: Mapping[str, Mapping[str, np.ndarray]]) -> Figure:
    """The best score of each generation, by objective and then by the name of a search."""
    figure, grid = drawing.panels(len(courses), 1, 1 + 2.2 * len(courses), sharex=True)
    names = list(dict.fromkeys(name for curves in courses.values() for name in curves))
    for axes, (objective, curves) in zip(grid.flat, courses.items(), strict=True):
        for name, best in curves.items():
            colour, marker = drawing.colour(names.index(name)), "o" if len(best) < 20 else ""
            axes.plot(np.arange(1, len(best) + 1), best, color=colour, marker=marker, ms=3)
        for text in axes.legend(axes.lines, [*curves], frameon=False, fontsize=8).get_texts():
            text.set_parse_math(False)
        axes.set_ylabel(f"Best {objective}", parse_math=False)
        _scale(axes, np.ma.masked_invalid(np.hstack([*curves.values()])).compressed())
    _label_generations(grid[-1, 0])
    return figure


def sweep_figure(setting: str, points: Mapping[Any, Mapping[str, Sequence[float]]]) -> Figure:
    """Each measure's mean and 95% interval, with a dot for each seed, by value of `setting`."""
    measures = list(next(iter(points.values())))
    figure, grid = drawing.panels(1, len(measures), height=2.7)
    for axes, measure in zip(grid.flat, measures, strict=True):
        for place, seeds in enumerate(point[measure] for point in points.values()):
            mean, margin = mean_and_margin(seeds)
            axes.errorbar(place, mean, np.nan_to_num(margin), fmt="o", color=drawing.colour(0))
            axes.plot(np.full(len(seeds), place - 0.15), seeds, ".", color="#888888")
        axes.set_xticks(range(len(points)), [*map(str, points)], parse_math=False)
        axes.set_xlim(-0.5, len(points) - 0.5)
        axes.set_xlabel(setting, parse_math=False)
        axes.set_ylabel(measure, parse_math=False)
    return figure


def mean_and_margin(values: ArrayLike) -> tuple[float, float]:
    """The mean, and half the width of its 95% confidence interval by Student's t (NaN for one)."""
    values = np.asarray(values, float)
    margin = stats.t.ppf(0.975, len(values) - 1) * stats.sem(values) if len(values) > 1 else np.nan
    return float(values.mean()), float(margin)


def _dots(axes: Axes, x: np.ndarray, y: np.ndarray, label: str) -> None:
    some = slice(None, None, 1 + len(x) // _MOST_DOTS)
    axes.plot(x[some], y[some], ".", color=_GREY, markersize=2.5, label=label, rasterized=True)


def _scale(axes: Axes, scores: np.ndarray) -> None:
    """Logarithmic for scores that are errors with their sign reversed, and span decades."""
    errors = -scores[scores < 0]
    if len(errors) and scores.max() <= 0 and errors.max() > 1000 * errors.min():
        axes.set_yscale("symlog", linthresh=errors.min())
        decades = np.log10([errors.min(), errors.max()])
        ticks = -np.power(10.0, MaxNLocator(5, integer=True).tick_values(*decades))
        ticks = ticks[(-ticks >= errors.min()) & (-ticks <= errors.max())]
        axes.set_yticks(ticks, [f"{tick:g}" for tick in ticks])
        axes.set_ylim(-2 * errors.max(), 0)
        axes.minorticks_off()


def _label_generations(axes: Axes) -> None:
    axes.set_xlabel("Generation")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
