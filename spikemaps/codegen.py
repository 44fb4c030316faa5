"""Write the GPU code of a model, with no GPU present."""

from importlib import import_module
from pathlib import Path
from typing import Literal, Protocol, runtime_checkable

import brian2

from spikemaps import v1
from spikemaps.backends.simulated import SimulatedNetwork
from spikemaps.compiler.brian_state import preferences
from spikemaps.errors import InputError
from spikemaps.mstd.dataset import load_dataset
from spikemaps.mstd.experiment import MSTdExperiment
from spikemaps.mstd.settings import ExperimentSettings
from spikemaps.settings import Settings


@runtime_checkable
class _Problem(Protocol):
    def example(self) -> SimulatedNetwork: ...


class _Request(Settings):
    backend: Literal["genn", "cuda"]


def generate_code(backend: str, out: Path | str, model: str | _Problem = "mstd") -> list[Path]:
    """Write a GeNN project, or a CUDA kernel and its PTX, and return the files.

    Parameters
    ----------
    backend
        ``"genn"`` or ``"cuda"``.
    out
        A new or empty folder.
    model
        A `NetworkProblem` or an `MSTdProblem`, or ``"module:name"`` to import one. The code is that
        of one evaluation, with each gene in the middle of its range. ``"mstd"`` stands for the
        default experiment. ``"v1"`` is the spiking V1 with frozen weights, answering one input.
        ``"stdp"`` is the V1 that learns by STDP-H, through its first 200 inputs.

    Returns
    -------
    list of Path
        The files that were written.

    Examples
    --------
    >>> generate_code("cuda", "kernel", problem)  # doctest: +SKIP
    """
    request, out = _Request.resolve({"backend": backend}), Path(out)
    write_sources = import_module(f"spikemaps.backends.{request.backend}.codegen").write_sources
    networks = {
        "v1": (v1.frozen_network, 200 * brian2.ms),
        "stdp": (v1.stdp_network, 10 * brian2.second),
    }
    if isinstance(model, str) and model in networks:
        with preferences({"codegen.target": "numpy"}):
            return write_sources(*networks[model], out)
    shown = _problem(model).example()
    shared = {"replayed": shown.shared_inputs()} if request.backend == "cuda" else {}
    return write_sources(lambda: shown.network, shown.duration, out, **shared)


def _problem(model: str | _Problem) -> _Problem:
    if model == "mstd":
        settings = ExperimentSettings()
        return MSTdExperiment(settings, load_dataset(settings.stimuli, settings.protocol))
    found, cause = model, "is not a problem"
    if isinstance(model, str) and ":" in model:
        module, _, name = model.partition(":")
        try:
            found = getattr(import_module(module.removesuffix(".py")), name)
        except (ImportError, AttributeError, ValueError, TypeError) as error:
            cause = f"cannot be loaded: {str(error).rstrip('.')}"
    if isinstance(found, type) or not isinstance(found, _Problem):
        raise InputError(
            f"model is {model!r:.200}, which {cause}. Give mstd, v1, stdp, or module:name for"
            " a NetworkProblem or an MSTdProblem in a module that is installed or in this folder."
        )
    return found
