"""MT patterns and weights, drawn as mosaics of flow fields."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import hsv_to_rgb
from matplotlib.figure import Figure

from analysis import drawing
from analysis.drawing import mosaic, scaled
from stimuli.flow import SIDE
from stimuli.mt import MTCode

_LEGEND = (
    "Each panel is the visual field, 90° across. Arrows and hue give the direction that MT signals "
    "at each place, summed over its preferred speeds. Depth of colour gives the strength, on the "
    "panel's own scale."
)
_PITCH = SIDE + 1
_KEY_WIDTH = 0.85  # inches


def legend(code: MTCode | None) -> str:
    """For a caption: how to read `draw_patterns`."""
    return _LEGEND if code else "Each row is one pattern, on its own scale."


def pattern_panels(
    rows: int,
    columns: int,
    height: float,
    code: MTCode | None,
    width: float = drawing.PAGE_WIDTH,
    **options: Any,
) -> tuple[Figure, np.ndarray]:
    """Like `drawing.panels`, with one hue key on the right if patterns can be drawn as flow."""
    figure, grid = drawing.panels(rows, columns, height, width, **options)
    if code:
        margin = _KEY_WIDTH / width
        figure.set_layout_engine("constrained", rect=(0, 0, 1 - margin, 1))
        _draw_key(figure.add_axes((1 - margin, 0, margin, 1), label="key"))
    return figure, grid


def draw_patterns(axes: Axes, patterns: np.ndarray, code: MTCode | None, columns: int) -> None:
    """Tile MT patterns (panels, MT units) as flow fields or, with no code, as rows of an image."""
    if code is None:
        axes.imshow(scaled(patterns, np.abs(patterns).max(axis=1)), aspect="auto", cmap="Greys")
        axes.set(xlabel="MT unit", yticks=[])
    else:
        draw_flow(axes, code.decode(patterns), columns)


def draw_flow(axes: Axes, flow: np.ndarray, columns: int, *, one_scale: bool = False) -> None:
    """Tile flow (panels, 15, 15, 2) on one pair of axes, which draws far faster than one each."""
    peaks = np.linalg.norm(flow, axis=-1).max(axis=None if one_scale else (1, 2))
    right, down = mosaic(scaled(flow, peaks), columns).transpose(2, 0, 1)

    strength = np.hypot(right, down)
    axes.imshow(_colours(right, down), interpolation="none")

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
        color=drawing.INK,
    )
    axes.set(xticks=[], yticks=[], frame_on=False)


def label_degrees(axes: Axes) -> None:
    """Mark the extent of the visual field on a mosaic's bottom left panel."""
    bottom, _ = axes.get_ylim()
    axes.set_xticks([0, SIDE - 1], ["−45°", "45°"], fontsize=6)
    if not len(axes.get_yticks()):
        axes.set_yticks([bottom - 0.5, bottom + 0.5 - SIDE], ["−45°", "45°"], fontsize=6)
        axes.tick_params("y", length=2, width=0.5, pad=1)
    axes.tick_params("x", length=2, width=0.5, pad=1)


def label_rows(axes: Axes, labels: list[str]) -> None:
    """Name the rows of a mosaic."""
    axes.set_yticks(np.arange(len(labels)) * _PITCH + SIDE // 2, labels, parse_math=False)
    axes.tick_params("y", length=0)
    axes.set_anchor("E")  # any spare width goes to the labels


def _colours(right: np.ndarray, down: np.ndarray) -> np.ndarray:
    """RGB for vectors up to 1 long, and white for NaN."""
    strength = np.hypot(right, down)
    hue = np.arctan2(-down, right) / (2 * np.pi) % 1
    hsv = np.stack([hue, 0.55 * strength, np.full_like(hue, 0.95)], axis=-1)
    return np.where(np.isnan(strength)[..., None], 1.0, hsv_to_rgb(np.nan_to_num(hsv)))


def _draw_key(axes: Axes) -> None:
    down, right = np.mgrid[-1:1:101j, -1:1:101j]
    right[np.hypot(right, down) > 1] = np.nan
    axes.imshow(_colours(right, down), extent=(-1, 1, -1, 1))
    for degrees in range(0, 360, 90):
        x, y = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
        axes.arrow(0.25 * x, 0.25 * y, 0.4 * x, 0.4 * y, head_width=0.16, color=drawing.INK, lw=0.5)
        axes.text(1.55 * x, 1.3 * y, f"{degrees}°", ha="center", va="center", fontsize=6)
    axes.text(0, 1.8, "Direction", ha="center", fontsize=7)
    axes.set(xlim=(-2.2, 2), ylim=(-2.1, 2.1))
    axes.set_axis_off()
