"""What the MSTd figures share: their size and colours, and mosaics of flow fields."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import hsv_to_rgb
from matplotlib.figure import Figure

from stimuli.flow import SIDE
from stimuli.mt import MTCode

PAGE_WIDTH = 7.2  # inches: two columns of a journal
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")  # Okabe and Ito's
PUBLISHED_COLOUR = "#555555"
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


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def draw_patterns(axes: Axes, patterns: np.ndarray, code: MTCode | None, columns: int) -> None:
    """Tile MT patterns (panels, MT units) as flow fields or, with no code, as rows of an image."""
    if code is None:
        axes.imshow(_scaled(patterns, np.abs(patterns).max(axis=1)), aspect="auto", cmap="Greys")
        axes.set(xlabel="MT unit", yticks=[])
    else:
        draw_flow(axes, code.decode(patterns), columns)


def draw_flow(axes: Axes, flow: np.ndarray, columns: int) -> None:
    """Tile flow (panels, 15, 15, 2) on one pair of axes, which draws far faster than one each."""
    rows = -(-len(flow) // columns)
    flow = _scaled(flow, np.linalg.norm(flow, axis=-1).max(axis=(1, 2)))
    tiles = np.full((rows * columns, _PITCH, _PITCH, 2), np.nan)
    tiles[: len(flow), :SIDE, :SIDE] = flow
    mosaic = tiles.reshape(rows, columns, _PITCH, _PITCH, 2).swapaxes(1, 2)
    right, down = mosaic.reshape(rows * _PITCH, columns * _PITCH, 2)[:-1, :-1].transpose(2, 0, 1)

    strength = np.hypot(right, down)
    hue = np.arctan2(-down, right) / (2 * np.pi) % 1
    hsv = np.stack([hue, 0.55 * strength, np.full_like(hue, 0.95)], axis=-1)
    image = np.where(np.isnan(strength)[..., None], 1.0, hsv_to_rgb(np.nan_to_num(hsv)))
    axes.imshow(image, interpolation="none")

    step = 3 if columns <= 10 else 5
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


def _scaled(values: np.ndarray, peaks: np.ndarray) -> np.ndarray:
    return (values.T / np.where(peaks > 0, peaks, 1)).T
