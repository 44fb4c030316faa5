"""Start a worker process: as a new interpreter, or on Linux as a fork of a template.

Importing Brian2 and Numba takes seconds, which is longer than many evaluations do. The template
does that once for all workers, also those of later searches. It never runs a user's code, so each
fork starts as clean as a new interpreter.
"""

import gc
import importlib
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import weakref
from contextlib import suppress
from functools import lru_cache
from typing import Any, NoReturn

import psutil

from evolution.workers import serving

CAN_FORK = sys.platform == "linux"  # the system libraries of macOS do not survive a fork
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_SCRATCH_KEYS = ("TMPDIR", "TEMP", "TMP")
_CHOOSING = threading.Lock()

# Ctrl+C goes to the terminal's process group.
_OWN_GROUP: dict[str, Any]
if sys.platform == "win32":
    _OWN_GROUP = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
else:
    _OWN_GROUP = {"process_group": 0}


def new_worker(scratch: str) -> subprocess.Popen[bytes]:
    """A worker in a new interpreter, which keeps its temporary files in `scratch`."""
    return _interpreter(serving.__name__, scratch, subprocess.PIPE, subprocess.PIPE)


def _interpreter(module: str, scratch: str, stdin: int, stdout: int) -> subprocess.Popen[bytes]:
    own = dict.fromkeys(_SCRATCH_KEYS, scratch) | {"PYTHONPATH": os.pathsep.join(sys.path)}
    command, environment = [sys.executable, "-P", "-m", module, scratch], os.environ | _ONE_THREAD
    return subprocess.Popen(
        command, stdin=stdin, stdout=stdout, env=environment | own, **_OWN_GROUP
    )


class ForkedWorker:
    """A fork of the template with `module` imported. It has what a pool needs of a `Popen`."""

    def __init__(self, module: str, scratch: str) -> None:
        self._template, self._waiting = template_with(module), threading.Lock()
        (requests, ours_out), (ours_in, replies) = os.pipe(), os.pipe()
        self.stdin, self.stdout = os.fdopen(ours_out, "wb"), os.fdopen(ours_in, "rb")
        self.returncode: int | None = None
        with os.fdopen(requests), os.fdopen(replies, "w"):
            self.pid = self._template.ask(f"fork {scratch}", requests, replies)
        self._process = psutil.Process(self.pid)

    def poll(self) -> int | None:
        with suppress(psutil.NoSuchProcess):
            if self.returncode is None and self._process.status() != psutil.STATUS_ZOMBIE:
                return None
        return self.wait()

    def kill(self) -> None:
        with suppress(psutil.NoSuchProcess):
            self._process.kill()

    def wait(self) -> int:
        with self._waiting:
            if self.returncode is None:
                self.returncode = 1  # if the template has died too, and so cannot tell
                with suppress(ChildProcessError):
                    self.returncode = self._template.ask(f"wait {self.pid}")
        return self.returncode


class Template:
    """The process that workers are forked from. It ends with this object, or with this process."""

    def __init__(self) -> None:
        self._socket, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        scratch = tempfile.mkdtemp(prefix="spikemaps")
        with theirs:
            self.process = _interpreter(__name__, scratch, theirs.fileno(), subprocess.DEVNULL)
        weakref.finalize(self, _end, self.process, self._socket, scratch, os.getpid())

    def ask(self, request: str, *descriptors: int) -> int:
        """Each answer has a pipe of its own, so neither threads nor Ctrl+C can mix them up."""
        ours, theirs = os.pipe()
        with os.fdopen(ours) as answer:
            with os.fdopen(theirs, "w"), suppress(OSError):
                socket.send_fds(self._socket, [os.fsencode(request)], [theirs, *descriptors])
            if text := answer.read():
                return int(text)
        raise ChildProcessError(f"the process that starts workers ended with {self.process.wait()}")


def template_with(module: str) -> Template:
    """This process's template, once it has imported `module`."""
    inherited = os.getpid(), os.getcwd(), *sys.path, *os.environ.items()  # noqa: PTH109
    with _CHOOSING:
        if _template(inherited).process.poll() is not None:
            _template.cache_clear()
        template = _template(inherited)
    template.ask(f"import {module}")
    return template


@lru_cache(maxsize=1)
def _template(_inherited: tuple[Any, ...]) -> Template:
    """A new one whenever anything has changed that a new interpreter would inherit."""
    return Template()


def _end(process: subprocess.Popen[bytes], ours: socket.socket, scratch: str, owner: int) -> None:
    ours.close()
    if os.getpid() == owner:  # and not a fork that the user made
        process.kill()
        process.wait()
        shutil.rmtree(scratch, ignore_errors=True)


def _answer_requests(scratch: str) -> NoReturn:
    parent = socket.socket(fileno=os.dup(0))
    while (received := socket.recv_fds(parent, 1 << 16, 3))[0]:
        (verb, subject), (answer, *pipes) = os.fsdecode(received[0]).split(" ", 1), received[1]
        if verb == "import":
            importlib.import_module(subject)
            gc.freeze()  # a collection in a fork would copy every page that it looks at
            number = 0
        elif verb == "wait":
            number = os.waitstatus_to_exitcode(os.waitpid(int(subject), 0)[1])
        elif (number := os.fork()) == 0:
            parent.close()
            os.close(answer)
            _become_worker(subject, pipes)
        with suppress(OSError):  # the parent has stopped waiting
            os.write(answer, b"%d" % number)
        for descriptor in received[1]:
            os.close(descriptor)
    shutil.rmtree(scratch, ignore_errors=True)
    os._exit(0)


def _become_worker(scratch: str, pipes: list[int]) -> NoReturn:
    for standard, pipe in enumerate(pipes):
        os.dup2(pipe, standard)
        os.close(pipe)
    os.environ |= dict.fromkeys(_SCRATCH_KEYS, scratch)
    tempfile.tempdir = scratch
    importlib.invalidate_caches()  # the user's module may be newer than the template
    serving.serve(scratch)


if __name__ == "__main__":
    _answer_requests(sys.argv[1])
