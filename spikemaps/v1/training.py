"""Grow a map in a run folder, with snapshots, checkpoints and a report."""

import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from analysis.maps.measures import MapStatistics, similarity
from analysis.maps.movie import development_movie
from spikemaps.errors import InputError
from spikemaps.runs.lifecycle import open_run
from spikemaps.runs.progress import Progress
from spikemaps.runs.storage import RunFolder
from spikemaps.v1 import checkpoint
from spikemaps.v1.base import Model, require_progress
from spikemaps.v1.loading import COMMAND, build
from spikemaps.v1.probes import judge_map, measure_maps
from spikemaps.v1.report import build_report
from spikemaps.v1.settings import V1Settings

MOVIE = "development.gif"
_STATUS_SECONDS, _CHECKPOINT_SECONDS = 5, 30


@dataclass(frozen=True)
class Development:
    """A finished run, as `develop` and `save` return it."""

    model: Model  #: The trained model.
    maps: xr.Dataset  #: Its preference and selectivity, as in `map.nc`.
    history: xr.Dataset  #: The maps at each snapshot and their stability, as in `history.nc`.
    summary: dict[str, Any]  #: The statistics of the map, as in `summary.json`.


def develop(
    model: V1Settings | Model,
    out: Path | str,
    threads: int | None = None,
    quiet: bool = False,
    *,
    iterations: int | None = None,
) -> Development:
    """Train a model in the folder `out`, or continue the run that is there.

    A run that was stopped, killed or extended gives exactly the result of an unbroken one.

    Parameters
    ----------
    model
        Settings, of which only `iterations` may differ from the folder's. Or any model, which is
        trained in place. To continue a run, it must be as that run began, or be the model that was
        last saved there or loaded from there.
    out
        Receives `map.nc`, `history.nc`, `checkpoint.nc`, `summary.json`, the report and the movie.
    threads
        For a model built from settings. See `SheetModel`.
    quiet
        Write progress to `run.log` only.
    iterations
        The number of inputs to have learned in all. By default, that of the settings.

    Returns
    -------
    Development
        Its `model`, `maps`, `history` and `summary` are those in the folder.
    """
    is_users = isinstance(model, Model)
    trained = model if isinstance(model, Model) else build(model, threads)
    if iterations is None:
        iterations = max(trained.settings.iterations, trained.iteration)
    settings = V1Settings.resolve(trained.settings.as_dict(), {"iterations": iterations})
    if settings.iterations < trained.iteration:
        raise InputError(
            f"iterations is {iterations}, but the model has already learned {trained.iteration}."
            " Give the total, and not the number still to come."
        )
    notes = trained.inputs.notes  # bad images are refused before the folder is touched
    origin = checkpoint.digest(trained.state())

    def check(folder: RunFolder) -> None:
        if is_users:
            checkpoint.require_related(folder, trained, origin)
        checkpoint.require_continuable(folder, trained, settings.iterations)

    with open_run(
        out, COMMAND, settings, may_change={"iterations"}, check=check, quiet=quiet
    ) as run:
        folder, progress = run.folder, run.progress
        for note in notes:
            progress.say(note)
        if checkpoint.has_moved_on(folder, trained, origin):
            trained.snapshots[trained.iteration] = _snapshot(measure_maps(trained))
            checkpoint.save(folder, trained, origin)
        elif folder.has(checkpoint.NAME):
            checkpoint.restore(folder, trained)
            origin = checkpoint.mark(folder, "origin")
            progress.say(f"Continuing from iteration {trained.iteration}.")
        else:
            trained.snapshots[trained.iteration] = _snapshot(measure_maps(trained))
        checkpoint.forget(folder, trained)
        _train(trained, settings.iterations, origin, folder, progress)
        checkpoint.remember(folder, trained)

        maps = measure_maps(trained)
        statistics = judge_map(trained, maps)
        history = _history(trained, maps, statistics)
        summary = _summary(trained, maps, history, statistics)
        run.finish(summary, {"map.nc": maps, "history.nc": history}, outdated=[MOVIE])
        progress.say("Measuring tuning and writing the report.")
        folder.write_report(build_report(trained, maps, history, summary))
        frames = (history[name].values for name in ("iteration", "preference", "selectivity"))
        folder.write_bytes(MOVIE, development_movie(*frames))
    return Development(trained, maps, history, summary)


