"""LISSOM, GCAL and a spiking GCAL: sheets of V1 units that grow feature maps.

>>> from spikemaps import v1
>>> model = v1.build(v1.V1Settings(model="gcal", density=48))
>>> model.train(10_000)
>>> preference = v1.measure_maps(model)["preference"]
"""

from typing import TYPE_CHECKING

from stimuli.lazy import exporting

if TYPE_CHECKING:
    from spikemaps.v1.probes import measure_maps
    from spikemaps.v1.settings import V1Settings
    from spikemaps.v1.spiking import frozen_network
    from spikemaps.v1.training import build, develop, load

__all__ = ["V1Settings", "build", "develop", "frozen_network", "load", "measure_maps"]
__getattr__ = exporting(
    __name__,
    V1Settings="spikemaps.v1.settings",
    build="spikemaps.v1.training",
    develop="spikemaps.v1.training",
    frozen_network="spikemaps.v1.spiking",
    load="spikemaps.v1.training",
    measure_maps="spikemaps.v1.probes",
)
