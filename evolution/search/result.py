"""A finished search."""

import html
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
import xarray as xr

from evolution.search.history import History
from evolution.search.settings import (
    COMMAND,
    FunctionProblemSettings,
    NetworkProblemSettings,
    ProblemSettings,
    kind_of,
)
from spikemaps.errors import InputError
from spikemaps.genes import complete
from spikemaps.runs.storage import RunFolder

FRONT, SENSITIVITY = "front.nc", "sensitivity.nc"
_CHECKS = {
    "validation": "on a fresh draw",
    "fine_step": "at a fifth of the time step",
    "test": "on the test set",
}


class Result:
    """What a search found. Opening its folder runs none of its code.

    A run of the MSTd experiment opens as an `MSTdResult`, which can also simulate its winner.

    Parameters
    ----------
    path
        The run folder.

    Attributes
    ----------
    settings, summary
        The contents of config.toml and summary.json.
    problem
        What was searched, if this result came from `evolve`; otherwise None.
    """

    _kinds: ClassVar[dict[str, type["Result"]]] = {}
    _settings_types: ClassVar[Mapping[str, type[ProblemSettings]]] = {
        "function": FunctionProblemSettings,
        "network": NetworkProblemSettings,
    }

    def __init_subclass__(cls) -> None:
        Result._kinds |= dict.fromkeys(vars(cls).get("_settings_types", ()), cls)

    def __new__(cls, path: Path | str | None = None, *_: Any, **__: Any) -> Self:
        """Like `Path`, this chooses the subclass that suits its argument."""
        if cls is Result and path is not None:
            kind = kind_of(RunFolder(path, COMMAND).read_summary()["settings"])
            return super().__new__(cls._kinds.get(kind, cls))  # type: ignore[return-value]
        return super().__new__(cls)

    def __init__(self, path: Path | str) -> None:
        self.folder, self._name = RunFolder(Path(path).absolute(), COMMAND), str(path)
        self.summary: dict[str, Any] = self.folder.read_summary()
        self.problem: Any = None
        if "genome" not in self.summary:
            raise InputError(f"The run in {path} has not finished. Run its command again first.")
        if (kind := kind_of(self.summary["settings"])) not in self._settings_types:
            raise InputError(
                f"{path} holds a search of a {kind} problem, and this needs one of"
                f" {' or '.join(self._settings_types)}. Name another folder."
            )
        self.settings: Any = self.folder.read_settings(self._settings_types[kind])

    @property
    def genome(self) -> dict[str, float]:
        """The winner, by gene name and in each gene's unit, without genes that copy another.

        With several objectives, it is the member of the `front` that comes nearest to the best
        value of each.
        """
        genes = self.settings.genes
        values = complete(self.summary["genome"], genes)
        return {name: value for name, value in values.items() if not genes[name].same_as}

    @property
    def scores(self) -> pd.DataFrame:
        """The winner's mean on five fresh draws, and at a finer step. Each objective has a row."""
        rows = self.summary.get("objectives") or {"score": self.summary["fitness"]}
        return pd.DataFrame.from_dict(rows, orient="index", dtype=float)

    @property
    def warnings(self) -> list[str]:
        """A sentence for each check that the winner failed."""
        failures = self.summary["failures"]
        failed = [
            f"The winner failed {where} ({failures[check]}), so its score is not to be trusted."
            for check, where in _CHECKS.items()
            if check in failures
        ]
        return failed + self.summary.get("warnings", [])

    @property
    def history(self) -> xr.Dataset:
        """The `genomes`, `fitness` and `failure` of each generation and individual."""
        history = History.load(self.folder).as_dataset(self.settings)
        return history.isel(generation=slice(self.summary["generations"]))

    @property
    def front(self) -> pd.DataFrame:
        """The genomes that no other beats in every objective, as rows of genes and scores."""
        if not self.folder.has(FRONT):
            raise InputError(f"{self.folder.path} has one objective, and so no front. Use genome.")
        front = self.folder.read_dataset(FRONT)
        columns = [*front.gene.values, *front.objective.values]
        return pd.DataFrame(np.hstack([front.genomes, front.fitness]), columns=columns)

    @property
    def ranking(self) -> pd.DataFrame:
        """How the score changes when one gene of the winner is lowered or raised by a quarter of
        its range, or as far as its bound. The gene that matters most comes first. The change is
        -inf where the genome then fails."""
        if not self.folder.has(SENSITIVITY):
            raise InputError(
                f"{self.folder.path} has no ranking of its genes. Extend the run by a generation,"
                " with search.ranking_draws above 0."
            )
        change = self.folder.read_dataset(SENSITIVITY).change
        table = change.stack(column=("objective", "move")).to_pandas()
        assert isinstance(table, pd.DataFrame)
        return table.droplevel("objective", axis=1) if change.sizes["objective"] == 1 else table

    def measures(self) -> dict[str, float]:
        """The numbers by which a sweep sets runs side by side.

        :meta private:
        """
        return {str(name): float(value) for name, value in self.scores["validation"].items()}

    def __repr__(self) -> str:
        scores = ", ".join(f"{name} {value:.4g}" for name, value in self.scores.validation.items())
        return f"<Result of {self.summary['generations']} generations in {self._name}: {scores}>"

    def _repr_html_(self) -> str:
        """For notebooks. pandas escapes all text."""
        units = [gene.unit_label for gene in self.settings.genes.values() if not gene.same_as]
        genome = pd.DataFrame(
            {"value": self.genome, "unit": dict(zip(self.genome, units, strict=True))}
        )
        lines = [repr(self).strip("<>"), *(f"Warning: {line}" for line in self.warnings)]
        tables = (table.to_html(float_format="{:.4g}".format) for table in (self.scores, genome))
        return "".join([*(f"<p>{html.escape(line)}</p>" for line in lines), *tables])
