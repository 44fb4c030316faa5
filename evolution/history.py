"""Every individual that a search has tried. As `history.nc`, it is also the checkpoint."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import xarray as xr

from evolution.genome import GenomeSpace
from spikemaps.mstd.experiment import Score
from spikemaps.storage import RunFolder

FILE = "history.nc"


@dataclass
class History:
    """One entry per generation: points (individuals, genes), fitness, and reasons for failure."""

    points: list[np.ndarray] = field(default_factory=list)
    fitness: list[np.ndarray] = field(default_factory=list)
    failures: list[list[str]] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.points)

    @property
    def best(self) -> float:
        return float(np.max(self.fitness, initial=-np.inf))

    def add(self, points: np.ndarray, scores: Sequence[Score]) -> None:
        self.points.append(points)
        self.fitness.append(np.array([score.value for score in scores]))
        self.failures.append([score.failure for score in scores])

    @classmethod
    def load(cls, folder: RunFolder) -> Self:
        if not folder.has(FILE):
            return cls()
        saved = folder.read_dataset(FILE)
        return cls(
            list(saved.points.values), list(saved.fitness.values), saved.failure.values.tolist()
        )

    def save(self, folder: RunFolder, space: GenomeSpace) -> None:
        each, points = ("generation", "individual"), np.array(self.points)
        variables = {
            "fitness": (each, self.fitness, {"comment": "-inf if it failed; see failure"}),
            "failure": (each, np.array(self.failures, dtype=object)),
            "genomes": ((*each, "gene"), space.values(points), {"comment": "units: config.toml"}),
            "points": (
                (*each, "gene"),
                points,
                {"comment": "the genomes as the strategy saw them"},
            ),
        }
        folder.write_dataset(FILE, xr.Dataset(variables, coords={"gene": space.names}))
