"""A search for the genome that a Python function scores best."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from evolution.search.evaluators import FunctionEvaluator, ScoreFunction
from evolution.search.problem import AbstractProblem, Layer
from evolution.search.settings import FunctionProblemSettings
from evolution.search.user_function import UserFunction
from spikemaps.errors import InputError
from spikemaps.genes import Gene
from spikemaps.settings import suggest


class Problem(AbstractProblem):
    """Genes, and any function that scores them.

    Parameters
    ----------
    genes
        By name.
    score
        ``score(genome, rng)`` returns a number, and higher is better. `genome` is a dict of plain
        numbers, each in its gene's unit. `rng` is a NumPy generator, from which all that is random
        should come; the genomes of one generation get equal ones. NaN marks a genome as failed.
    objectives
        The names of several objectives. `score` then returns a number for each, in this order or
        as a dict.
    **settings
        Any that `evolve` takes, such as ``population=30``.

    Examples
    --------
    >>> from evolution import Gene, Problem
    >>> genes = {"x": Gene(low=-5, high=5), "y": Gene(low=0.1, high=10)}
    >>> problem = Problem(genes=genes, score=lambda g, rng: -((g["x"] * g["y"] - 2) ** 2))
    """

    def __init__(
        self,
        genes: Mapping[str, Gene],
        score: Callable[[dict[str, float], np.random.Generator], Any],
        objectives: Sequence[str] | None = None,
        **settings: Any,
    ) -> None:
        self._function = score
        self._names = [*genes] if isinstance(genes, Mapping) else []
        super().__init__({"genes": genes, "objectives": objectives}, settings)
        self._score()

    def _resolve(self, *layers: Layer) -> FunctionProblemSettings:
        settings = FunctionProblemSettings.resolve(*layers)
        for name in sorted(settings.genes.keys() - self._names):
            raise InputError(
                f"genes has {name!r}, which is not a gene; {suggest(name, self._names)}"
            )
        return settings

    def _score(self) -> UserFunction:
        return UserFunction(self._function, "score", "genome", "rng")

    def digests(self) -> dict[str, str]:
        return {"score": self._score().digest()}

    def evaluator(self, digests: Mapping[str, str]) -> FunctionEvaluator:
        score = ScoreFunction(self._score(), self.settings.objectives)
        return FunctionEvaluator(self.settings, score)
