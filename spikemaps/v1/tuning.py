"""How units depend on the size and the phase of a grating. Nothing here changes a model."""

from collections.abc import Sequence
from numbers import Integral

import numpy as np
import xarray as xr

from analysis.maps.measures import vector_average
from spikemaps.errors import InputError
from spikemaps.v1.base import Model
from spikemaps.v1.inputs import retina_of
from spikemaps.v1.probes import grid_of, measure_maps, recorder
from spikemaps.v1.sheet_model import FIRST
from stimuli.retina import grating, grating_patch


def size_tuning(
    model: Model,
    units: Sequence[tuple[int, int]] | tuple[int, int],
    radii: Sequence[float],
    contrast: float = 1.0,
    phases: int = 8,
    sheet: str = FIRST,
) -> xr.Dataset:
    """Settled responses to disks of grating, at each unit's place and preferred orientation.

    Parameters
    ----------
    model
        Any model of V1.
    units
        The (row, column) of each unit of `sheet` to record from, or of a single one.
    radii
        Of the disks, in sheet units.
    contrast, phases
        Of the grating. The response is the mean over these many phases, as if it drifted.
    sheet
        The name of the sheet.

    Returns
    -------
    xarray.Dataset
        `response[unit, radius]`; `preferred_radius[unit]`; and `suppression[unit]`, the share of
        the peak response that the largest disk takes away. The last two are NaN for a silent unit.
    """
    grid, retina = grid_of(model, sheet), retina_of(model.settings)
    places = np.atleast_2d(np.array(units, object))
    if places.shape[1:] != (2,) or not all(isinstance(n, Integral) for n in places.flat):
        raise InputError(f"units is {units}. Give a list of (row, column) in whole numbers.")
    if outside := [tuple(unit) for unit in places if not set(unit) <= set(range(grid.side))]:
        raise InputError(
            f"There is no unit {outside[0]}. Rows and columns run from 0 to {grid.side - 1}."
        )
    if np.ndim(radii) != 1 or not len(radii) or min(radii) <= 0:
        raise InputError(f"radii is {radii}. Give a list of one or more that are above 0.")
    record, sizes = recorder(model, sheet), np.sort(radii)
    preference = np.nan_to_num(measure_maps(model, sheet=sheet)["preference"].values)

    def respond(row: int, column: int, radius: float) -> float:
        place = (grid.centres[column], -grid.centres[row], preference[row, column])
        patches = (grating_patch(retina, place, radius, phase) for phase in _cycle(phases))
        return record([0.5 + contrast * (patch - 0.5) for patch in patches])[:, row, column].mean()

    responses = np.array([[respond(y, x, radius) for radius in sizes] for y, x in places])
    peaks = np.where(responses.any(axis=1), responses.max(axis=1), np.nan)
    return xr.Dataset(
        {
            "response": (("unit", "radius"), responses),
            "preferred_radius": ("unit", np.where(peaks > 0, sizes[responses.argmax(1)], np.nan)),
            "suppression": ("unit", 1 - responses[:, -1] / peaks),
        },
        {"radius": sizes},
    )


def phase_tuning(
    model: Model, orientations: int = 8, phases: int = 16, sheet: str = FIRST
) -> xr.Dataset:
    """How much each unit's settled response follows the phase of its best grating.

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
        Over (y, x), and NaN for units that answer no grating. `modulation` is F1/F0: 0 for a unit
        that ignores phase, π/2 for a half-rectified sine, and at most 2. `selectivity` is that for
        orientation, of the mean over phase; a unit that answers everything has none.
    """
    record, retina = recorder(model, sheet), retina_of(model.settings)
    angles, cycle = _cycle(orientations) / 2, _cycle(phases)
    responses = np.array([record([grating(retina, a, phase) for phase in cycle]) for a in angles])
    means = responses.mean(axis=1)
    best = np.take_along_axis(responses, means.argmax(axis=0)[None, None], axis=0)[0]
    maps = {
        "modulation": 2 * vector_average(best, cycle, period=2 * np.pi)[1],
        "selectivity": vector_average(means, angles)[1],
    }
    answers = means.any(axis=0)
    return xr.Dataset({k: (("y", "x"), np.where(answers, v, np.nan)) for k, v in maps.items()})


def _cycle(steps: int) -> np.ndarray:
    return np.arange(steps) * 2 * np.pi / steps
