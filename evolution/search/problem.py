"""All that a search knows of what it tunes."""

import copy
import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from numbers import Real
from pathlib import Path
from typing import Any, ClassVar, Self

import xarray as xr

from evolution.search.report import write_report
from evolution.search.result import Result
from evolution.search.scorer import Scorer
from evolution.search.settings import ProblemSettings
from evolution.search.start import start_genome
from evolution.workers.local import Workers
from spikemaps.errors import InputError
from spikemaps.evaluation import Evaluator
from spikemaps.genes import Gene, Genome
from spikemaps.runs.progress import Progress
from spikemaps.settings import merge

Layer = Mapping[str, Any]  # nested settings, as a TOML file holds them
Findings = tuple[dict[str, Any], dict[str, xr.Dataset]]  # fields of the summary, and files by name


class AbstractProblem(ABC):
    """Genes, and a way to score them. It stays in the main process; its evaluator travels.

    Parameters
    ----------
    *layers
        Settings. Later ones win.

    Attributes
    ----------
    settings
        Fully resolved, with the genes.
    simulates
        Whether there is a time step, so that the winner is checked at a finer one.
    analyses
        The files that `write_report` adds, which a new winner makes out of date.
    """

    settings: ProblemSettings
    simulates: ClassVar[bool] = False
    analyses: ClassVar[tuple[str, ...]] = ()

    def __init__(self, *layers: Layer) -> None:
        self._configure(*layers)

    def with_settings(self, *layers: Layer, **settings: Any) -> Self:
        """The same problem with some settings changed, such as ``seed=1`` or ``genes={"x": 0}``."""
        return copy.copy(self)._configure(*self._layers, *layers, settings)

    def with_defaults(self, defaults: Layer, *layers: Layer) -> Self:
        """The same, with `defaults` for whatever neither the problem nor `layers` choose."""
        return copy.copy(self)._configure(defaults, *self._layers, *layers)

    def _configure(self, *layers: Layer) -> Self:
        self._layers = [_spelt_out(layer) for layer in layers]
        names = merge(*self._layers).get("objectives", ())
        several = not isinstance(names, str) and len(names) > 1
        strategy = {"search": {"strategy": "nsga2"}} if several else {}
        settings = self._resolve(strategy, *({**layer, "start": None} for layer in self._layers))
        starts = [layer["start"] for layer in self._layers if layer.get("start") is not None]
        start = start_genome(starts[-1], settings.genes) if starts else None
        self.settings = settings.model_copy(update={"start": start})
        return self

    @abstractmethod
    def _resolve(self, *layers: Layer) -> ProblemSettings:
        """The settings that `layers` add up to."""

    @abstractmethod
    def digests(self) -> dict[str, str]:
        """What stands for the model in a run folder. A run goes on only if each is unchanged, but
        for ``score``, which stands for Python code: there, unchanged scores are enough."""

    @abstractmethod
    def evaluator(self, digests: Mapping[str, str]) -> Evaluator:
        """What scores genomes. It is pickled once for each worker."""

    def example(self) -> Any:
        """The problem's `SimulatedNetwork`, with each gene in the middle of its range."""
        raise InputError("This problem has no network. Give a NetworkProblem or an MSTdProblem.")

    def check(self) -> None:  # noqa: B027 (most problems have nothing to check)
        """Raise `InputError` if the problem cannot run here. Nothing has been written yet."""

    def require_same_data(self, earlier: Mapping[str, Any], path: Path) -> None:  # noqa: B027
        """Explain how the `earlier` settings of the run in `path` differ, where keys would not."""

    @property
    def name(self) -> str:
        """Of the model, for messages."""
        return "The network"

    @property
    def notes(self) -> Sequence[str]:
        """What was read from the user's files, for the console and the report."""
        return ()

    @property
    def default_folder(self) -> str:
        return f"runs/{self.settings.kind}-seed{self.settings.seed}"

    @property
    def batch_size(self) -> int | None:
        """How many genomes the evaluator takes at once. None means all, as on a GPU."""
        return 1

    @property
    def draws_at_once(self) -> int:
        """How many draws it takes at once. If several, it gets them as a list."""
        return 1

    def scorer(self, workers: Workers) -> Scorer:
        """For `workers` that hold the evaluator."""
        return Scorer(workers, self.batch_size, self.draws_at_once)

    @property
    def failure_score(self) -> float:
        """What a failed retraining counts as. NaN leaves it out, and ranks its genome lower."""
        return math.nan

    @property
    def has_open_bounds(self) -> bool:
        """Whether the genes' bounds are the user's guess, so that a winner at one is suspect."""
        return len(self.settings.objective_names) == 1  # a front always runs out to the bounds

    @property
    def fine_step_tolerance(self) -> float | None:
        """How far the score may move at a finer step. None judges by the search's own gain."""
        return None

    @property
    def advice(self) -> str:
        """What to try when every finalist has failed."""
        return "Raise the generations or, in a new folder, change the genes' bounds."

    def test(self, winner: Genome, scorer: Scorer) -> Findings:
        """What else there is to find out about the winner. It is merged into the summary."""
        return {}, {}

    def result(self, path: Path) -> Result:
        """Open a finished run of this problem."""
        return Result(path)

    def write_report(self, result: Any, cores: int, progress: Progress) -> None:
        """Write what the run's report still lacks. With no `cores`, leave out slow analyses."""
        if not result.folder.has("report.html"):
            write_report(result)


def _spelt_out(layer: Layer) -> Layer:
    """Genes may be given as a `Gene`, or as the number at which to fix one."""
    if not isinstance(genes := layer.get("genes"), Mapping):
        return layer
    return {**layer, "genes": {name: _gene_table(gene) for name, gene in genes.items()}}


def _gene_table(gene: Any) -> Any:
    if isinstance(gene, Real) or hasattr(gene, "dim"):
        return {"low": gene, "high": gene, "scale": "linear", "same_as": ""}
    return gene.as_dict() if isinstance(gene, Gene) else gene
