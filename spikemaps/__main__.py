"""The `python -m spikemaps` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from spikemaps import shell
from spikemaps.manifolds.command import learn
from spikemaps.measure.command import measure
from spikemaps.v1.command import v1

app = shell.new_app(
    "Run Brian2 scripts faster, grow and measure V1 maps, fit map and manifold models, and generate"
    " GPU code."
)
app.command()(v1)
app.command()(learn)
app.command()(measure)


@app.command(context_settings={"allow_interspersed_args": False})
def run(
    script: Annotated[Path, Argument(metavar="SCRIPT", help="A Python script that uses Brian2.")],
    arguments: Annotated[
        list[str] | None,
        Argument(metavar="ARGS", help="The arguments that are passed on to the script."),
    ] = None,
    threads: Annotated[
        int | None,
        Option(help="How many threads a large network uses.  [default: as many as are fastest]"),
    ] = None,
) -> None:
    """Run an unedited Brian2 script on the fused device."""
    shell.restore_signals()  # the script and Brian2 handle Ctrl+C as they always do
    from spikemaps.scripts.run import run_script

    run_script(script, arguments or [], threads)


@app.command()
def codegen(
    backend: Annotated[str, Option(metavar="genn|cuda", help="The back end to write code for.")],
    out: Annotated[Path, Option(help="A new or empty folder, which receives the files.")],
    model: Annotated[
        str,
        Option(
            metavar="mstd|v1|stdp|MODULE:NAME",
            help="A built-in model, or a problem of your own that a module defines.",
        ),
    ] = "mstd",
) -> None:
    """Write a model's GeNN sources, or its CUDA kernel and PTX. No GPU is needed."""
    from spikemaps.codegen import generate_code

    print(f"Wrote {len(generate_code(backend, out, model))} files to {out}")


@app.command()
def doctor() -> None:
    """Try each back end, say how to fix those that fail, and advise which to use."""
    from spikemaps.cores import usable_cores
    from spikemaps.doctor import advice, diagnose

    usable = True
    for found in diagnose():
        print(f"{found.subject:<10}{'ok' if found.works else 'no':<4}{found.detail}", flush=True)
        usable &= found.works or found.subject not in ("packages", "fused")
    print(advice(usable_cores()))
    raise Exit(0 if usable else 1)


if __name__ == "__main__":
    shell.main(app)
