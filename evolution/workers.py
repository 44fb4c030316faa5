"""Run an experiment's jobs on local processes, which may die or hang without ending the search."""

import itertools
import math
import pickle
import threading
from abc import ABC, abstractmethod
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue
from typing import Self

import joblib

from evolution.worker import Worker
from spikemaps.errors import InputError
from spikemaps.mstd.experiment import Draw, Experiment, Job, Score
from spikemaps.mstd.model import Genome

ATTEMPTS = 3


def timed_out(job: Job, timeout: float) -> list[Score]:
    return [Score(-math.inf, f"timed out after {timeout:g} s", timeout)] * len(job.genomes)


def kept_dying(detail: object) -> InputError:
    return InputError(
        f"A worker died {ATTEMPTS} times on one evaluation: {detail}. If memory is short, use fewer"
        " --workers. The run is saved up to the last generation."
    )


def cores(workers: int | None) -> int:
    """The number of workers that was asked for, or else of the cores that we may use."""
    if workers is not None and workers < 1:
        raise InputError(f"--workers is {workers}. Give 1 or more, or leave it out for all cores.")
    return workers or joblib.cpu_count()


def start_workers(experiment: Experiment, count: int, timeout: float) -> "Workers":
    return LocalWorkers(experiment, count, timeout)


class Workers(ABC):
    """Something that runs an experiment's jobs, as a context manager."""

    def __enter__(self) -> Self:
        return self

    @abstractmethod
    def __exit__(self, *_: object) -> None: ...

    @abstractmethod
    def map(self, jobs: Sequence[Job]) -> list[list[Score]]:
        """The scores of each job, in order."""

    def score(self, draws: Sequence[Draw], genomes: Sequence[Genome]) -> list[list[Score]]:
        """For each draw, the score of each genome."""
        results = self.map([Job(draw, [genome]) for draw in draws for genome in genomes])
        scores = itertools.chain.from_iterable(results)
        return [list(itertools.islice(scores, len(genomes))) for _ in draws]


class LocalWorkers(Workers):
    """`count` processes, each holding a copy of the experiment. Results never depend on `count`."""

    def __init__(self, experiment: Experiment, count: int, timeout: float) -> None:
        self._experiment, self._timeout = pickle.dumps(experiment), timeout
        self._workers = [Worker(self._experiment) for _ in range(count)]
        self._idle: SimpleQueue[int] = SimpleQueue()
        for number in range(count):
            self._idle.put(number)
        self._threads = ThreadPoolExecutor(count)  # each waits for one worker at a time
        self._open, self._replacing = True, threading.Lock()

    def __exit__(self, *_: object) -> None:
        with self._replacing:
            self._open = False
        self._threads.shutdown(wait=False, cancel_futures=True)
        for worker in self._workers:
            worker.stop()
        self._threads.shutdown()

    def map(self, jobs: Sequence[Job]) -> list[list[Score]]:
        return list(self._threads.map(self._run, jobs))

    def _run(self, job: Job) -> list[Score]:
        number = self._idle.get()
        try:
            for _ in range(ATTEMPTS):
                try:
                    return self._workers[number].call(job, self._timeout)
                except TimeoutError:
                    self._replace(number)
                    return timed_out(job, self._timeout)
                except ChildProcessError as error:
                    self._replace(number)
                    cause = error
            raise kept_dying(cause)
        finally:
            self._idle.put(number)

    def _replace(self, number: int) -> None:
        with self._replacing:
            self._workers[number].stop()
            if self._open:
                self._workers[number] = Worker(self._experiment)
