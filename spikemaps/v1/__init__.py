"""LISSOM, GCAL and a spiking GCAL: sheets of V1 units that grow feature maps.

>>> from spikemaps import v1
>>> model = v1.build(v1.V1Settings(model="gcal", density=48))
>>> model.train(10_000)
>>> preference = v1.measure_maps(model)["preference"]
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from spikemaps.v1.probes import measure_maps
    from spikemaps.v1.settings import V1Settings
    from spikemaps.v1.spiking import frozen_network
    from spikemaps.v1.training import build, develop, load

__all__ = ["V1Settings", "build", "develop", "frozen_network", "load", "measure_maps"]

_MODULES = {"V1Settings": "settings", "frozen_network": "spiking", "measure_maps": "probes"}


def __getattr__(name: str) -> Any:
    # `--help` imports this package, and should not wait for Numba.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES.get(name, 'training')}"), name)
