"""Brian2 models of how visual cortex organises itself, and a compiler that runs them fast."""

from typing import TYPE_CHECKING

from spikemaps.shadows import refuse_shadow

refuse_shadow("stimuli")

from spikemaps.errors import InputError, UnsupportedModel  # noqa: E402
from stimuli.lazy import exporting  # noqa: E402

if TYPE_CHECKING:
    from spikemaps.backends.compiler.buffers import SpikeTrain
    from spikemaps.backends.compiler.simulation import fuse

__all__ = ["InputError", "SpikeTrain", "UnsupportedModel", "fuse"]
__getattr__ = exporting(
    __name__,
    SpikeTrain="spikemaps.backends.compiler.buffers",
    fuse="spikemaps.backends.compiler.simulation",
)
