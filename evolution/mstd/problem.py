"""The MT→MSTd experiment as a problem for the search."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from evolution.mstd.comparison import write_comparison
from evolution.mstd.controls import counted
from evolution.mstd.prepare import prepare
from evolution.mstd.report import COMPARISON, write_report
from evolution.mstd.result import MSTdResult
from evolution.mstd.settings import RunSettings
from evolution.mstd.validation import validate
from evolution.search.evaluators import ScoreFunction
from evolution.search.finals import FINE_RETRAININGS, RETRAININGS
from evolution.search.problem import AbstractProblem, Findings, Layer
from evolution.search.scorer import Scorer
from evolution.search.user_function import UserFunction
from spikemaps.backends import find_backend
from spikemaps.errors import InputError
from spikemaps.genes import Genome
from spikemaps.mstd.dataset import load_dataset, require_same_stimuli
from spikemaps.mstd.digest import model_digests
from spikemaps.mstd.experiment import MSTdDraw, MSTdExperiment
from spikemaps.mstd.trial import StimulatedModel, check_backend
from spikemaps.runs.progress import Progress


class MSTdProblem(AbstractProblem):
    """Tune a model's plasticity so that MSTd learns a basis for MT's responses to optic flow.

    Parameters
    ----------
    *layers, **settings
        The experiment's settings, such as ``preset="poster"``. Later ones win.
    score
        Your own objective, for the search to use in place of the reconstruction score.
        ``score(mt, rates, weights)`` gets MT's activations (stimuli, MT units) and MSTd's rates in
        Hz (stimuli, cells) while the network is scored, and the weights (MT units, cells).
    objectives
        The names of several objectives. `score` then returns a number for each, in this order or
        as a dict.

    Examples
    --------
    >>> problem = MSTdProblem(score=lambda mt, rates, weights: -rates.mean())  # doctest: +SKIP
    """

    settings: RunSettings
    simulates = True
    analyses = (COMPARISON,)

    def __init__(
        self,
        *layers: Layer,
        score: Callable[[np.ndarray, np.ndarray, np.ndarray], Any] | None = None,
        objectives: Sequence[str] | None = None,
        **settings: Any,
    ) -> None:
        self._function = score
        self._load = lru_cache(1)(load_dataset)  # the searches of a sweep share their stimuli
        own = {"objectives": objectives or (["own"] if score else None)}
        super().__init__(own, *layers, settings)
        self._score()

    def _resolve(self, *layers: Layer) -> RunSettings:
        settings, self.dataset = prepare(*layers, load=self._load)
        if settings.objectives and not self._function:
            raise InputError(
                f"objectives is {list(settings.objectives)}, but no function scores them. From"
                " Python, give problem=MSTdProblem(score=..., objectives=...)."
            )
        return settings

    def _score(self) -> ScoreFunction | None:
        if self._function is None:
            return None
        function = UserFunction(self._function, "score", "mt", "rates", "weights")
        return ScoreFunction(function, self.settings.objectives)

    def check(self) -> None:
        check_backend(self.settings, self.dataset.pixels)

    def require_same_data(self, earlier: Mapping[str, Any], path: Path) -> None:
        require_same_stimuli(earlier["stimuli"].get("digest"), self.settings.stimuli, path)

    def digests(self) -> dict[str, str]:
        own = {"score": score.function.digest()} if (score := self._score()) else {}
        return model_digests(self.settings, self.dataset.pixels) | own

    def evaluator(self, digests: Mapping[str, str]) -> MSTdExperiment:
        return MSTdExperiment(self.settings, self.dataset, digests, self._score())

    def example(self) -> StimulatedModel:
        return self.evaluator({}).example()

    @property
    def name(self) -> str:
        return f"The model {self.settings.model}"

    @property
    def notes(self) -> Sequence[str]:
        return self.dataset.notes

    @property
    def default_folder(self) -> str:
        objective = "own" if self._function else self.settings.objective
        return f"runs/{self.settings.preset}-{objective}-seed{self.settings.seed}"

    @property
    def batch_size(self) -> int | None:
        return find_backend(self.settings.backend).batch_size

    @property
    def draws_at_once(self) -> int:
        return find_backend(self.settings.backend).runs_at_once

    @property
    def failure_score(self) -> float:
        return math.nan if self._function else 0.0  # an undefined correlation counts as 0

    @property
    def has_open_bounds(self) -> bool:
        return False  # they are part of the model

    @property
    def fine_step_tolerance(self) -> float | None:
        return None if self._function else 0.03

    @property
    def advice(self) -> str:
        return (
            "Raise --generations or, in a new folder, change the genes' bounds or the stimuli."
            f" These activate MT by {self.dataset.test.mean():.2g} on average, and the default"
            " ones by 0.19."
        )

    def test(self, winner: Genome, scorer: Scorer) -> Findings:
        """Whatever the search's objective, these are reconstruction scores, like the baselines.

        :meta private:
        """
        findings, files = validate(self.evaluator({}), winner, scorer)
        if self._function:
            for check, draws in {"validation": RETRAININGS, "fine_step": FINE_RETRAININGS}.items():
                scores = scorer.in_time([*map(MSTdDraw.of, draws)], [winner])
                findings["fitness"][check] = fmean(counted(only) for [only] in scores)
        return findings, files

    def result(self, path: Path) -> MSTdResult:
        return MSTdResult(path, self.settings.model)

    def write_report(self, result: MSTdResult, cores: int, progress: Progress) -> None:
        """A comparison that was made with other options stays, unless `networks` has changed.

        :meta private:
        """
        folder, wanted = result.folder, self.settings.networks
        earlier = folder.read_json(COMPARISON) if folder.has(COMPARISON) else None
        if cores and (earlier is None or earlier.get("networks_setting", wanted) != wanted):
            progress.say("Comparing with NMF")
            write_comparison(result, None, cores, (earlier or {}).get("further_models", ()))
            progress.note("Compared")
        elif not folder.has("report.html"):
            write_report(result)
