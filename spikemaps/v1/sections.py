"""Sections of the V1 report that show tuning, further maps, and a sheet model's parts."""

import numpy as np
import xarray as xr

from analysis.maps import figures, sheet_figures
from analysis.report import Picture, Section, Table
from spikemaps.v1 import probes
from spikemaps.v1.base import Model
from spikemaps.v1.inputs import retina_of
from spikemaps.v1.projection import Projection
from spikemaps.v1.sheet_model import FIRST, SheetModel
from stimuli.retina import gaussians

Unit = tuple[int, int]

_EYES = {1: [""], 2: [", left eye", ", right eye"]}
_CONTRASTS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8)  # from which the faintest is chosen


def example_units(preference: np.ndarray, selectivity: np.ndarray) -> list[Unit]:
    """In the middle of the sheet, the units that best stand for 0°, 45°, 90° and 135°."""
    fits = np.nan_to_num([selectivity * np.cos(preference - k * np.pi / 4) ** 40 for k in range(4)])
    border = len(preference) // 4
    middle = np.pad(np.ones(np.subtract(preference.shape, 2 * border)), border)
    if (fits * middle).any():  # otherwise a lesion has taken it
        fits *= middle
    return [divmod(int(fit.argmax()), len(preference)) for fit in fits]


def other_maps(maps: xr.Dataset) -> list[Section]:
    """Ocular dominance and direction, where `maps` has them."""
    sections = []
    if "ocular_dominance" in maps:
        figure = sheet_figures.ocular_dominance_figure(maps["ocular_dominance"].values)
        caption = "From the best grating shown to each eye alone. 0.5 is binocular."
        pictures = [Picture("ocular_dominance", figure, caption), *_joint_map(maps)]
        sections.append(Section("Ocular dominance", pictures))
    if "direction" in maps:
        direction, selectivity = maps["direction"].values, maps["direction_selectivity"].values
        figure = sheet_figures.direction_figure(direction, selectivity)
        caption = "From drifting gratings. 0° is rightwards and 90° upwards."
        sections.append(Section("Direction", [Picture("direction", figure, caption)]))
    return sections


def _joint_map(maps: xr.Dataset) -> list[Picture]:
    """Orientation under the borders of the eyes' columns, if there are any."""
    # These bring in scikit-learn, a slow import that only a run with two eyes needs.
    from analysis.manifolds.map_figures import joint_map_figure
    from analysis.manifolds.topography import crossing_angles

    preference, dominance = maps["preference"].values, maps["ocular_dominance"].values - 0.5
    with np.errstate(invalid="ignore"):  # at dead units
        angles, turned = (crossing_angles(preference, d) for d in (dominance, np.rot90(dominance)))
    if not (np.isfinite(angles).any() and np.isfinite(turned).any()):
        return []
    caption = (
        f"Iso-orientation lines cross the borders between the eyes at {np.nanmean(angles):.0f}° on"
        f" average. With one map turned by a right angle, they do so at {np.nanmean(turned):.0f}°."
    )
    return [Picture("joint", joint_map_figure(preference, dominance, angles), caption, vector=True)]


def tuning_section(model: Model, units: list[Unit]) -> Section:
    """Orientation tuning at three contrasts, from the faintest that all of `units` answer."""
    rows, columns = np.transpose(units)

    def is_answered(contrast: float) -> bool:
        responses = probes.tuning_curves(model, [contrast], orientations=4, phases=6)[1]
        return responses[0][:, rows, columns].any(axis=0).all()

    faintest = next(filter(is_answered, _CONTRASTS), _CONTRASTS[-1])
    contrasts = (faintest, round(faintest**0.5, 1), 1.0)
    angles, responses = probes.tuning_curves(model, contrasts, orientations=12, phases=6)
    curves = {f"Row {row}, column {column}": responses[..., row, column] for row, column in units}
    caption = "The settled responses of four units to sine gratings, each at its best phase."
    if not any(curve.any() for curve in curves.values()):
        caption += " No grating drives any of them above its threshold, even at full contrast."
    elif faintest > _CONTRASTS[0]:
        caption += " At lower contrasts, some or all of them are silent."
    figure = sheet_figures.tuning_figure(angles, contrasts, curves)
    return Section("Tuning", [Picture("tuning", figure, caption, vector=True)])


def sheet_sections(model: SheetModel, maps: xr.Dataset, units: list[Unit]) -> list[Section]:
    """Weights, responses, retinotopy, the maps of higher sheets, and the table of parts."""
    return [
        _weights(model, maps["preference"].values, units),
        _responses(model),
        *([_retinotopy(model)] if model.afferents() else []),
        *(_higher_map(model, name) for name in model.sheets if name != FIRST),
        _parts(model),
    ]


