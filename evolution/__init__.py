"""The evolutionary search for STDP-H parameters: `evolve`, and `Result` to use what it found."""

from typing import TYPE_CHECKING

import spikemaps  # noqa: F401 (it explains a shadowed `stimuli`)
from stimuli.lazy import exporting

if TYPE_CHECKING:
    from evolution.job import evolve
    from evolution.result import Result
    from evolution.sweeps import run_sweep

__all__ = ["Result", "evolve", "run_sweep"]
__getattr__ = exporting(
    __name__, evolve="evolution.job", Result="evolution.result", run_sweep="evolution.sweeps"
)
