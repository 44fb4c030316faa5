"""Where a function's calls run. Results never depend on the choice."""

import pickle
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any, Self

from evolution.workers.processes import ProcessPool
from evolution.workers.remote import packed, unpacked
from evolution.workers.starting import CAN_FORK, ForkedWorker, new_worker, template_with
from spikemaps.cores import usable_cores
from spikemaps.errors import InputError
from spikemaps.waiting import OutOfTime, limited

WAKING_SECONDS = 0.2  # on Windows, Ctrl+C cannot interrupt a wait for another thread


def cores(workers: int | None) -> int:
    """The number of workers that was asked for, or else of the cores that we may use."""
    if workers is not None and workers < 1:
        raise InputError(f"--workers is {workers}. Give 1 or more, or leave it out for all cores.")
    return workers or usable_cores()


class Workers(ABC):
    """Calls one function until it is closed, which leaving a `with` block does."""

    is_remote = True  # the calls touch nothing in this process

    def __init__(self, timeout: float) -> None:
        self.timeout = timeout  # seconds, for each call

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @abstractmethod
    def close(self) -> None:
        """End all work at once. Any thread may call this, and more than once."""

    @abstractmethod
    def map(self, jobs: Sequence[tuple], one_at_a_time: bool = False) -> list[Any]:
        """The function's result for each tuple of arguments, or None where time ran out.

        `one_at_a_time` is for calls that each fill this machine's GPU.
        """


StartWorkers = Callable[[Callable[..., Any], float], Workers]  # given the function and the timeout


class LocalWorkers(Workers):
    """Up to `count` processes on this machine."""

    def __init__(self, function: Callable[..., Any], timeout: float, count: int) -> None:
        super().__init__(timeout)
        self._module = _own_module(function)
        start = partial(ForkedWorker, self._module) if CAN_FORK else new_worker
        self._pool = ProcessPool(packed(function), timeout, start)
        self._is_ready = not CAN_FORK
        self._threads = ThreadPoolExecutor(count)  # each waits for one process

    def close(self) -> None:
        self._pool.close()
        self._threads.shutdown(cancel_futures=True)

    def map(self, jobs: Sequence[tuple], one_at_a_time: bool = False) -> list[Any]:
        if not self._is_ready:  # waits for the imports on this thread, where Ctrl+C can end that
            with suppress(ChildProcessError):  # the pool tries again
                template_with(self._module)
            self._is_ready = True
        if one_at_a_time:
            return [result for job in jobs for result in self.map([job])]
        calls = [self._threads.submit(self._pool.call, pickle.dumps(job)) for job in jobs]
        return [unpacked(_result(call)) for call in calls]


def _own_module(function: Callable[..., Any]) -> str:
    """The module of ours that a worker needs for `function`. A user's must be imported afresh."""
    module = getattr(function, "func", function).__module__
    return module if module.partition(".")[0] in ("evolution", "spikemaps") else packed.__module__


def _result(call: Future[bytes | None]) -> bytes | None:
    while not call.done():
        with suppress(TimeoutError):
            call.exception(WAKING_SECONDS)
    return call.result()


class InProcessWorker(Workers):
    """Calls on the caller's thread. Searches on the threads of one process fill a GPU together,
    whereas separate processes would take turns on it.

    A timeout, or closing, ends a call where it next uses `spikemaps.waiting.check`.
    """

    is_remote = False

    def __init__(self, function: Callable[..., Any], timeout: float) -> None:
        super().__init__(timeout)
        self._function, self._closed = function, threading.Event()

    def close(self) -> None:
        self._closed.set()

    def map(self, jobs: Sequence[tuple], one_at_a_time: bool = False) -> list[Any]:
        return [*map(self._call, jobs)]

    def _call(self, job: tuple) -> Any:
        with suppress(OutOfTime), limited(self.timeout, self._closed):
            return self._function(*job)
        return None
