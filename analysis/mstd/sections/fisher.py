"""Fisher information over heading."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from analysis import drawing
from analysis.mstd.fisher import FINE_HEADINGS, HeadingTuning
from analysis.mstd.models import Readout
from analysis.mstd.sections.finding import Finding, each, labelled
from analysis.mstd.statistics import Share, Spread
from analysis.report import Picture, Section, Table
from stimuli.probes import TRANSLATION_SPEEDS

MONKEY = (
    "In the monkey (Gu et al. 2010), preferred headings cluster at ±90° and tuning is mostly 90° "
    "to 180° wide, so information is highest near straight ahead and lowest near ±90°."
)


def fisher_finding(results: Mapping[str, Mapping[Readout, HeadingTuning]]) -> Finding:
    """`results` holds every model's tuning for each of `TRANSLATION_SPEEDS`."""
    speeds = {motion: f"{TRANSLATION_SPEEDS[motion]} m/s" for motion in results}
    numbers = {motion: each(tunings, _numbers) for motion, tunings in results.items()}
    table = Table(
        ["", "Information ahead", "Sideways", "Best at (°)", "Prefer sideways", "Width (°)"],
        [
            [
                f"{name}, {speeds[motion]}",
                f"{own['information_ahead']:.2g}",
                f"{own['information_sideways']:.2g}",
                own["best_heading_deg"],
                own["prefer_sideways"],
                f"{own['width_deg']:.0f}",
            ]
            for motion, by_model in numbers.items()
            for name, own in labelled(by_model).items()
        ],
        "Fisher information per unit in 1/deg², within 15° of straight ahead and of ±90°; it "
        "ignores correlations between units. Sideways preferences lie within 30° of ±90°, where "
        "chance puts a third. Width is at half height.",
    )
    figure = _figure({speeds[motion]: labelled(tunings) for motion, tunings in results.items()})
    caption = "Level headings through a cloud of dots; 0° is straight ahead and 90° right."
    picture = Picture("fisher_information", figure, caption, vector=True)
    readouts = list(next(iter(results.values())))
    return Finding(
        Section("Heading discrimination", [MONKEY, table, picture]),
        {r: {"heading": {motion: numbers[motion][r] for motion in results}} for r in readouts},
        [
            f"Heading at {speeds[motion]}: unlike the monkey, {readouts[0].label} {difference}."
            for motion in results
            for difference in _unlike_the_monkey(numbers[motion][readouts[0]])
        ],
    )


def _numbers(tuning: HeadingTuning) -> dict[str, Any]:
    best = int(FINE_HEADINGS[tuning.information.argmax()])
    return {
        "information_ahead": tuning.near(0),
        "information_sideways": tuning.near(-90, 90),
        "best_heading_deg": best if tuning.information.any() else None,
        "prefer_sideways": Share.of(np.abs(np.abs(tuning.preferred) - 90) < 30),
        "width_deg": Spread.of(tuning.width),
        "by_heading": {"heading": FINE_HEADINGS, "information": tuning.information},
        "by_tuned_unit": {"preferred": tuning.preferred, "width": tuning.width},
    }


def _unlike_the_monkey(own: dict[str, Any]) -> list[str]:
    best, sideways, width = own["best_heading_deg"], own["prefer_sideways"], own["width_deg"].mean
    if best is None:
        return ["has no tuned units"]
    differences = {
        f"discriminates best at {best}°, off the fore-aft axis": 15 < abs(best) < 165,
        f"has no excess of sideways preferences, with {sideways}": sideways.fraction <= 1 / 3,
        f"has a mean tuning width of {width:.0f}°": not 90 <= width <= 180,
    }
    return [text for text, holds in differences.items() if holds]


def _figure(results: Mapping[str, Mapping[str, HeadingTuning]]) -> Figure:
    figure, grid = drawing.panels(len(results), 3, height=1.8 * len(results) + 0.5, sharex="col")
    for (information, peaks, widths), (speed, tunings) in zip(grid, results.items(), strict=True):
        for index, (name, tuning) in enumerate(tunings.items()):
            relative = tuning.information / (tuning.information.mean() or 1)
            information.plot(FINE_HEADINGS, relative, color=drawing.colour(index), label=name)
        information.set(ylabel="Information / its mean", ylim=(0, None))
        drawing.title(information, speed)
        preferred = {name: tuning.preferred for name, tuning in tunings.items()}
        drawing.histograms(peaks, preferred, np.arange(-180, 181, 20))
        peaks.set(ylabel="Units (%)")
        drawing.histograms(widths, {k: v.width for k, v in tunings.items()}, np.arange(0, 361, 20))
    compass = np.arange(-180, 181, 90)
    information.set(xlabel="Heading (°)", xticks=compass)
    peaks.set(xlabel="Preferred heading (°)", xticks=compass)
    widths.set(xlabel="Width at half height (°)", xticks=compass + 180)
    drawing.legend(figure, information)
    return figure