def save(model: Model, out: Path | str, quiet: bool = True) -> Development:
    """Write any model as it stands into the run folder `out`, with its maps and its report.

    `load` reads it back. Saving again replaces the model's earlier state there, but a folder that
    holds another model is refused. `Model.train` measures no maps, so the history and the movie
    skip what was learned by it. Train with `develop` to record that.

    Parameters
    ----------
    model
        Any model of V1.
    out
        The run folder.
    quiet
        Write progress to `run.log` only.

    Returns
    -------
    Development
        Its `model`, `maps`, `history` and `summary` are those in the folder.
    """
    return develop(model, out, quiet=quiet, iterations=model.iteration)


def _train(model: Model, total: int, origin: str, folder: RunFolder, progress: Progress) -> None:
    reported, saved = model.iteration, model.iteration if folder.has(checkpoint.NAME) else None
    next_status = time.monotonic() + _STATUS_SECONDS
    next_checkpoint = time.monotonic() + _CHECKPOINT_SECONDS
    with progress.bar("Iteration", total, model.iteration):
        while model.iteration < total:
            before = model.iteration
            model.train(1)
            require_progress(model, before)
            if model.iteration % model.settings.snapshot_interval == 0:
                model.snapshots[model.iteration] = _snapshot(measure_maps(model))
            now = time.monotonic()
            if now >= next_status or model.iteration == total:
                status = f"selectivity {model.snapshots[max(model.snapshots)][1].mean():.3f}"
                progress.advance(status, by=model.iteration - reported)
                reported, next_status = model.iteration, now + _STATUS_SECONDS
            if now >= next_checkpoint:
                checkpoint.save(folder, model, origin)
                # On a slow disk, saving still takes no more than a twentieth of the time.
                pause = max(_CHECKPOINT_SECONDS, 20 * (time.monotonic() - now))
                saved, next_checkpoint = model.iteration, time.monotonic() + pause
    if saved != model.iteration:
        checkpoint.save(folder, model, origin)


def _snapshot(maps: xr.Dataset) -> np.ndarray:
    """(2, side, side) preference and selectivity."""
    return np.array([maps["preference"], maps["selectivity"]])


def _history(model: Model, maps: xr.Dataset, statistics: MapStatistics) -> xr.Dataset:
    # The last is not kept with the model, so that an extended run equals an unbroken one.
    snapshots = model.snapshots | {model.iteration: _snapshot(maps)}
    preferences, selectivities = np.swapaxes(list(snapshots.values()), 0, 1)
    final = np.where(maps["analysed"], maps["preference"], np.nan)
    # Without a map there is no stability: a V1 that never changes would count as perfectly stable.
    stability = [
        np.nan if statistics.note or np.isnan(p + final).all() else similarity(p, final)
        for p in preferences
    ]
    return xr.Dataset(
        {
            "preference": (("iteration", "y", "x"), preferences),
            "selectivity": (("iteration", "y", "x"), selectivities),
            "stability": ("iteration", stability),
        },
        {"iteration": list(snapshots), **maps.coords},
    )


def _summary(
    model: Model, maps: xr.Dataset, history: xr.Dataset, statistics: MapStatistics
) -> dict[str, Any]:
    analysed = maps["analysed"].values
    return {
        "model": model.settings.model,
        "iterations": model.iteration,
        "units": model.grid.side**2,
        "connections": model.count_connections(),
        "map": statistics.as_dict(),
        "mean_selectivity": float(maps["selectivity"].values[analysed].mean()),
        "mean_stability": float(history["stability"].mean()),
    } | ({"read": model.inputs.notes} if model.inputs.notes else {})
