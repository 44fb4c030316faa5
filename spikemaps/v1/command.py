"""`python -m spikemaps v1`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from spikemaps.errors import InputError
from spikemaps.options import Config, Quiet, settings_options
from spikemaps.settings import merge, read_toml
from spikemaps.v1.settings import V1Settings

if TYPE_CHECKING:
    from spikemaps.v1.base import Model


@settings_options(
    V1Settings,
    *("model", "iterations", "density", "area", "periodic", "seed", "weight_seed"),
    *("input.contrast", "input.eyes", "input.lags", "input.variable"),
    input="input.pattern",
    prenatal="input.prenatal_iterations",
)
def v1(
    settings: dict[str, Any],
    upright: Annotated[
        bool, Option("--upright", help="Do not turn images at random, so that their bias shows.")
    ] = False,
    parent: Annotated[
        Path | None,
        Option("--from", help="Branch from this run folder's model, to rear it in another way."),
    ] = None,
    config: Config = None,
    out: Annotated[Path | None, Option(help="The run folder.  [default: runs/v1-MODEL]")] = None,
    threads: Annotated[
        int | None,
        Option(min=1, help="How many threads to use.  [default: all cores for a large sheet]"),
    ] = None,
    quiet: Quiet = False,
) -> None:
    """Grow a V1 map with GCAL, LISSOM, spiking GCAL or STDP-H.

    Run the same command again to continue a stopped run, or raise --iterations to extend one.
    The defaults are GCAL's; other models and inputs change some of them.
    """
    turning = {"input": {"rotate": False}} if upright else {}
    given = merge(read_toml(config) if config else {}, settings, turning)
    start = _branch(parent, given, threads) if parent else V1Settings.resolve(given)

    from analysis.maps.measures import MapStatistics
    from spikemaps.v1.training import develop

    chosen = start if isinstance(start, V1Settings) else start.settings
    out = out or Path("runs") / f"v1-{chosen.model}{'-branch' if parent else ''}"
    summary = develop(start, out, threads, quiet).summary
    headline, selectivity = MapStatistics(**summary["map"]).headline(), summary["mean_selectivity"]
    print(f"{headline} Mean selectivity {selectivity:.3f}.\nReport: {out / 'report.html'}")


def _branch(parent: Path, given: dict[str, Any], threads: int | None) -> "Model":
    from spikemaps.v1.loading import branch

    model = branch(parent, threads, **given)
    if model.settings.iterations <= model.iteration:
        raise InputError(
            f"iterations is {model.settings.iterations}, and {parent} has already learned"
            f" {model.iteration}. Give a higher total with --iterations."
        )
    return model
