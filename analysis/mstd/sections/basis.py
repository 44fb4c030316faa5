"""Basis vectors side by side, and how well they match."""

from collections.abc import Mapping
from math import ceil, sqrt

import numpy as np
from matplotlib.figure import Figure

from analysis import drawing
from analysis.mstd import mosaics
from analysis.mstd.basis import BasisMatch, Match
from analysis.mstd.models import Model
from analysis.report import Picture, Section, Table
from stimuli.mt import MTCode


def basis_section(
    models: Mapping[str, Model],
    matches: Mapping[str, BasisMatch],
    untrained: Mapping[str, BasisMatch],
    repeats: Mapping[str, BasisMatch],
    code: MTCode | None,
) -> Section:
    """`matches` sets the first model against each other one, and `untrained` does so before it has
    learned. `repeats` sets each against itself."""
    subject = next(iter(models.values()))
    named = {f"{subject.label} and {models[key].label}": match for key, match in matches.items()}
    named |= {f"Untrained and {models[key].label}": match for key, match in untrained.items()}
    named |= {f"{models[key].label}, two networks": match for key, match in repeats.items()}
    pairs = [
        Picture(
            f"basis_beside_{key}",
            _side_by_side(subject, models[key], match.matches[0], code),
            "The first network of each model. Partners hold the same place, and run from the most "
            f"alike to the least. {mosaics.FLOW_LEGEND if code else ''}",
            vector=True,
        )
        for key, match in matches.items()
    ]
    table = Table(
        ["Bases", "Matched similarity", "Shuffled", "Subspace overlap", "Shuffled"],
        [[name, *match.summary().values()] for name, match in named.items()],
        "Similarity is the mean correlation of partners in the best one-to-one pairing. Overlap "
        "is the mean squared cosine of the principal angles between the two spans. The control "
        "shuffles one side's MT units. An untrained network shows what the wiring alone gives, and "
        "two networks of one model how much agreement to hope for.",
    )
    caption = "The similarity of each pair of partners, over all networks."
    return Section(
        "Basis vectors",
        [*pairs, table, Picture("basis_similarity", _similarity(named), caption, vector=True)],
    )


def _side_by_side(a: Model, b: Model, match: Match, code: MTCode | None) -> Figure:
    figure, grid = drawing.panels(1, 2, height=3.7, gridspec_kw={"wspace": 0.05})
    columns = ceil(sqrt(len(match.pairs)))
    for axes, model, order in zip(grid.flat, (a, b), match.pairs.T, strict=True):
        mosaics.draw_patterns(axes, model.weights[0].T[order], code, columns)
        drawing.title(axes, model.label)
    return figure


def _similarity(matches: Mapping[str, BasisMatch]) -> Figure:
    figure, [[axes]] = drawing.panels(1, 1, height=2.4)
    bins = np.linspace(-0.2, 1, 31)
    drawing.histograms(axes, {name: match.similarity() for name, match in matches.items()}, bins)
    control = next(iter(matches.values())).similarity(shuffled=True)
    axes.axvline(control.mean(), label="Shuffled mean", **drawing.REFERENCE_LINE)
    axes.set(xlabel="Correlation with partner", ylabel="Pairs (%)")
    drawing.legend(figure, axes)
    return figure
