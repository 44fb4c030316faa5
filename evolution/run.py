"""The `python -m evolution.run` command."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from evolution import options
from evolution.mstd.settings import RunSettings
from spikemaps import shell
from spikemaps.options import Config, settings_options
from spikemaps.reading import READING_OPTIONS

app = shell.new_app()


@app.command()
@settings_options(
    RunSettings,
    *("generations", "population", "seed", "preset", "objective", "backend", "model"),
    *("stimuli.field_of_view", "stimuli.frame_rate"),
    *(f"stimuli.{name}" for name in READING_OPTIONS),
    stimuli="stimuli.source",
)
def run(
    settings: dict[str, Any],
    config: Config = None,
    out: Annotated[
        Path | None, Option(help="The run folder.  [default: runs/PRESET-OBJECTIVE-seedN]")
    ] = None,
    start: Annotated[
        Path | None, Option(metavar="DIR", help="Start from the winner of this earlier run.")
    ] = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    compare: Annotated[bool, Option(help="End with the comparison with NMF.")] = True,
) -> None:
    """Evolve the STDP-H parameters of a spiking MT-MSTd network, and compare it with NMF.

    Run the same command again to resume after a stop, or raise --generations to extend a run. A
    preset changes some of the defaults.
    """
    from evolution.jobs.search import evolve
    from evolution.mstd.report import score_rows, stored_verdict

    settings["start"] = start
    result: Any = evolve(
        out, config, workers=workers, scheduler=scheduler, compare=compare, **settings
    )
    for name, score in score_rows(result.summary):
        print(f"{name:<40}{score:7.3f}")
    if verdict := stored_verdict(result):
        print(verdict)
    print(f"Report: {result.folder.path / 'report.html'}")


if __name__ == "__main__":
    shell.main(app)
