"""MT patterns and weights, drawn as mosaics of flow fields."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import hsv_to_rgb

from analysis.drawing import mosaic, scaled
from stimuli.flow import SIDE
from stimuli.mt import MTCode

FLOW_LEGEND = (
    "Arrows and hue give the direction that MT signals at each place, and depth of colour its "
    "strength; each panel has its own scale."
)
_PITCH = SIDE + 1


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
