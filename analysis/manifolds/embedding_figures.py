"""Figures of embeddings, and of how they move in time."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from analysis import drawing


def embeddings_figure(
    embeddings: Mapping[str, np.ndarray], colours: np.ndarray, classes: bool = False
) -> Figure:
    """The first two dimensions of each titled embedding. `colours` are values, or `classes`."""
    figure, [axes] = drawing.panels(1, len(embeddings), 2.2)
    shown = slice(None, None, -(-len(colours) // 5000))
    for panel, (title, points) in zip(axes, embeddings.items(), strict=True):
        dots = panel.scatter(
            *points[shown, :2].T, 3, colours[shown], cmap="tab10" if classes else "turbo", lw=0
        )
        panel.set(xticks=[], yticks=[])
        drawing.title(panel, title)
    if classes:
        options = {"ncols": 10, "frameon": False, "fontsize": 8, "handletextpad": 0}
        figure.legend(*dots.legend_elements(), loc="outside lower center", **options)
    return figure


def landmarks_figure(
    landmarks: Sequence[int], errors: Sequence[float], speedups: Sequence[float]
) -> Figure:
    """Error and speed against full Laplacian eigenmaps, for each number of landmarks."""
    figure, [axes] = drawing.panels(1, 2, 2.4)
    curves = {"Error": errors, "Times faster": speedups}
    for panel, (label, values) in zip(axes, curves.items(), strict=True):
        panel.semilogx(landmarks, values, "o-", color=drawing.colour(0))
        panel.set(xlabel="Landmarks", ylabel=label, ylim=(0, None))
        panel.set_xticks(landmarks, list(map(str, landmarks)))
        panel.minorticks_off()
    return figure


def smoothness_figure(traces: Mapping[str, np.ndarray], rough: dict[str, np.ndarray]) -> Figure:
    """The most active units of each of `traces` (frames, units), and all units' roughness."""
    figure, [[*axes, last]] = drawing.panels(1, len(traces) + 1, 2.6)
    for panel, (name, trace), colour in zip(axes, traces.items(), drawing.COLOURS, strict=False):
        active = trace[:, np.argsort(-np.mean(trace**2, axis=0))[:6]]
        scaled = active / np.maximum(np.abs(active).max(axis=0), 1e-9)
        panel.plot(scaled - 1.3 * np.arange(scaled.shape[1]), color=colour)
        panel.set(xlabel="Frame", yticks=[])
        drawing.title(panel, f"{name}: the most active units")
        panel.locator_params(axis="x", integer=True)
    drawing.histograms(last, rough, np.linspace(0, 2, 31))
    last.set(xlabel="Roughness", ylabel="Units (%)")
    drawing.legend(figure, last)
    return figure


def accuracy_figure(hits: Mapping[str, np.ndarray], controls: int) -> Figure:
    """Error rates with their standard errors. The first `controls` are drawn as such."""
    figure, [[panel]] = drawing.panels(1, 1, 2)
    errors = [100 * (1 - hit.mean()) for hit in hits.values()]
    spreads = [100 * hit.std() / np.sqrt(len(hit)) for hit in hits.values()]
    colours = np.where(np.arange(len(hits)) < controls, drawing.colour(1), drawing.colour(0))
    panel.barh(list(hits), errors, xerr=spreads, color=colours)
    panel.set(xlabel="Held-out pictures misread (%)")
    panel.invert_yaxis()
    return figure
