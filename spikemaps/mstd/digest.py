"""Recognise a user's model by what it computes, so that a run never mixes two versions of it."""

import hashlib
import json
import re
from typing import Any

import brian2
import numpy as np
from brian2.synapses.synapses import SynapticPathway

from spikemaps.backends.inspection import is_regular, synapse_ends
from spikemaps.mstd.model import Expression, middle
from spikemaps.mstd.rig import build_model
from spikemaps.mstd.settings import ExperimentSettings
from spikemaps.mstd.trained import resumable
from spikemaps.seeds import global_generators_from, stream


def model_digest(settings: ExperimentSettings, pixels: np.ndarray) -> str:
    """Changes with equations, constants, wiring and start values, but not with comments, layout
    or the rest of the builder's module. Empty for the built-in model."""
    if settings.model == ExperimentSettings().model:
        return ""
    model, rng = build_model(settings, pixels), stream(settings.seed, "digest")
    with global_generators_from(rng):
        start = Expression(model, settings.genes)(middle(settings.genes), rng)
    built = resumable({key: variable.get_value() for key, variable in model.variables.items()})
    # Without the objects' names, since Brian2 numbers unnamed ones by what else exists.
    parts = [[name, _summary(values)] for (_, name), values in (built | start).items()]
    parts += filter(None, map(_content, model.network.sorted_objects))
    text = "".join(sorted(json.dumps(part, sort_keys=True) for part in parts))
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _content(obj: Any) -> list[Any]:
    match obj:
        case brian2.NeuronGroup():
            texts = (obj.events, obj.event_codes, obj.state_updater.method_choice, obj._refractory)
            return [len(obj), *map(_code, texts), _equations(obj.user_equations), _constants(obj)]
        case brian2.Synapses():
            equations = {**obj.equations, **(obj.event_driven or {})}
            return [*map(_summary, synapse_ends(obj)), _equations(equations), _constants(obj)]
        case SynapticPathway():
            return [obj.prepost, _code(obj.code), _summary(obj.variables["delay"].get_value())]
    return [_code(obj.abstract_code), obj.when, obj.clock.dt_] if is_regular(obj) else []


def _equations(equations: Any) -> dict[str, Any]:
    return {
        name: [equation.type, _code(equation.expr and equation.expr.code), sorted(equation.flags)]
        for name, equation in equations.items()
    }


def _constants(group: Any) -> dict[str, Any]:
    values = {name: getattr(v, "values", v) for name, v in (group.namespace or {}).items()}
    return {name: _summary(v) for name, v in values.items() if np.asarray(v).dtype.kind in "biuf"}


def _code(code: Any) -> Any:
    """Text without comments and layout, a number, or a mapping of those."""
    if isinstance(code, dict):
        return {name: _code(text) for name, text in code.items()}
    if isinstance(code, str):
        return re.sub(r"#.*|[\s;]", "", code)
    return _summary(code) if isinstance(code, np.ndarray) else None


def _summary(values: Any) -> str:
    """Computed arrays count to four digits, which the rounding of another CPU leaves alone."""
    numbers = np.ravel(np.asarray(values, float))
    if (numbers == numbers[:1]).all():
        return " ".join(f"{number:.7g}" for number in numbers[:1])
    return f"{numbers.size} {np.abs(numbers).mean():.4g} {numbers.std():.4g}"
