"""Settings that every search has, whatever its problem."""

from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from spikemaps.backends import BackendName
from spikemaps.genes import Gene
from spikemaps.settings import Settings

COMMAND = "evolution.run"
SWEEP_GENERATIONS = 30


class SearchSettings(Settings):
    strategy: Literal["cma", "comma", "nsga2"] = Field(
        "cma",
        description="CMA-ES from the middle of every range; a (μ, λ) strategy from random points;"
        " or NSGA-II, the default for several objectives",
    )
    parents: int | None = Field(
        None,
        ge=1,
        description="μ, the number of parents; by default half the population, and in NSGA-II all",
    )
    step: float = Field(
        0.15, gt=0, le=1, description="The first mutation size, as a share of each gene's range"
    )
    timeout_s: float = Field(
        1800, gt=0, description="The seconds after which one evaluation counts as failed"
    )
    ranking_draws: int = Field(
        2,
        ge=0,
        le=100,
        description="How many draws rank the winner's genes. With 0 they are not ranked",
    )


class ProblemSettings(Settings):
    """The content of a run's config.toml. A problem may add to it."""

    seed: int = Field(0, ge=0, lt=2**63, description="Decides every random draw")
    generations: int = Field(
        250, ge=1, le=100_000, description="How many generations to search for"
    )
    population: int = Field(
        15, ge=2, le=4096, description="The number of individuals in each generation"
    )
    objectives: tuple[str, ...] | None = Field(
        None, min_length=1, description="The names of what your own score function returns"
    )
    search: SearchSettings = SearchSettings()
    start: dict[str, float] | None = Field(
        None,
        description="The genome to start from. A run folder stands for its winner",
    )
    genes: dict[str, Gene] = Field(default_factory=dict, description="Replaces the model's bounds")

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        names = self.objectives or ()
        if len({*names, *self.genes}) < len(names) + len(self.genes):
            raise ValueError(f"objectives is {[*names]}; give each a name that nothing else has.")
        if len(names) > 1 and self.search.strategy != "nsga2":
            raise ValueError(
                f"search.strategy is {self.search.strategy!r}, but several objectives need 'nsga2'."
            )
        for name, gene in self.genes.items():
            original = self.genes.get(gene.same_as or name)
            if original is None or original.same_as or original.unit != gene.unit:
                raise ValueError(
                    f"genes.{name}.same_as is {gene.same_as!r}. Name a gene with its own bounds,"
                    f" and with the unit {gene.unit!r}."
                )
        return self

    @property
    def kind(self) -> str:
        return kind_of(vars(self))

    @property
    def objective_names(self) -> tuple[str, ...]:
        return self.objectives or ("score",)

    @property
    def may_change(self) -> list[str]:
        """What may differ when a run is continued."""
        return ["generations", "search.timeout_s", "search.ranking_draws"]


class FunctionProblemSettings(ProblemSettings):
    problem: Literal["function"] = Field(
        "function", description="The script states it, as a Problem"
    )


class NetworkProblemSettings(ProblemSettings):
    problem: Literal["network"] = Field(
        "network", description="The script states it, as a NetworkProblem"
    )
    duration_s: float = Field(gt=0, description="The simulated seconds of one evaluation")
    backend: BackendName = Field("fused", description="What simulates the network")
    shared_inputs: tuple[str, ...] = Field(
        (), description="Groups whose spikes are drawn once, for all genomes of a generation"
    )
    vectorise: bool = Field(
        True, description="Let fused run several genomes in one kernel, if the network is small"
    )


class SweepSettings(Settings):
    """The content of a sweep's config.toml. `run` is what its searches have in common."""

    kind: str = Field(description="The setting that varies, or seeds")
    values: tuple[Any, ...] | None = Field(None, max_length=1000, description="Those that it takes")
    seeds: int = Field(3, ge=1, le=1000, description="Searches for each point")
    run: ProblemSettings = ProblemSettings()


def kind_of(settings: Mapping[str, Any]) -> str:
    """The kind of problem that these settings are of. Those of the first kind do not name it."""
    return settings.get("problem", "MSTd")
