"""The stopwatches that the benchmarks share."""

import os
import time
from contextlib import suppress

import psutil


def cpu_clock():
    """CPU seconds of this process and of all its descendants, whether or not they have ended."""
    living = sum(sum(child.cpu_times()[:4]) for child in psutil.Process().children(recursive=True))
    return time.process_time() + sum(os.times()[2:4]) + living


def timed(work, repeats=1, clock=cpu_clock):
    """The result of `work`, and its least seconds."""
    seconds = []
    for _ in range(repeats):
        began = clock()
        result = work()
        seconds.append(clock() - began)
    return result, min(seconds)


def watch(job, interval=0.1):
    """Until a `psutil.Popen` ends, yield the time and the resident megabytes of all its processes.

    Shared libraries count once for each process.
    """
    while True:
        with suppress(psutil.Error):
            family = [job, *job.children(recursive=True)]
            yield time.time(), sum(process.memory_info().rss for process in family) / 1e6
        with suppress(psutil.TimeoutExpired):
            job.wait(interval)
            return
