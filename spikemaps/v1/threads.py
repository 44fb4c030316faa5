"""Use all cores, but only while that is faster."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter

_TRIAL = 8  # iterations timed with each number of threads
_HOLD = 50  # the winner is kept for this many times the length of the trials


class Threads:
    """How many threads the kernels should use.

    Threads wait for each other at every settling step, so when other jobs hold some of the cores
    they are many times slower than one thread. If `adaptive`, both ways are timed now and then.
    """

    def __init__(self, count: int = 1, adaptive: bool = False) -> None:
        self.count = self._most = count
        self._trials: dict[int, list[float]] = {1: [], count: []}
        self._next_trial = 0.0 if adaptive and count > 1 else math.inf

    @contextmanager
    def iteration(self) -> Iterator[None]:
        """Wrap one of many similar pieces of work."""
        began = perf_counter()
        if began < self._next_trial:
            yield
            return
        self.count = 1 if len(self._trials[1]) < _TRIAL else self._most
        yield
        self._trials[self.count].append(perf_counter() - began)
        if len(self._trials[self._most]) == _TRIAL:
            # The first of each may include compiling, or waking the threads.
            seconds = {count: sum(times[1:]) for count, times in self._trials.items()}
            self.count = min(seconds, key=seconds.__getitem__)
            self._next_trial = perf_counter() + _HOLD * sum(seconds.values())
            self._trials = {count: [] for count in seconds}