def _weights(model: SheetModel, preference: np.ndarray, units: list[Unit]) -> Section:
    eyes = model.settings.input.eyes
    mosaics = dict(m for each in model.projections.values() for m in _mosaics(each, eyes))
    caption = "The weights of 64 units spread over the sheet, each scaled to its own extreme."
    if model.settings.input.lags > 1:
        caption += " Those from the LGN are of the first lag."
    pictures = [Picture("weights", sheet_figures.weights_figure(mosaics), caption)]
    laterals = [p for p in model.projections.values() if p.source == p.target == FIRST]
    if laterals:
        longest = max(laterals, key=lambda projection: projection.radius)
        weights = {unit: longest.weights_to(*unit)[0] for unit in units}
        caption = (
            f"The {longest.name} weights into the unit at each cross. Brightness is the square root"
            " of the weight, and colour the orientation that its source prefers."
        )
        if np.isnan(preference).any():
            caption += " Dead units are grey."
        figure = sheet_figures.lateral_figure(preference, weights)
        pictures.append(Picture("lateral", figure, caption))
    return Section("Weights", pictures)


def _mosaics(projection: Projection, eyes: int) -> list[tuple[str, np.ndarray]]:
    fields = probes.sample_fields(projection)
    if projection.channels == 1:
        return [(projection.name, fields[0])]
    return [
        (f"{projection.name}{eye}, ON − OFF", own[0] - own[1])
        for eye, own in zip(_EYES[eyes], np.split(fields, eyes), strict=True)
    ]


def _responses(model: SheetModel) -> Section:
    settings = model.settings
    image = settings.input.contrast * gaussians(retina_of(settings), [(0, 0, np.pi / 4)])
    on, off = np.mean(np.split(model.lgn_response(image), settings.input.eyes), axis=0)[:2]
    stages = {
        "V1, initial": model.respond(image, settled=False),
        "V1, settled": model.respond(image),
        **{name: model.respond(image, sheet=name) for name in model.sheets if name != FIRST},
    }
    caption = (
        "Lateral connections sharpen the initial, afferent response into separate blobs. The"
        " retina and LGN are wider than the part of the visual field that V1 covers."
    )
    if settings.input.eyes > 1:
        caption += " The LGN's response is the mean of both eyes."
    figure = sheet_figures.responses_figure(image[0], on - off, stages, inches=2.3)
    return Section("Responses", [Picture("response", figure, caption)])


def _retinotopy(model: SheetModel) -> Section:
    figure = sheet_figures.retinotopy_figure({"": probes.retinotopy(model)})
    figure.set_size_inches(5, 5)
    caption = "The centres of gravity of the afferent weights, with neighbouring units joined."
    return Section("Retinotopy", [Picture("retinotopy", figure, caption)])


def _higher_map(model: SheetModel, name: str) -> Section:
    title = f"Orientation map of {name}"
    if model.grid.periodic:
        return Section(title, ["It is not measured, since gratings do not fit on a torus."])
    maps = probes.measure_maps(model, sheet=name)
    preference, selectivity, analysed = (
        maps[key].values for key in ("preference", "selectivity", "analysed")
    )
    if np.isnan(preference[analysed]).all():
        return Section(title, ["No grating drives any unit."])
    return Section(
        title, figures.map_section(preference, selectivity, analysed, f"map_{name}").content
    )


def _parts(model: SheetModel) -> Section:
    sheets = [
        [name, f"{each.side}×{each.side}", np.sum(~each.alive), "on" if each.homeostasis else "off"]
        for name, each in model.sheets.items()
    ]
    side, eyes = model.lgn.grid.side, _EYES[model.settings.input.eyes]
    lgn = [
        [f"lgn{eye}", f"{side}×{side}", np.sum(~alive), None]
        for eye, alive in zip(eyes, model.lgn.alive, strict=True)
    ]
    projections = [
        [
            *(name, f"{p.source} → {p.target}", float(p.radius)),
            -p.strength if p.inhibitory else p.strength,
            p.learning_rate if p.plastic else "off",
        ]
        for name, p in model.projections.items()
    ]
    return Section(
        "Parts",
        [
            Table(["Sheet", "Units", "Lesioned", "Homeostasis"], [*lgn, *sheets]),
            Table(
                ["Projection", "Joins", "Radius", "Strength", "Learning rate"],
                projections,
                "These are the present values. config.toml has those that the model began with.",
            ),
        ],
    )
