"""`python -m spikemaps v1`."""

from pathlib import Path
from typing import Annotated

from typer import Option


def v1(
    model: Annotated[
        str | None, Option(help="gcal (default), lissom, spiking, or the reduced l, al, gcl.")
    ] = None,
    iterations: Annotated[
        int | None, Option(help="Inputs to learn from.  [default: 20000; lissom: 10000]")
    ] = None,
    density: Annotated[
        float | None, Option(help="V1 units per unit length; the paper has 98.  [default: 48]")
    ] = None,
    area: Annotated[
        float | None, Option(help="V1's width; the paper has 1.5.  [default: 1]")
    ] = None,
    pattern: Annotated[
        str | None,
        Option(
            "--input",
            metavar="NAME|PATH",
            help="gaussians (default), round, signed, waves, disks, noise, natural, goggles, or an"
            " image or a folder of images.",
        ),
    ] = None,
    contrast: Annotated[
        float | None, Option(help="Of the inputs; 1 is 100%.  [default: 1; GCAL with waves: 0.1]")
    ] = None,
    prenatal: Annotated[
        int | None, Option(help="How many of the first iterations see retinal waves.")
    ] = None,
    upright: Annotated[
        bool, Option("--upright", help="Do not turn images at random, so that their bias shows.")
    ] = False,
    eyes: Annotated[int | None, Option(help="2 for an ocular dominance map.")] = None,
    lags: Annotated[int | None, Option(help="Frames of motion; 4 for a direction map.")] = None,
    periodic: Annotated[bool, Option("--periodic", help="Wrap all sheets into a torus.")] = False,
    seed: Annotated[int | None, Option(help="For inputs and weights.  [default: 0]")] = None,
    weight_seed: Annotated[int | None, Option(help="For the initial weights alone.")] = None,
    config: Annotated[
        Path | None, Option(help="A TOML file of settings, which these options override.")
    ] = None,
    out: Annotated[Path | None, Option(help="The run folder.  [default: runs/v1-MODEL]")] = None,
    threads: Annotated[
        int | None, Option(min=1, help="By default all cores for a large sheet.")
    ] = None,
    quiet: Annotated[bool, Option("--quiet", help="Show no progress.")] = False,
) -> None:
    """Grow a V1 map with GCAL, LISSOM or spiking GCAL.

    Run the same command again to continue a stopped run, or raise --iterations to extend one.
    """
    from spikemaps.settings import read_toml
    from spikemaps.v1.settings import V1Settings

    inputs = {
        "pattern": pattern,
        "contrast": contrast,
        "prenatal_iterations": prenatal,
        "rotate": False if upright else None,
        "eyes": eyes,
        "lags": lags,
    }
    options = {
        "model": model,
        "iterations": iterations,
        "density": density,
        "area": area,
        "periodic": periodic or None,
        "seed": seed,
        "weight_seed": weight_seed,
        "input": inputs,
    }
    settings = V1Settings.resolve(read_toml(config) if config else {}, options)

    from analysis.maps.measures import MapStatistics
    from spikemaps.v1.training import develop

    out = out or Path("runs") / f"v1-{settings.model}"
    summary = develop(settings, out, threads, quiet).summary
    headline, selectivity = MapStatistics(**summary["map"]).headline(), summary["mean_selectivity"]
    print(f"{headline} Mean selectivity {selectivity:.3f}.\nReport: {out / 'report.html'}")
