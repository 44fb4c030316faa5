"""The report of a run."""

from collections.abc import Mapping, Sequence
from typing import Any

from analysis.mstd import mosaics
from analysis.mstd.figures import basis_figure, reconstruction_figure
from analysis.mstd.mechanisms import added_mechanisms, rule_label
from analysis.mstd.sections.circuit import circuit_section
from analysis.mstd.sections.verdict import QUESTION
from analysis.mstd.verdict import qualified
from analysis.report import Picture, Report, Section, Table, with_notes
from evolution.mstd.circuit import Circuit
from evolution.mstd.result import MSTdResult
from evolution.search.report import course_picture, genome_sections, scores_table, warning_sections

COMPARISON = "comparison.json"
_BASELINES = {
    "translation_only": "Trained on translations only",
    "untrained": "Untrained network",
    "mean": "Mean training pattern",
    "uniform": "Spatial mean of the stimulus",
    "kmeans": "Nearest k-means centre",
    "blocks": "Wired blocks, untuned",
    "tuned_blocks": "Wired blocks, tuned",
    "nmf": "NMF with fitted coefficients",
}
_CONTROLS = (
    "The controls show what the score is worth. Translations only is the same genome, trained on"
    " flow that is uniform over the view. The spatial mean knows each direction's strength but no"
    " place. k-means stores as many whole patterns as there are cells. Blocks are 3 × 3 regions ×"
    " 7 directions, whatever the number of cells. They are placed by hand, and rebuilt as W·Wᵀv."
    " Tuned blocks have the sharpness of direction tuning that scores best on the training stimuli."
)
_OWN = "Those are reconstruction scores. The search itself maximised your own, which follow."


def mechanisms_of(summary: Mapping[str, Any]) -> tuple[str, ...]:
    """What the run's network adds to plain STDP-H."""
    return added_mechanisms(summary["settings"]["network"])


def score_rows(summary: Mapping[str, Any]) -> list[tuple[str, float]]:
    """The scores of a run beside its baselines. An older folder has fewer of those."""
    fitness, baselines = summary["fitness"], summary["baselines"]
    mechanisms = mechanisms_of(summary)
    label = rule_label(mechanisms) if mechanisms else "Evolved STDP-H"
    return [
        (f"{label}, test set", fitness["test"]),
        *((f"{name}, test set", baselines[k]) for k, name in _BASELINES.items() if k in baselines),
        (f"{label}, five retrainings", fitness["validation"]),
        ("The same at a fifth of the time step", fitness["fine_step"]),
    ]


def verdict_line(verdict: Mapping[str, Any]) -> str:
    """The `verdict` of comparison.json, to print."""
    answer = qualified(verdict["answer"], verdict["mechanisms"])
    return f"{QUESTION} {answer}. {verdict['explanation']}"


def stored_verdict(result: MSTdResult) -> str:
    """The run's `verdict_line`, or nothing if it has not been compared with its controls."""
    numbers = result.folder.read_json(COMPARISON) if result.folder.has(COMPARISON) else {}
    added = {"mechanisms": mechanisms_of(result.summary)}  # which an older verdict does not name
    return verdict_line(numbers["verdict"] | added) if "verdict" in numbers else ""


class RunReport:
    """The sections that every run has, among which those of the comparison take their place."""

    def __init__(
        self, result: MSTdResult, circuit: Circuit, baselines: Mapping[str, float]
    ) -> None:
        self._folder = result.folder
        self._notes = result.summary.get("read", [])
        mechanisms = mechanisms_of(result.summary)
        self._label = rule_label(mechanisms)
        self._opening = [
            *warning_sections(result),
            circuit_section(circuit.populations, circuit.pathways, mechanisms),
        ]
        self._results = [_scores(result, baselines), _learned(result)]
        self._closing = genome_sections(result)

    def sections(
        self, verdict: Sequence[Section] = (), comparison: Sequence[Section] = ()
    ) -> list[Section]:
        return [*self._opening, *verdict, *self._results, *comparison, *self._closing]

    def write(self, verdict: Sequence[Section] = (), comparison: Sequence[Section] = ()) -> None:
        title = f"{self._label} from MT to MSTd: {self._folder.path.resolve().name}"
        report = Report(title, self.sections(verdict, comparison))
        self._folder.write_report(with_notes(report, self._notes))


def write_report(result: MSTdResult) -> None:
    """The report without the comparison."""
    RunReport(result, Circuit(result), result.summary["baselines"]).write()


def _scores(result: MSTdResult, baselines: Mapping[str, float]) -> Section:
    settings, generations = result.settings, result.summary["generations"]
    own: list[str | Table] = [_OWN, scores_table(result)] if settings.objectives else []
    failures = [
        f"The {check.replace('_', ' ')} network failed ({reason}), which counts as 0."
        for check, reason in result.summary["failures"].items()
    ]
    rows = score_rows({**result.summary, "baselines": baselines})
    return Section(
        "Scores",
        [
            f"{generations} generations of {settings.population} on the {settings.preset} preset,"
            f" with seed {settings.seed}, the {settings.objective} objective and stimuli from"
            f" {settings.stimuli.source}. The test set holds {len(result.best.test_mt)} stimuli"
            " that played no part in the search.",
            Table(["", "Score"], rows, _CONTROLS if "blocks" in baselines else ""),
            *failures,
            *own,
            course_picture(result),
        ],
    )


def _learned(result: MSTdResult) -> Section:
    best, code = result.best, result.code
    rebuilt = best.test_rates.values @ result.weights.T
    return Section(
        "The winner's weights",
        [
            Picture(
                "basis",
                basis_figure(result.weights, code),
                f"Each MSTd cell's weights after training. {mosaics.legend(code)}",
                vector=True,
            ),
            Picture(
                "reconstruction_examples",
                reconstruction_figure(best.test_mt.values, rebuilt, code),
                "Test stimuli as MT codes them, and as weights × spike rates rebuild them.",
                vector=True,
            ),
        ],
    )
