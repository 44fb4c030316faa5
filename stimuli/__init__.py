"""Optic flow, the MT code, retinal patterns and file readers, as plain arrays."""

from typing import TYPE_CHECKING

from stimuli.lazy import exporting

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
__getattr__ = exporting(
    __name__,
    read_flow="stimuli.readers.flow",
    read_flows="stimuli.readers.flow",
    read_image="stimuli.readers.images",
    read_orientation_map="stimuli.readers.maps",
    read_responses="stimuli.readers.tables",
    read_table="stimuli.readers.tables",
    read_video="stimuli.readers.video",
)
