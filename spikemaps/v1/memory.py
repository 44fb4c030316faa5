"""How much memory a model needs, worked out before any of it is taken."""

import math
from contextlib import suppress
from pathlib import Path

import psutil

from spikemaps.errors import InputError
from spikemaps.v1.geometry import TILE, Field
from spikemaps.v1.settings import V1Settings

_LIBRARIES = 350e6  # bytes for Python, Numba and the report
_BYTES_PER_SYNAPSE = 65  # at the peak of building Brian2's Synapses and compiling them
_BYTES_PER_PIXEL = 200  # patterns and their temporary arrays
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def _fields(settings: V1Settings) -> dict[str, tuple[Field, int]]:
    cortex, thalamus = settings.cortex, settings.thalamus
    return {
        "afferent": (Field(thalamus, cortex, settings.afferent.radius), settings.input.channels),
        "excitatory": (Field(cortex, cortex, settings.excitatory.radius), 1),
        "inhibitory": (Field(cortex, cortex, settings.inhibitory.radius), 1),
    }


def _covered(field: Field, widening: float = 0) -> float:
    """The source units in a field, taken as a disk that is `widening` cells wider."""
    return min(math.pi * (field.reach + 0.5 + widening / 2) ** 2, (field.source.side + TILE) ** 2)


def connection_estimate(settings: V1Settings) -> float:
    """Connections into V1, counting those that borders crop."""
    per_unit = sum(channels * _covered(field) for field, channels in _fields(settings).values())
    return settings.cortex.side**2 * per_unit


def bytes_needed(settings: V1Settings) -> float:
    """An estimate of a run's peak memory."""
    units, needed = (TILE * settings.cortex.tiles_across) ** 2, _LIBRARIES
    for name, (field, channels) in _fields(settings).items():
        if name != "excitatory" or settings.excitatory.learning_rate or settings.excitatory.random:
            # Whole tiles are stored, at both ends of a connection.
            widening = TILE * (1 + field.target.spacing / field.source.spacing)
            needed += 4 * units * channels * _covered(field, widening)
        if settings.spiking and name != "afferent":
            needed += _BYTES_PER_SYNAPSE * units * _covered(field)
    return needed + _BYTES_PER_PIXEL * settings.input.channels * settings.retina.side**2


def require_memory(settings: V1Settings) -> None:
    """Raise `InputError` if the model cannot fit."""
    needed, available = bytes_needed(settings), psutil.virtual_memory().available
    with suppress(OSError, ValueError):  # no container, or no limit on it
        available = min(available, int(_CONTAINER_LIMIT.read_text()))
    if needed - _LIBRARIES > available:
        raise InputError(
            f"Density {settings.density:g} with area {settings.area:g} needs about"
            f" {needed / 1e9:,.1f} GB of memory, and {available / 1e9:,.1f} GB is available. Lower"
            " either: memory grows as density⁴ × area²."
        )
