"""The inside of a worker process. Pickles pass over its standard input and output."""

import os
import pickle
import queue
import shutil
import sys
import threading
import traceback
from contextlib import suppress
from typing import Any, BinaryIO, NoReturn

import psutil

_IDLE_LIMIT = 600  # seconds; on a cluster, this ends the processes of a search that was killed


def kill_children(pid: int) -> None:
    with suppress(psutil.NoSuchProcess):
        for child in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                child.kill()


def _listen(requests: BinaryIO, inbox: queue.SimpleQueue[bytes], scratch: str) -> None:
    """Messages stay pickled here, since Brian2 can be imported only on the main thread."""
    with suppress(OSError, EOFError, pickle.UnpicklingError):
        while True:
            inbox.put(pickle.load(requests))
    _leave(scratch)


def _leave(scratch: str, code: int = 0) -> NoReturn:
    kill_children(os.getpid())
    shutil.rmtree(scratch, ignore_errors=True)
    os._exit(code)


def _take_pipes() -> tuple[BinaryIO, BinaryIO]:
    """Move the pipes to descriptors of their own, where a model that prints cannot write into a
    reply. On Windows, NumPy also cannot load while a thread reads descriptor 0 (numpy#24290)."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return requests, replies


def serve(scratch: str) -> NoReturn:
    """The first message is a function, and each later one an argument for it."""
    requests, replies = _take_pipes()
    inbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, inbox, scratch), daemon=True).start()
    function: Any = inbox.get()
    while True:
        try:
            request = inbox.get(timeout=_IDLE_LIMIT)
        except queue.Empty:
            _leave(scratch)
        try:
            if isinstance(function, bytes):  # only now is there a reply to carry an error
                function = pickle.loads(function)
            reply = pickle.dumps(function(pickle.loads(request)))
        except ChildProcessError as error:  # its simulator was killed, which merits another try
            print(f"A worker failed: {error}", file=sys.stderr, flush=True)
            _leave(scratch, 1)
        except Exception as error:
            error.add_note(f"In a worker:\n{traceback.format_exc()}")
            reply = pickle.dumps(error)
        with suppress(OSError):  # the parent has gone, and the listener is about to notice
            pickle.dump(reply, replies)
            replies.flush()


if __name__ == "__main__":
    serve(sys.argv[1])
