"""The `python -m spikemaps` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from spikemaps import shell
from spikemaps.manifolds.command import learn
from spikemaps.v1.command import v1

app = shell.new_app("Grow and measure V1 maps, fit map and manifold models, and generate GPU code.")
app.command()(v1)
app.command()(learn)


@app.command()
def measure(
    path: Annotated[Path, Argument(help="Angles, a complex field, or single-condition responses.")],
    orientations: Annotated[
        str | None, Option(metavar="0,45,90,135", help="Of the conditions, in degrees.")
    ] = None,
    period: Annotated[float | None, Option(help="The angle that stands for 180°.")] = None,
    mask: Annotated[Path | None, Option(help="A file that is nonzero over the cortex.")] = None,
    variable: Annotated[str | None, Option(help="Which array, if the file has several.")] = None,
    smooth: Annotated[
        float | None, Option(help="σ in pixels.  [default: the least that the noise needs]")
    ] = None,
    out: Annotated[Path | None, Option(help="The run folder.  [default: runs/map-NAME]")] = None,
) -> None:
    """Count the pinwheels of your own orientation map, and draw it as the models' are drawn."""
    from analysis.maps.measures import MapStatistics
    from spikemaps.measure import measure_map

    out = out or Path("runs") / f"map-{path.resolve().stem}"
    angles = None if orientations is None else orientations.replace(",", " ").split()
    summary = measure_map(
        path, out, orientations=angles, period=period, mask=mask, variable=variable, smooth=smooth
    )
    print(f"{MapStatistics(**summary['map']).headline()}\nReport: {out / 'report.html'}")


@app.command()
def codegen(
    backend: Annotated[str, Option(metavar="genn|cuda")],
    out: Annotated[Path, Option(help="A new or empty folder.")],
    model: Annotated[str, Option(metavar="mstd|v1")] = "mstd",
) -> None:
    """Write a model's GeNN sources, or its CUDA kernel and PTX. No GPU is needed."""
    from spikemaps.codegen import generate_code

    print(f"Wrote {len(generate_code(backend, out, model))} files to {out}")


@app.command()
def doctor() -> None:
    """Try a tiny run on each back end, and say how to fix those that fail."""
    from spikemaps.doctor import diagnose

    usable = True
    for found in diagnose():
        print(f"{found.subject:<10}{'ok' if found.works else 'no':<4}{found.detail}", flush=True)
        usable &= found.works or found.subject not in ("packages", "fused")
    raise Exit(0 if usable else 1)


if __name__ == "__main__":
    shell.main(app)
