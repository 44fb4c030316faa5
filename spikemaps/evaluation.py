"""What passes between a search and whatever scores its genomes."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np

from spikemaps.errors import InputError
from spikemaps.genes import Genome
from spikemaps.seeds import stream

FINE_STEP = 5  # the check for numerical artefacts divides the time step by this


@dataclass(frozen=True)
class Draw:
    """Names the random numbers of an evaluation. Genomes on one draw are compared fairly."""

    purpose: str
    number: int
    fine: bool = False  # simulate at a fraction of the time step
    verify: bool = field(default=False, kw_only=True)  # make the evaluator's own costly checks too

    def stream(self, seed: int, part: str) -> np.random.Generator:
        """A generator that follows from `seed`, the purpose, the number and `part` alone."""
        return stream(seed, f"{self.purpose} {part}", self.number)


@dataclass(frozen=True)
class Score:
    """Higher is better. A genome that failed scores -inf, and `failure` says why."""

    value: Any  # a float, or an array with one for each objective
    failure: str = ""
    seconds: float = 0.0  # spent simulating
    recording: Any = None  # what the simulation left, if the draw asked to keep it

    @classmethod
    def failed(cls, reason: str) -> Self:
        return cls(-math.inf, reason)


Evaluator = Callable[[Draw, Sequence[Genome]], list[Score]]


def as_draws(given: Draw | Sequence[Draw]) -> Sequence[Draw]:
    """An evaluator of networks also takes several draws, and scores the genomes on each in turn."""
    return [given] if isinstance(given, Draw) else given


def call_all(scorings: Iterable[Callable[[], Score]], threads: int) -> list[Score]:
    """Call each, in order or on several threads. Only a few wait at once, as each holds results."""
    if threads == 1:
        return [scoring() for scoring in scorings]
    with ThreadPoolExecutor(threads) as pool:
        futures = []
        for scoring in scorings:
            futures.append(pool.submit(scoring))
            if len(futures) > 2 * threads:
                futures[-2 * threads - 1].result()
        return [future.result() for future in futures]


def divergence(state: Mapping[tuple[str, str], np.ndarray]) -> str:
    """The failure of a network with this `state`; empty if it is finite."""
    for (owner, name), values in state.items():
        if not np.isfinite(values).all():
            return f"{owner}.{name} {'is NaN' if np.isnan(values).any() else 'diverged'}"
    return ""


def edited_model(name: str, path: Path) -> InputError:
    return InputError(
        f"{name} has changed since {path} began, in its equations, constants, wiring or start"
        " values. Undo the change, or search in a new folder."
    )


def require_same_in_worker(
    found: Mapping[str, str], digests: Mapping[str, str], builder: str
) -> None:
    """Refuse a model whose digests, as `found` in a worker, are not the main process's."""
    if any(digests[key] != digest for key, digest in found.items()):
        raise InputError(
            f"A worker builds another model from {builder} than this process does. Workers import"
            " it from disk, so restart Python after an edit, and on a cluster copy it to every"
            " node. A builder's random numbers must come from Brian2, from its `rng` or from a"
            " generator with a fixed seed."
        )
