from .job import evolve as evolve
from .result import Result as Result
from .sweeps import run_sweep as run_sweep
