"""Population and lifetime sparseness beside the poster's."""

from collections.abc import Mapping
from dataclasses import asdict

from analysis.mstd import published
from analysis.mstd.models import Readout
from analysis.mstd.sections.finding import Finding, apart, contrast, each, labelled
from analysis.mstd.sparseness import Sparseness
from analysis.mstd.statistics import Spread
from analysis.report import Section, Table

KINDS = ("population", "lifetime")


def sparseness_finding(results: Mapping[Readout, Sparseness]) -> Finding:
    numbers = each(results, asdict)
    rows: list[list[str | None]] = [
        [
            name,
            *(f"{Spread(own[kind]):.2f}" for kind in KINDS),
            f"{own['silent_stimuli']:.1%}",
            f"{own['silent_units']:.1%}",
        ]
        for name, own in labelled(numbers).items()
    ]
    poster = published.SWEEPS["basis"][64]
    rows.append(["Poster, 64 units", *(f"{poster[kind]:.2f}" for kind in KINDS), None, None])
    table = Table(
        ["", "Population", "Lifetime", "Silent stimuli", "Silent units"],
        rows,
        "On the test stimuli, within each network. 0 is an even code and 1 a local one. Silent "
        "stimuli and units are left out of the means. Published NMF rises from about 0.41 with 16 "
        "units to 0.65 with 256.",
    )
    responses = {readout.label: own for readout, own in numbers.items() if not readout.variant}
    disagreements = [
        sentence
        for kind in KINDS
        for sentence in contrast(
            f"{kind.capitalize()} sparseness",
            {name: own[kind] for name, own in responses.items()},
            apart(0.1),
            ".2f",
        )
    ]
    return Finding(Section("Sparseness", [table]), numbers, disagreements)
