"""Optic flow, the MT code, retinal patterns and file readers, as plain arrays."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from stimuli.readers.flow import read_flow, read_flows
    from stimuli.readers.images import read_image
    from stimuli.readers.maps import read_orientation_map
    from stimuli.readers.tables import read_responses, read_table
    from stimuli.readers.video import read_video

__all__ = [
    "read_flow",
    "read_flows",
    "read_image",
    "read_orientation_map",
    "read_responses",
    "read_table",
    "read_video",
]

_READER_MODULES = {
    "read_flow": "flow",
    "read_flows": "flow",
    "read_image": "images",
    "read_orientation_map": "maps",
    "read_responses": "tables",
    "read_table": "tables",
    "read_video": "video",
}


def __getattr__(name: str) -> Any:
    # `--help` imports this package, and should not wait for NumPy or the decoders.
    if name in _READER_MODULES:
        return getattr(import_module(f"stimuli.readers.{_READER_MODULES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
