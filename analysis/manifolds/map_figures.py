"""Figures of self-organising maps."""

import numpy as np
from matplotlib.figure import Figure

from analysis.manifolds.drawing import CONTROL, MODEL, compare_histograms, panels, show
from analysis.maps.figures import draw_preference


def unfolding_figure(snapshots: np.ndarray, steps: np.ndarray) -> Figure:
    """A sheet (steps, rows, columns, 2) as a net over the unit square, at each of `steps`."""
    figure, axes = panels(1, len(steps), 2.3)
    for panel, weights, step in zip(axes, snapshots, steps, strict=True):
        panel.fill([0, 1, 1, 0], [0, 0, 1, 1], color=CONTROL, alpha=0.15, linewidth=0)
        for net in (weights, weights.swapaxes(0, 1)):
            panel.plot(net[..., 0], net[..., 1], color=MODEL, linewidth=0.5)
        panel.set(title=f"Step {step:,}", aspect="equal")
        panel.set_axis_off()
    return figure


def joint_map_figure(preference: np.ndarray, dominance: np.ndarray, angles: np.ndarray) -> Figure:
    """Orientation under the borders of the eyes' columns, those columns, and how they cross."""
    figure, (first, second, third) = panels(1, 3, 3.5)
    draw_preference(first, preference)
    first.contour(dominance, [0], colors="black", linewidths=1)
    first.set_title("Orientation, with eye borders")
    show(second, dominance, "Ocular dominance", cmap="gray")
    bins = np.linspace(0, 90, 10)
    compare_histograms(third, {"": angles}, bins, "Crossing angle (°)")
    third.axhline(1 / (len(bins) - 1), color=CONTROL, linestyle=":", label="Unrelated maps")
    third.legend(frameon=False)
    return figure


def sheet_figure(weights: np.ndarray, winners: np.ndarray) -> Figure:
    """How far neighbouring units (rows, columns, features) lie apart, and how often each wins."""
    figure, axes = panels(1, 2, 4.2)
    gaps = sum(np.linalg.norm(slope, axis=-1) for slope in np.gradient(weights, axis=(0, 1))) / 2
    wins = np.bincount(winners, minlength=np.size(gaps)).reshape(weights.shape[:2])
    pictures = {"Distance between neighbours": gaps, "Samples won": wins}
    for panel, (title, picture) in zip(axes, pictures.items(), strict=True):
        figure.colorbar(show(panel, np.asarray(picture), title, cmap="magma"))
    return figure
