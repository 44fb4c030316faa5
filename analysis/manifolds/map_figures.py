"""Figures of self-organising maps."""

import numpy as np
from matplotlib.figure import Figure

from analysis import drawing
from analysis.maps.figures import draw_preference


def unfolding_figure(snapshots: np.ndarray, steps: np.ndarray) -> Figure:
    """A sheet (steps, rows, columns, 2) as a net over the unit square, at each of `steps`."""
    figure, [axes] = drawing.panels(1, len(steps), 1.7)
    for panel, weights, step in zip(axes, snapshots, steps, strict=True):
        panel.fill([0, 1, 1, 0], [0, 0, 1, 1], color="#eef2f6", linewidth=0)
        for net in (weights, weights.swapaxes(0, 1)):
            panel.plot(net[..., 0], net[..., 1], color=drawing.colour(0), linewidth=0.4)
        drawing.title(panel, f"Step {step:,}")
        panel.set_aspect("equal")
        panel.set_axis_off()
    return figure


def joint_map_figure(preference: np.ndarray, dominance: np.ndarray, angles: np.ndarray) -> Figure:
    """Orientation under the borders of the eyes' columns, those columns, and how they cross."""
    figure, [[first, second, third]] = drawing.panels(1, 3, 2.6)
    draw_preference(first, preference, title="Orientation, with eye borders")
    first.contour(dominance, [0], colors="black", linewidths=0.7)
    drawing.draw_image(second, dominance, "Ocular dominance")
    bins = np.linspace(0, 90, 10)
    drawing.histograms(third, {"": angles}, bins)
    third.axhline(100 / (len(bins) - 1), label="Unrelated maps", **drawing.REFERENCE_LINE)
    third.set(xlabel="Crossing angle (°)", ylabel="Border (%)")
    third.legend(frameon=False, fontsize=8)
    return figure


def sheet_figure(weights: np.ndarray, winners: np.ndarray) -> Figure:
    """How far neighbouring units (rows, columns, features) lie apart, and how often each wins."""
    figure, [axes] = drawing.square_panels(1, 2, 3.2)
    gaps = sum(np.linalg.norm(slope, axis=-1) for slope in np.gradient(weights, axis=(0, 1))) / 2
    wins = np.bincount(winners, minlength=np.size(gaps)).reshape(weights.shape[:2])
    pictures = {"Distance between neighbours": gaps, "Samples won": wins}
    for panel, (title, picture) in zip(axes, pictures.items(), strict=True):
        drawing.draw_image(panel, np.asarray(picture), title, cmap="magma")
        drawing.add_scale(panel)
    return figure
