"""The `python -m evolution.compare` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from evolution import options
from spikemaps import shell
from spikemaps.errors import InputError

app = shell.new_app()


@app.command()
def compare(
    folders: Annotated[
        list[Path], Argument(metavar="DIR...", help="The folders of one or more finished searches.")
    ],
    networks: Annotated[
        int | None,
        Option(
            help="How many networks to train with the winning genome, whose cells are then pooled."
            "  [default: the run's own setting]"
        ),
    ] = None,
    workers: options.Workers = None,
    baseline: Annotated[
        list[str] | None,
        Option(
            metavar="sparse|tica",
            help="A further model to compare with. You may repeat this option.",
        ),
    ] = None,
    model: Annotated[
        str | None,
        Option(
            metavar="MODULE:FUNCTION",
            help="If the run used a model of your own, name it here to allow its code to run.",
        ),
    ] = None,
    out: Annotated[
        Path | None,
        Option(help="The folder for the report on several runs.  [default: runs/side-by-side]"),
    ] = None,
) -> None:
    """Compare what an MSTd run's winner learned with NMF, the monkey and the published models.

    Given several runs, which may be of any problem, it instead sets their scores, settings and
    winners side by side.
    """
    if len(folders) > 1:
        if networks or baseline:
            raise InputError("--networks and --baseline are for one run. Leave them out.")
        _side_by_side(folders, out or Path("runs/side-by-side"))
        return
    if out:
        raise InputError(
            "--out is for several runs. Leave it out, since one run's report goes into its folder."
        )
    from evolution import comparison
    from evolution.mstd.report import verdict_line

    numbers = comparison.compare(folders[0], networks, workers, baseline or (), model)
    for sentence in numbers["disagreements"]:
        print(sentence)
    print(verdict_line(numbers["verdict"]))
    print(f"Report: {folders[0] / 'report.html'}")


def _side_by_side(folders: list[Path], out: Path) -> None:
    from evolution.jobs.side_by_side import cell, compare_runs

    print(compare_runs(folders, out).drop("gene").map(cell).to_string())
    print(f"Report: {out / 'report.html'}")


if __name__ == "__main__":
    shell.main(app)
