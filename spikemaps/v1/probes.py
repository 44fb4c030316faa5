"""Measure a model as an experimenter would. Nothing here learns or changes it."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import xarray as xr

from analysis.maps.measures import MapStatistics, map_statistics, vector_average
from spikemaps.errors import InputError
from spikemaps.maps import map_dataset
from spikemaps.v1.base import Model
from spikemaps.v1.geometry import Grid
from spikemaps.v1.inputs import retina_of
from spikemaps.v1.projection import Projection
from spikemaps.v1.sheet_model import FIRST, SheetModel
from spikemaps.v1.torus import unrolled
from stimuli.retina import grating

#: Gives the activity (images, side, side) of one sheet for several images.
Recorder = Callable[[Sequence[np.ndarray]], np.ndarray]

_PROBES, _SILENT = 50, 0.05  # V1 is silent if a smaller share of it answers any of so many inputs


def measure_maps(
    model: Model, orientations: int = 8, phases: int = 18, sheet: str = FIRST
) -> xr.Dataset:
    """Feature maps over (y, x) of the named `sheet`, from its afferent drive under sine gratings.

    Topographica shows 4 orientations, which pushes preferences away from those four and dents the
    histogram. A dead unit, which is lesioned or which no grating drives, has NaN for each
    preference and 0 for each selectivity.

    Parameters
    ----------
    model
        Any model of V1.
    orientations
        The number of evenly spaced orientations.
    phases
        The number of phases for each.
    sheet
        The name of the sheet.

    Returns
    -------
    xarray.Dataset
        `preference` in radians from 0 (horizontal) to π, `selectivity` from 0 to 1, and `analysed`,
        true where borders do not distort the map. With two eyes, `ocular_dominance`: the left eye's
        share of the drive. With lags, `direction` of motion in radians from 0 (rightwards) to 2π,
        and `direction_selectivity`.
    """
    grid, inputs = grid_of(model, sheet), model.settings.input
    if isinstance(model, SheetModel):
        if grid.periodic and sheet != FIRST:
            raise InputError(f"Gratings do not fit on a torus. To map {sheet}, use open borders.")
        model = unrolled(model)
        drives: Recorder = partial(model.drives, sheet=sheet)
    else:
        drives = model.drives
    angles = _grating_angles(model, orientations)
    peaks = _peak_responses(model, drives, angles, phases)
    dead = ~peaks.any(axis=0)
    maps = {"analysed": analysed_region(grid)}
    maps["preference"], maps["selectivity"] = vector_average(
        _either_direction(peaks, orientations), angles[:orientations]
    )
    maps["preference"][dead] = np.nan
    if inputs.lags > 1:
        directions = vector_average(peaks, angles + np.pi / 2, period=2 * np.pi)
        maps["direction"], maps["direction_selectivity"] = directions
        maps["direction"][dead] = np.nan
    if inputs.eyes == 2:
        left, right = (
            _peak_responses(model, drives, angles, phases, eye).max(axis=0)
            for eye in np.eye(2).reshape(2, 2, 1, 1, 1)
        )
        maps["ocular_dominance"] = left / np.where(left + right > 0, left + right, np.nan)
    return map_dataset(**maps).assign_coords({"y": -grid.centres, "x": grid.centres})


def judge_map(model: Model, maps: xr.Dataset) -> MapStatistics:
    """The statistics of the model's `maps`. If no map has formed, their note says what to do."""
    preference, analysed = maps["preference"].values, maps["analysed"].values
    if np.isnan(preference[analysed]).all():
        nan, note = np.nan, "V1 is dead: no grating drives any unit."
        return MapStatistics(0, nan, nan, nan, nan, nan, nan, note)
    statistics = map_statistics(preference, analysed)
    if not statistics.note:
        return statistics
    coming = range(model.iteration, model.iteration + _PROBES)
    answering = np.mean(sum(model.respond(model.inputs[k]) > 0 for k in coming) > 0)
    note = f"{statistics.note} No regular map has formed."
    if answering < _SILENT:
        note += (
            f" V1 is silent: {answering:.0%} of its units answer any of {_PROBES} inputs. Raise the"
            " contrast or lgn.gain."
        )
    return statistics.withheld(note)


def grid_of(model: Model, sheet: str = FIRST) -> Grid:
    """Where the units of the named sheet lie."""
    if isinstance(model, SheetModel):
        return model.named(sheet).grid
    if sheet != FIRST:
        raise InputError(f"sheet is {sheet!r}, but this model has only {FIRST!r}.")
    return model.grid


