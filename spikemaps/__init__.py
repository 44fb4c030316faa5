"""Brian2 models of how visual cortex organises itself, and a compiler that runs them fast."""

from typing import TYPE_CHECKING, Any

from spikemaps.errors import InputError, UnsupportedModel

if TYPE_CHECKING:
    from spikemaps.backends.compiler.simulation import fuse

__all__ = ["InputError", "UnsupportedModel", "fuse"]


def __getattr__(name: str) -> Any:
    # Brian2 and Numba take seconds to import, which `--help` should not pay.
    if name == "fuse":
        from spikemaps.backends.compiler.simulation import fuse

        return fuse
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
