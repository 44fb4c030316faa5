"""The `python -m evolution.sweep` command."""

import tomllib
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from evolution import options
from evolution.mstd.settings import MSTdSweepSettings
from evolution.search.settings import SWEEP_GENERATIONS
from spikemaps import shell
from spikemaps.options import Config, settings_options
from spikemaps.reading import READING_OPTIONS

app = shell.new_app()


@app.command()
@settings_options(
    MSTdSweepSettings,
    *("seeds", "run.preset", "run.backend", "run.model"),
    *(f"run.stimuli.{name}" for name in READING_OPTIONS),
    size="sizes",
)
def sweep(
    kind: Annotated[str, Argument(metavar="SETTING|seeds|basis|stdp", help="What to vary.")],
    settings: dict[str, Any],
    values: Annotated[
        list[str] | None, Argument(help="The values that the setting takes, one after another.")
    ] = None,
    generations: Annotated[
        int | None,
        Option(help=f"How many generations each search runs for.  [default: {SWEEP_GENERATIONS}]"),
    ] = None,
    config: Config = None,
    out: Annotated[
        Path | None, Option(help="The folder of the sweep.  [default: runs/sweep-SETTING]")
    ] = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    parallel: Annotated[
        int | None,
        Option(help="How many searches run at once.  [default: enough to fill the cores]"),
    ] = None,
) -> None:
    """Repeat the MSTd search for each value of a setting, from several seeds.

    For example, `network.mstd 16 64` tries 16 and 64 MSTd cells. `seeds` varies only the seed.
    `basis` and `stdp` are the poster's sweeps, which vary the number of basis vectors and the shape
    of the STDP curve.

    Run the same command again to resume after a stop.
    """
    import pandas as pd

    from evolution.jobs.sweep import points_table, run_sweep

    out = out or Path(f"runs/sweep-{kind}")
    points = run_sweep(
        kind,
        out,
        config,
        values=values and [*map(_parsed, values)],
        workers=workers,
        scheduler=scheduler,
        parallel=parallel,
        generations=generations,
        **settings.pop("run"),
        **settings,
    )
    table = points_table(kind, points)
    print(pd.DataFrame(table.rows, columns=table.header).to_string(index=False))
    print(table.caption)
    print(f"Report: {out / 'report.html'}")


def _parsed(text: str) -> Any:
    """A value as a settings file would hold it. A word needs no quotes."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text


if __name__ == "__main__":
    shell.main(app)
