"""What the MSTd figures share: their size and colours, and mosaics of flow fields."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import hsv_to_rgb
from matplotlib.figure import Figure

from analysis.mstd import published
from stimuli.flow import SIDE
from stimuli.mt import MTCode

PAGE_WIDTH = 7.2  # inches: two columns of a journal
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")  # Okabe and Ito's
GREYS = {published.MONKEY: "#333333", published.NMF: "#bbbbbb", published.POSTER: "#777777"}
REFERENCE_LINE: dict[str, Any] = {"color": "#555555", "linestyle": "--", "linewidth": 0.8}
FLOW_LEGEND = (
    "Arrows and hue give the direction that MT signals at each place, and depth of colour its "
    "strength; each panel has its own scale."
)
_PITCH = SIDE + 1


def panels(
    rows: int, columns: int, height: float, width: float = PAGE_WIDTH, **options: Any
) -> tuple[Figure, np.ndarray]:
    """A figure of `width` × `height` inches and its axes (rows, columns), in the house style."""
    figure = Figure(figsize=(width, height), layout="constrained")
    grid = figure.subplots(rows, columns, squeeze=False, **options)
    for axes in grid.flat:
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(labelsize=8)
        for label in (axes.xaxis.label, axes.yaxis.label):
            label.set_fontsize(9)
    return figure, grid


def title(axes: Axes, text: str) -> None:
    axes.set_title(text, fontsize=9, parse_math=False)


def legend(figure: Figure, axes: Axes) -> None:
    """Put the legend of `axes` above the whole figure, where it hides nothing."""
    handles, labels = axes.get_legend_handles_labels()
    figure.legend(
        handles, labels, loc="outside upper center", ncols=len(labels), frameon=False, fontsize=8
    )


def colour(index: int, label: str = "") -> str:
    """The colour of a series: by its place, or a grey if it is published data."""
    return GREYS.get(label, COLOURS[index % len(COLOURS)])


def histograms(axes: Axes, samples: Mapping[str, np.ndarray], bins: np.ndarray) -> None:
    """Overlaid outlines, each in percent of its own sample. The end bins take what lies beyond."""
    for index, (label, values) in enumerate(samples.items()):
        counts = np.histogram(np.clip(values, bins[0], bins[-1]), bins)[0]
        percent = 100 * counts / max(values.size, 1)
        axes.stairs(percent, bins, fill=True, color=colour(index), alpha=0.15)
        axes.stairs(percent, bins, color=colour(index), linewidth=1.2, label=label)


def grouped_bars(axes: Axes, groups: Sequence[str], heights: Mapping[str, Sequence[float]]) -> None:
    width = 0.8 / len(heights)
    for index, (label, values) in enumerate(heights.items()):
        places = np.arange(len(groups)) - 0.4 + (index + 0.5) * width
        axes.bar(places, values, width, color=colour(index, label), label=label)
    axes.set_xticks(range(len(groups)), groups)


def draw_patterns(axes: Axes, patterns: np.ndarray, code: MTCode | None, columns: int) -> None:
    """Tile MT patterns (panels, MT units) as flow fields or, with no code, as rows of an image."""
    if code is None:
        axes.imshow(_scaled(patterns, np.abs(patterns).max(axis=1)), aspect="auto", cmap="Greys")
        axes.set(xlabel="MT unit", yticks=[])
    else:
        draw_flow(axes, code.decode(patterns), columns)


def draw_flow(axes: Axes, flow: np.ndarray, columns: int, *, one_scale: bool = False) -> None:
    """Tile flow (panels, 15, 15, 2) on one pair of axes, which draws far faster than one each."""
    rows = -(-len(flow) // columns)
    peaks = np.linalg.norm(flow, axis=-1).max(axis=None if one_scale else (1, 2))
    flow = _scaled(flow, peaks)
    tiles = np.full((rows * columns, _PITCH, _PITCH, 2), np.nan)
    tiles[: len(flow), :SIDE, :SIDE] = flow
    mosaic = tiles.reshape(rows, columns, _PITCH, _PITCH, 2).swapaxes(1, 2)
    right, down = mosaic.reshape(rows * _PITCH, columns * _PITCH, 2)[:-1, :-1].transpose(2, 0, 1)

    strength = np.hypot(right, down)
    hue = np.arctan2(-down, right) / (2 * np.pi) % 1
    hsv = np.stack([hue, 0.55 * strength, np.full_like(hue, 0.95)], axis=-1)
    image = np.where(np.isnan(strength)[..., None], 1.0, hsv_to_rgb(np.nan_to_num(hsv)))
    axes.imshow(image, interpolation="none")

    step = 2 if columns <= 2 else 3 if columns <= 10 else 5
    y, x = np.nonzero(strength > 0.15)
    shown = (y % _PITCH % step == step // 2) & (x % _PITCH % step == step // 2)
    y, x = y[shown], x[shown]
    length = 0.95 * step / np.sqrt(strength[y, x])  # the root keeps weak arrows legible
    axes.quiver(
        *(x, y, right[y, x] * length, down[y, x] * length),
        angles="xy",
        scale_units="xy",
        units="xy",
        scale=1,
        width=0.09 * step,
        headwidth=4,
        headlength=4,
        headaxislength=3.6,
        pivot="middle",
        color="#1c1c1c",
    )
    axes.set(xticks=[], yticks=[], frame_on=False)


def label_rows(axes: Axes, labels: list[str]) -> None:
    """Name the rows of a mosaic."""
    axes.set_yticks(np.arange(len(labels)) * _PITCH + SIDE // 2, labels, parse_math=False)
    axes.tick_params(length=0)
    axes.set_anchor("E")  # any spare width goes to the labels


def _scaled(values: np.ndarray, peaks: np.ndarray) -> np.ndarray:
    return (values.T / np.where(peaks > 0, peaks, 1)).T
