"""A worker process, and its parent's handle on it. Pickles pass over standard input and output.

Unlike `multiprocessing`, this never imports the user's script again, so it needs no main guard.
"""

import os
import pickle
import queue
import shutil
import subprocess
import sys
import tempfile
import threading
import traceback
from contextlib import suppress
from typing import Any

import psutil

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class Worker:
    """A process that holds a pickled function and calls it on request. It ends with its parent,
    even if that is killed outright, and Ctrl+C does not reach it."""

    def __init__(self, function: bytes) -> None:
        self._unsent = [function]
        self._scratch = tempfile.mkdtemp(prefix="spikemaps")
        environment = {"PYTHONPATH": os.pathsep.join(sys.path), "TMPDIR": self._scratch}
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, self._scratch],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | _ONE_THREAD | environment,
            start_new_session=True,
        )

    def call(self, argument: Any, timeout: float) -> Any:
        """Raises what the function raises, or `TimeoutError`, or `ChildProcessError` on a death."""
        requests, replies = self._process.stdin, self._process.stdout
        assert requests is not None
        assert replies is not None
        late = threading.Event()

        def give_up() -> None:
            late.set()
            self.stop()

        timer = threading.Timer(min(timeout, threading.TIMEOUT_MAX), give_up)
        timer.start()
        try:
            for message in (*self._unsent, pickle.dumps(argument)):
                pickle.dump(message, requests)
            requests.flush()
            self._unsent = []
            reply = pickle.load(replies)
        except (OSError, EOFError, pickle.UnpicklingError):
            self.stop()
            if late.is_set():
                raise TimeoutError from None
            raise ChildProcessError(f"its exit code was {self._process.returncode}") from None
        finally:
            timer.cancel()
        if isinstance(reply, Exception):
            raise reply
        return reply

    def stop(self) -> None:
        if self._process.poll() is None:
            _kill_children(self._process.pid)
            self._process.kill()
        self._process.wait()
        shutil.rmtree(self._scratch, ignore_errors=True)


def _kill_children(pid: int) -> None:
    with suppress(psutil.NoSuchProcess):
        for child in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                child.kill()


def _listen(inbox: queue.SimpleQueue[bytes], scratch: str) -> None:
    """Messages stay pickled here, since Brian2 can be imported only on the main thread."""
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            inbox.put(pickle.load(sys.stdin.buffer))
    _kill_children(os.getpid())
    shutil.rmtree(scratch, ignore_errors=True)
    os._exit(0)


def _serve(scratch: str) -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a model that prints must not write into a reply
    inbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(inbox, scratch), daemon=True).start()
    function = pickle.loads(inbox.get())
    while True:
        try:
            reply = function(pickle.loads(inbox.get()))
        except Exception as error:
            error.add_note(f"In a worker:\n{traceback.format_exc()}")
            reply = error
        with suppress(BrokenPipeError):  # the parent has gone, and the listener is about to notice
            pickle.dump(reply, replies)
            replies.flush()


if __name__ == "__main__":
    _serve(sys.argv[1])
