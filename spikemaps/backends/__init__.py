"""The ways to run the MT→MSTd experiment. All of them run the same Brian2 objects."""

from __future__ import annotations

import importlib
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, ClassVar, Protocol

if TYPE_CHECKING:
    import numpy as np

    from spikemaps.mstd.model import Values
    from spikemaps.mstd.rig import Outcome, Rig, Trial
    from spikemaps.mstd.settings import ExperimentSettings

BACKENDS = {
    "fused": "fused:FusedBackend",
    "brian": "brian:BrianBackend",
    "genn": "genn.backend:GennBackend",
    "genn-cpu": "genn.backend:GennBackend",
    "cuda": "cuda.backend:CudaBackend",
}


class Backend(Protocol):
    """Built once for an experiment and a number of stimuli, then run for any genomes."""

    rig: Rig
    batched: ClassVar[bool]  # whether it wants a whole generation at once

    def __init__(self, settings: ExperimentSettings, pixels: np.ndarray, stimuli: int) -> None: ...

    @staticmethod
    def check(settings: ExperimentSettings, pixels: np.ndarray) -> None:
        """Raise `InputError` at once if the back end cannot run this model on this machine."""

    def run(self, trial: Trial, individuals: Iterable[Values]) -> Iterator[Outcome]:
        """Simulate each individual from the model's start, with its own values set."""


def find_backend(name: str) -> type[Backend]:
    module, _, kind = BACKENDS[name].partition(":")
    return getattr(importlib.import_module(f"{__name__}.{module}"), kind)
