"""Choose the winner on fresh stimuli, then test it once, beside its baselines."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr
from threadpoolctl import threadpool_limits

from analysis.mstd.nmf import fit_nmf
from analysis.mstd.objectives import score
from evolution.workers import Workers
from spikemaps.errors import InputError
from spikemaps.mstd.experiment import Draw, Experiment, Score
from spikemaps.mstd.model import Genome
from spikemaps.mstd.trained import state_dataset
from spikemaps.storage import RunFolder

RETRAININGS = [Draw("validation", number) for number in range(5)]
TEST = Draw("test", 0, test=True)


def hold_finals(
    experiment: Experiment, finalists: Sequence[Genome], folder: RunFolder, workers: Workers
) -> dict[str, Any]:
    """Write the winning network, and return the fields of the summary."""
    retrained = list(zip(*workers.score(RETRAININGS, finalists), strict=True))
    means = [_mean(scores) for scores in retrained]
    if all(s.failure for scores in retrained for s in scores):
        reasons = Counter(s.failure for scores in retrained for s in scores)
        raise InputError(
            f"Every finalist failed ({reasons.most_common(1)[0][0]}). Raise --generations or, in a"
            " new folder, change the genes' bounds or search.timeout_s."
        )
    winner = finalists[int(np.argmax(means))]
    checks = [TEST, replace(TEST, learning=False), *(replace(d, fine=True) for d in RETRAININGS)]
    test, untrained, *fine = (scores[0] for scores in workers.score(checks, [winner]))
    if test.outcome is None:
        raise InputError(f"The winner's test {test.failure}. Raise search.timeout_s and run again.")
    dataset = experiment.dataset
    best = {
        "weights": (("mt", "mstd"), test.outcome.weights),
        "test_mt": (("stimulus", "mt"), dataset.test),
        "test_rates": (
            ("stimulus", "mstd"),
            test.outcome.rates[dataset.training :],
            {"units": "Hz"},
        ),
    }
    folder.write_dataset("best.nc", xr.Dataset(best))
    folder.write_dataset("network.nc", state_dataset(test.outcome.state))
    named = {"test": [test], "untrained": [untrained], "fine_step": fine}
    return {
        "fitness": {"validation": max(means), "test": _mean([test]), "fine_step": _mean(fine)},
        "baselines": {
            "untrained": _mean([untrained]),
            **_baselines(experiment, test.outcome.weights),
        },
        "failures": {
            name: s.failure for name, scores in named.items() for s in scores if s.failure
        },
        "genome": dict(winner),
        "mt_code_known": dataset.code is not None,
    }


def training_stimuli(experiment: Experiment, draw: Draw) -> np.ndarray:
    return experiment.trial(draw).activations[: experiment.dataset.training]


def _mean(scores: Sequence[Score]) -> float:
    """A network that failed has no defined correlation, which counts as 0."""
    return float(np.mean([0.0 if score.failure else score.value for score in scores]))


def _baselines(experiment: Experiment, weights: np.ndarray) -> dict[str, float]:
    settings, test = experiment.settings, experiment.dataset.test
    training = training_stimuli(experiment, TEST)
    with threadpool_limits(1):  # the rounding of sums depends on the number of threads
        nmf = fit_nmf(training, weights.shape[1], settings.seed)
        rebuilt = nmf.coefficients(test) @ nmf.basis.T
    mean = np.broadcast_to(training.mean(axis=0), test.shape)
    return {
        "mean": score(test, mean, settings.objective),
        "nmf": score(test, rebuilt, settings.objective),
    }
