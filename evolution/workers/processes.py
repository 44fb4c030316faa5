"""Worker processes that may die or hang.

The maintained pools (loky 3.7, Pebble 5.2) do not serve here, since both start their workers
through `multiprocessing`. That refuses to do so inside a Dask worker, which is a daemonic process;
a busy worker outlives a parent that is killed; and Ctrl+C reaches a worker while it starts. Pebble
also needs a main guard in the user's script, and loky cannot time out one call.

Nothing is unpickled on the parent's side, which may be a Dask thread that cannot import Brian2.
"""

import pickle
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress

from evolution.workers.serving import kill_children
from evolution.workers.starting import ForkedWorker, new_worker
from spikemaps.errors import InputError

ATTEMPTS = 3
Start = Callable[[str], subprocess.Popen[bytes] | ForkedWorker]


class ProcessPool:
    """Calls a function in other processes, as many as there are calls at once.

    Parameters
    ----------
    function
        A pickled function of one argument, which each process unpickles once.
    timeout
        The seconds that one call may take, including the start of a new process.
    start
        Starts a worker, given a folder for its temporary files.
    """

    def __init__(self, function: bytes, timeout: float, start: Start = new_worker) -> None:
        self._function, self._timeout, self._start = function, timeout, start
        self._idle: list[_Process] = []
        self._all: set[_Process] = set()
        self._closed = False
        self._lock = threading.Lock()

    def call(self, argument: bytes) -> bytes | None:
        """The pickled result or exception, or None if time ran out. A death means another try."""
        for _ in range(ATTEMPTS):
            try:
                return self._call_once(argument)
            except TimeoutError:
                return None
            except ChildProcessError as error:
                cause = error
        raise kept_dying(cause)

    def _call_once(self, argument: bytes) -> bytes:
        process = self._borrow()
        try:
            reply = process.call(argument, self._timeout)
        except (TimeoutError, ChildProcessError):
            self._discard(process)
            raise
        self._idle.append(process)
        return reply

    def close(self) -> None:
        """End all processes. Calls that are under way, and later ones, raise `CancelledError`."""
        with self._lock:
            self._closed = True
        for process in list(self._all):
            self._discard(process)

    def _discard(self, process: "_Process") -> None:
        process.stop()
        self._all.discard(process)

    def _borrow(self) -> "_Process":
        with self._lock:
            if self._closed:
                raise CancelledError
            while self._idle:
                if (process := self._idle.pop()).alive:
                    return process
                self._discard(process)
            self._all.add(process := _Process(self._function, self._start))
            return process


def kept_dying(cause: object) -> InputError:
    return InputError(
        f"A worker died {ATTEMPTS} times on one evaluation: {cause}. If memory is short, use fewer"
        " --workers. The run is saved up to the last generation."
    )


class _Process:
    """A process that holds a pickled function and calls it on request. It ends with its parent,
    even if that is killed outright, and Ctrl+C does not reach it."""

    def __init__(self, function: bytes, start: Start) -> None:
        self._unsent = [function]
        self._scratch = tempfile.mkdtemp(prefix="spikemaps")
        self._process = start(self._scratch)

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def call(self, argument: bytes, timeout: float) -> bytes:
        """Raises `TimeoutError`, or `ChildProcessError` on a death; both end the process."""
        requests, replies = self._process.stdin, self._process.stdout
        assert requests is not None
        assert replies is not None
        late = threading.Event()

        def give_up() -> None:
            late.set()
            self._kill()

        timer = threading.Timer(min(timeout, threading.TIMEOUT_MAX), give_up)
        timer.start()
        try:
            for message in (*self._unsent, argument):
                pickle.dump(message, requests)
            requests.flush()
            self._unsent = []
            return pickle.load(replies)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):  # ValueError: closed pipes
            self._kill()
            if late.is_set():
                raise TimeoutError from None
            raise ChildProcessError(f"its exit code was {self._process.returncode}") from None
        finally:
            timer.cancel()

    def stop(self) -> None:
        self._kill()
        for pipe in filter(None, (self._process.stdin, self._process.stdout)):
            with suppress(OSError):  # an unsent request fails to flush
                pipe.close()
        shutil.rmtree(self._scratch, ignore_errors=True)

    def _kill(self) -> None:
        if self.alive:
            kill_children(self._process.pid)
            self._process.kill()
        self._process.wait()
