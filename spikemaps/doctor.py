"""Find out which back ends work on this machine, by a tiny run of each."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import packages_distributions

import numpy as np

from spikemaps.backends import BACKENDS
from spikemaps.errors import InputError
from spikemaps.genes import middle
from spikemaps.mstd.dataset import pixels_of
from spikemaps.mstd.settings import ExperimentSettings
from spikemaps.mstd.trial import Trial, check_backend, new_backend, run_trial

_TINY = {"network": {"mstd": 4, "inhibitory": 4}}
_CORE_SECONDS, _HOST_SECONDS = 0.088, 0.001  # for an individual, as measured on an AMD Zen 5
_WAVE, _WAVE_SECONDS = 264, 1.5  # the individuals that an H100 holds, and an estimate of their time


@dataclass(frozen=True)
class Diagnosis:
    subject: str
    works: bool
    detail: str  # if it does not work, the cause and the fix


def diagnose() -> Iterator[Diagnosis]:
    yield _check_packages()
    yield from map(_check_backend, BACKENDS)


def advice(cores: int) -> str:
    """Which back end suits which population of the default MSTd experiment."""

    def gain(population: int) -> float:
        cpu = _CORE_SECONDS * math.ceil(population / cores)
        return cpu / (_WAVE_SECONDS + _HOST_SECONDS * population)

    least = next((size for size in range(2, _WAVE + 1) if gain(size) > 1), None)
    opening = f"For the default MSTd experiment on {cores} core{'s' * (cores > 1)}, use fused"
    verdict = f"{opening} for any population: an H100 would be no faster."
    if least is not None:
        verdict = (
            f"{opening} for a population under {least}. From there on, or for a sweep of as many"
            f" individuals, cuda on an H100 would be faster, {gain(_WAVE):.1f} times at {_WAVE}."
        )
    return (
        f"{verdict} This is an estimate, since cuda has not run on a GPU; benchmarks/gpu.py"
        " measures it."
    )


def _check_packages() -> Diagnosis:
    owners = packages_distributions()
    for package in ("stimuli", "analysis", "evolution"):
        for other in set(owners.get(package, ())) - {"spikemaps"}:
            return Diagnosis(
                "packages",
                False,
                f"The distribution {other!r} also installs a package named {package}, which mixes"
                " with ours. Install spikemaps in an environment of its own.",
            )
    return Diagnosis("packages", True, "no other package shares a name with ours")


def _check_backend(name: str) -> Diagnosis:
    began = time.perf_counter()
    try:
        rate = _tiny_run(ExperimentSettings.resolve(_TINY, {"backend": name}))
    except InputError as error:
        return Diagnosis(name, False, str(error))
    except Exception as error:  # one broken back end must not hide the others
        return Diagnosis(name, False, f"{error!r}. Reinstall spikemaps in a new environment.")
    if not rate > 0:
        return Diagnosis(name, False, f"It ran, but MSTd fired at {rate} Hz. Please report this.")
    return Diagnosis(
        name, True, f"MSTd fired at {rate:.0f} Hz ({time.perf_counter() - began:.0f} s)"
    )


def _tiny_run(settings: ExperimentSettings) -> float:
    pixels = pixels_of(1800)
    check_backend(settings, pixels)
    backend = new_backend(settings, pixels, 2)
    model = backend.simulated.model
    values = model.gene_map(model.genes)(middle(model.genes), np.random.default_rng(0))
    trial = Trial(np.full((2, len(pixels)), 0.1), training=1, seed=0)
    [recording] = run_trial(backend, trial, [values])
    return float(recording.rates.mean())
