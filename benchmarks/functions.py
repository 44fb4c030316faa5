"""Time the public functions: cold, warm, and on ten times the input.

    python benchmarks/functions.py [WORD ...]

Runs the cases whose name holds any WORD, or all, on one thread. Each has a process to itself, in
which the libraries are imported but no compiled code is cached. Cold is its first call and warm a
later one. Memory is what NumPy and Python allocate at the peak of a warm call.
"""

import multiprocessing
import os
import shutil
import sys
import tempfile
import tracemalloc
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from timing import timed

QUICK = 0.2  # seconds; quicker calls are repeated


def warm(work):
    """Seconds and megabytes."""
    tracemalloc.start()
    _, seconds = timed(work)
    megabytes = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    return timed(work, 3 if seconds < QUICK else 1)[1], megabytes


def measure(name):
    from function_cases import CASES

    case = CASES[name]
    work, *peers = case(1)
    _, cold = timed(work)
    usual = warm(work)
    ratios = [f"{timed(peer, 3)[1] / usual[0]:7.2f}" for peer in peers]
    large = warm(case(10)[0])
    return f"{cold:8.3f}{usual[0]:8.3f}{large[0]:8.3f}{usual[1]:8.0f}{large[1]:8.0f}", *ratios


def main(*words):
    with tempfile.TemporaryDirectory() as scratch:
        cache = Path(scratch, "cache")
        os.environ |= dict.fromkeys(("NUMBA_CACHE_DIR", "SPIKEMAPS_CACHE"), str(cache))
        os.environ |= dict.fromkeys(("NUMBA_NUM_THREADS", "OMP_NUM_THREADS"), "1")
        os.chdir(scratch)
        from function_cases import CASES

        print(f"{'':<58}    cold    warm     ×10      MB  MB ×10   peer")
        for name in CASES:
            if not words or any(word in name for word in words):
                shutil.rmtree(cache, ignore_errors=True)
                with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as process:
                    print(f"{name:<58}", *process.submit(measure, name).result(), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
