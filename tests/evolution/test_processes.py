import _thread
import os
import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import closing
from functools import partial

import psutil
import pytest

from evolution.workers.interleave import interleaved
from evolution.workers.local import LocalWorkers
from evolution.workers.processes import ProcessPool
from evolution.workers.starting import CAN_FORK, ForkedWorker, new_worker, template_with
from spikemaps import InputError

OWN_PID = "__import__('os').getpid()"
SLEEP = "__import__('time').sleep(600)"
BUSY_SCRIPT = """
import os, pickle, signal, subprocess, sys
from evolution.workers.processes import ProcessPool
from evolution.workers.starting import ForkedWorker, new_worker
start = new_worker if sys.argv[1] == "new" else lambda scratch: ForkedWorker("json", scratch)
signal.signal(signal.SIGINT, lambda *_: os.write(2, b"interrupted\\n"))
program = [sys.executable, "-c", "import time; print('busy', flush=True); time.sleep(600)"]
ProcessPool(pickle.dumps(subprocess.run), 600, start).call(pickle.dumps(program))
"""
STARTS = {"new": new_worker} | ({"forked": partial(ForkedWorker, "json")} if CAN_FORK else {})
needs_fork = pytest.mark.skipif(not CAN_FORK, reason="workers are forked only on Linux")


def evaluate(pool, expression):
    reply = pool.call(pickle.dumps(expression))
    return reply and pickle.loads(reply)


@pytest.fixture(params=STARTS)
def start(request):
    return STARTS[request.param]


@pytest.fixture
def pool(start):
    with closing(ProcessPool(pickle.dumps(eval), 60, start)) as pool:
        yield pool


def test_a_process_is_reused_and_ends_with_the_pool(pool):
    pid = evaluate(pool, OWN_PID)
    assert evaluate(pool, f"print('chatter') or {OWN_PID}") == pid
    pool.close()
    assert not psutil.pid_exists(pid)


def test_exceptions_come_back(pool):
    assert isinstance(evaluate(pool, "1 / 0"), ZeroDivisionError)


def test_a_function_that_cannot_be_imported_is_no_death():
    with closing(ProcessPool(b"cno_such_module\nscore\n.", timeout=60)) as pool:
        assert isinstance(evaluate(pool, "1"), ModuleNotFoundError)


def test_standard_input_is_not_the_pipe(pool):
    assert evaluate(pool, "__import__('sys').stdin.read()") == ""


def test_a_call_that_kills_its_process_is_tried_again(pool):
    first = evaluate(pool, OWN_PID)
    die_if_first = f"__import__('os').kill({first}, 9) if {OWN_PID} == {first} else 'survived'"
    assert evaluate(pool, die_if_first) == "survived"
    with pytest.raises(InputError, match=r"died 3 times.*exit code was 7"):
        evaluate(pool, "__import__('os')._exit(7)")


@pytest.mark.posix
def test_timeouts_use_up_no_descriptors(start):
    with closing(ProcessPool(pickle.dumps(eval), 0.01, start)) as pool:
        evaluate(pool, SLEEP)
        before = psutil.Process().num_fds()
        assert [evaluate(pool, SLEEP) for _ in range(5)] == [None] * 5
        assert psutil.Process().num_fds() <= before


def test_closing_ends_a_call_that_is_under_way(pool):
    evaluate(pool, "1")
    with ThreadPoolExecutor(1) as thread:
        call = thread.submit(evaluate, pool, SLEEP)
        pool.close()
        with pytest.raises(CancelledError):
            call.result()


@pytest.fixture(params=STARTS)
def busy_script(request, tmp_path):
    """A script with no main guard, whose worker waits for a program of its own; and those two."""
    (script := tmp_path / "script.py").write_text(BUSY_SCRIPT)
    command = [sys.executable, script, request.param]
    with subprocess.Popen(command, stderr=subprocess.PIPE, start_new_session=True) as parent:
        assert parent.stderr.readline().strip() == b"busy"
        yield parent, psutil.Process(parent.pid).children(recursive=True)
        parent.kill()


def test_nothing_outlives_a_killed_parent(busy_script):
    parent, descendants = busy_script
    assert len(descendants) >= 2
    parent.kill()
    assert parent.stderr.read() == b""  # ends only once every descendant has let go of the pipe


@pytest.mark.posix
def test_ctrl_c_reaches_only_the_parent(busy_script):
    parent, descendants = busy_script
    os.killpg(parent.pid, signal.SIGINT)
    assert parent.stderr.readline() == b"interrupted\n"
    assert parent.pid not in [os.getpgid(process.pid) for process in descendants]


@pytest.mark.parametrize("in_a_sweep", [False, True])
def test_ctrl_c_as_windows_delivers_it_stops_a_wait_for_workers(tmp_path, in_a_sweep):
    start, ended = partial(LocalWorkers, count=1), tmp_path / "ended"

    def search(start):
        with start(exec, 120) as workers:
            threading.Timer(0.3, _thread.interrupt_main).start()  # wakes no lock
            workers.map([(f"import time; time.sleep(60); open({str(ended)!r}, 'w')",)])

    with pytest.raises(KeyboardInterrupt):
        list(interleaved([search], start, 1)) if in_a_sweep else search(start)
    assert not ended.exists()


def test_a_stuck_call_times_out_and_the_next_one_works(start):
    with closing(ProcessPool(pickle.dumps(eval), 2, start)) as pool:
        stuck = evaluate(pool, OWN_PID)
        assert evaluate(pool, SLEEP) is None
        assert not psutil.pid_exists(stuck)
        assert evaluate(pool, "1 + 1") == 2


def in_new_workers(expression):
    with LocalWorkers(eval, 60, 1) as workers:
        return workers.map([(expression,)])[0]


@needs_fork
def test_later_workers_come_from_the_same_template_and_start_clean(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    parent = "__import__('os').getppid()"
    template = in_new_workers(f"setattr(__import__('sys'), 'mark', 1) or {parent}")
    assert template != os.getpid()
    for text in ("1", "22"):
        (tmp_path / "edited.py").write_text(f"value = {text}")
        seen = f"__import__('edited').value, hasattr(__import__('sys'), 'mark'), {parent}"
        assert in_new_workers(seen) == (int(text), False, template)


def test_workers_follow_the_folder_and_the_environment(tmp_path, monkeypatch):
    seen = "__import__('os').getcwd(), __import__('os').environ.get('SETTING')"
    assert in_new_workers(seen)[1] is None
    monkeypatch.setenv("SETTING", "new")
    assert in_new_workers(seen)[1] == "new"
    monkeypatch.chdir(tmp_path)
    assert tmp_path.samefile(in_new_workers(seen)[0])


@needs_fork
def test_work_goes_on_if_the_template_is_killed():
    with LocalWorkers(eval, 60, 1) as workers:
        [first] = workers.map([(OWN_PID,)])
        template_with("json").process.kill()
        die_if_first = f"__import__('os')._exit(1) if {OWN_PID} == {first} else 'survived'"
        assert workers.map([(die_if_first,)]) == ["survived"]
