"""Optic flow, the MT code, retinal patterns and file readers, as plain arrays."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from stimuli.readers.images import read_image
    from stimuli.readers.video import read_video

__all__ = ["read_image", "read_video"]

_READER_MODULES = {
    "read_image": "images",
    "read_video": "video",
}


def __getattr__(name: str) -> Any:
    # `--help` imports this package, and should not wait for NumPy or the decoders.
    if name in _READER_MODULES:
        return getattr(import_module(f"stimuli.readers.{_READER_MODULES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