def recorder(model: Model, sheet: str = FIRST) -> Recorder:
    """Records the settled responses of the named sheet."""
    grid_of(model, sheet)
    respond = (
        partial(model.respond, sheet=sheet) if isinstance(model, SheetModel) else model.respond
    )
    return lambda images: np.array([respond(image) for image in images])


def analysed_region(grid: Grid) -> np.ndarray:
    """All of a small or periodic sheet; otherwise all but a border of up to 0.25."""
    border = 0 if grid.periodic else min(max(grid.width - 1, 0) / 2, 0.25)
    cells = math.floor(border / grid.spacing)
    return np.pad(np.ones((grid.side - 2 * cells,) * 2, bool), cells)


def tuning_curves(
    model: Model,
    contrasts: Sequence[float],
    orientations: int = 20,
    phases: int = 8,
    sheet: str = FIRST,
) -> tuple[np.ndarray, np.ndarray]:
    """Each unit's settled response to gratings, at its best phase.

    Parameters
    ----------
    model
        Any model of V1.
    contrasts
        Of the gratings, from 0 to 1.
    orientations
        The number of evenly spaced orientations.
    phases
        The number of phases for each.
    sheet
        The name of the sheet.

    Returns
    -------
    angles, responses : ndarray
        The angles are in radians, and the responses have the shape (contrasts, angles, y, x).
    """
    if np.ndim(contrasts) != 1 or not all(0 <= contrast <= 1 for contrast in contrasts):
        raise InputError(f"contrasts is {contrasts}. Give a list of numbers from 0 to 1.")
    angles = _grating_angles(model, orientations)
    peaks = (_peak_responses(model, recorder(model, sheet), angles, phases, c) for c in contrasts)
    return angles[:orientations], np.array([_either_direction(p, orientations) for p in peaks])


def retinotopy(model: SheetModel) -> np.ndarray:
    """Where each unit looks: the centre of gravity of its afferent weights.

    Parameters
    ----------
    model
        A model of sheets.

    Returns
    -------
    ndarray, shape (2, side, side)
        The x and the y, in sheet units.
    """
    weights = unrolled(model).afferents()[0].weights
    lgn = weights.field.source
    planes = np.meshgrid(lgn.centres + lgn.width, lgn.width - lgn.centres)  # kept positive
    stacks = (lgn.to_tiles(np.stack([plane] * weights.channels)) for plane in planes)
    centres = np.array([model.grid.from_tiles(weights(stack))[0] for stack in stacks])
    return np.where(centres > 0, centres - lgn.width, np.nan)  # a unit may have no weights left


def sample_fields(projection: Projection, count: int = 8) -> np.ndarray:
    """(channels, count, count, width, width) weights of evenly spread units, centred on each."""
    field = projection.field
    units = ((np.arange(count) + 0.5) * field.target.side / count).astype(int)
    width, border = 2 * field.reach + 1, [(0, 0), *[(field.reach, field.reach)] * 2]

    def centred(row: int, column: int) -> np.ndarray:
        weights = projection.weights_to(row, column)
        padded = (
            np.pad(weights, border, "wrap") if field.source.periodic else np.pad(weights, border)
        )
        return padded[:, field.centres[row] :, field.centres[column] :][:, :width, :width].copy()

    return np.moveaxis(
        np.array([[centred(row, column) for column in units] for row in units]), 2, 0
    )


def _grating_angles(model: Model, orientations: int) -> np.ndarray:
    """A model with lags tells a grating from its reverse, so it sees both."""
    turns = 2 if model.settings.input.lags > 1 else 1
    return np.arange(turns * orientations) * np.pi / orientations


def _either_direction(peaks: np.ndarray, orientations: int) -> np.ndarray:
    return peaks.reshape(-1, orientations, *peaks.shape[1:]).max(axis=0)


def _peak_responses(
    model: Model,
    record: Recorder,
    angles: np.ndarray,
    phases: int,
    contrast: float | np.ndarray = 1.0,
) -> np.ndarray:
    retina, cycle = retina_of(model.settings), np.arange(phases) * 2 * np.pi / phases

    def peak(angle: float) -> np.ndarray:
        images = [0.5 + contrast * (grating(retina, angle, phase) - 0.5) for phase in cycle]
        return record(images).max(axis=0, initial=0)

    return np.array([peak(angle) for angle in angles])
