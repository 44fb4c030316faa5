"""Brian2 models of how visual cortex organises itself, and a compiler that runs them fast."""

from typing import TYPE_CHECKING

from spikemaps.errors import InputError, UnsupportedModel
from stimuli.lazy import exporting

if TYPE_CHECKING:
    from spikemaps.backends.compiler.buffers import SpikeTrain
    from spikemaps.backends.compiler.simulation import fuse

__all__ = ["InputError", "SpikeTrain", "UnsupportedModel", "fuse"]
__getattr__ = exporting(
    __name__,
    SpikeTrain="spikemaps.backends.compiler.buffers",
    fuse="spikemaps.backends.compiler.simulation",
)
