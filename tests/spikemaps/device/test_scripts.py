"""`python -m spikemaps run`."""

import os
import subprocess
import sys

import pytest

MODEL = """
cells = NeuronGroup(2, "dv/dt = slope / ms : 1\\nslope : 1 (constant)\\nseen : 1", method="euler")
cells.slope = 1
"""


@pytest.fixture
def run(tmp_path):
    """Runs a script where no compiler can be found."""

    def run_script(text, *arguments):
        (tmp_path / "model.py").write_text(f"from brian2 import *\n{text}")
        command = [sys.executable, "-m", "spikemaps", "run", tmp_path / "model.py", *arguments]
        environment = os.environ | {"PATH": "", "CC": "none", "CXX": "none"}
        return subprocess.run(command, capture_output=True, text=True, env=environment)

    return run_script


def test_a_script_gets_its_arguments_its_neighbours_and_its_exit_code(run, tmp_path):
    (tmp_path / "neighbour.py").write_text("DURATION = 3")
    ending = "print(type(get_device()).__name__, cells.v[0].round(6), sys.argv[1:]); sys.exit(7)"
    text = (
        f"import sys, neighbour\nprefs.codegen.target = 'cython'{MODEL}run(neighbour.DURATION*ms)"
    )
    done = run(f"{text}\n{ending}", "--help", "-n", "x y")
    assert (done.returncode, done.stdout) == (7, "FusedDevice 3.0 ['--help', '-n', 'x y']\n")


def test_a_standalone_script_is_told_and_can_be_repeated_with_arguments(run, tmp_path):
    out = tmp_path / "out"
    done = run(
        f"""set_device("cpp_standalone", build_on_run=False, directory={str(out)!r}){MODEL}
device.apply_run_args()
cells.seen = "seen + 10 * slope"
monitor = StateMonitor(cells, "v", True)
run(1*ms)
cells.v = "2 * v"
run(1*ms)
device.build(run=False)
for slope in (2, 3):
    device.run(run_args={{cells.slope: slope}})
    print(cells.v[0].round(6), cells.seen[0], len(monitor.t))
"""
    )
    assert done.stdout == "6.0 20.0 20\n9.0 30.0 20\n", done.stderr
    assert done.stderr.count("asks for cpp_standalone, and gets the fused device") == 1
    assert not out.exists()


def test_errors(run, tmp_path):
    own = run("1 / 0")
    assert own.returncode == 1
    assert own.stderr.count("File ") == 1
    assert "ZeroDivisionError" in own.stderr
    refused = run("set_device('cpp_standalone'); device.insert_code('main', 'f();')")
    assert refused.returncode == 2
    assert "cannot run the C++" in refused.stderr
    assert "Traceback" not in refused.stderr
    command = [sys.executable, "-m", "spikemaps", "run", tmp_path / "missing.py"]
    assert "is not a file" in subprocess.run(command, capture_output=True, text=True).stderr


def test_workers_that_are_not_forked_get_the_device(run):
    done = run(
        f"""import joblib, multiprocessing
set_device("cpp_standalone")
def work(duration):
    {MODEL.replace(chr(10), chr(10) + "    ")}
    run(duration * ms)
    return type(get_device()).__name__, cells.v[0].round(6).item()
def device_name():
    return type(get_device()).__name__
if __name__ == "__main__":
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        print(pool.apply(work, [2]))
    print(joblib.Parallel(n_jobs=2)([joblib.delayed(device_name)()]))
"""
    )
    assert done.stdout == "('StandaloneStandIn', 2.0)\n['FusedDevice']\n", done.stderr


def test_a_built_network_can_be_pickled_with_its_device(run):
    done = run(
        f"""import pickle
from brian2.devices import device_module
set_device("cpp_standalone", build_on_run=False){MODEL}
source = SpikeGeneratorGroup(1, [0, 0], [0, 1.5]*ms)
synapses = Synapses(source, cells, on_pre="seen += slope", delay=1*ms)
synapses.connect()
monitor = StateMonitor(cells, "v", True)
network = Network(collect())
network.run(2*ms)
device.build(run=False)
network, device_module.active_device = pickle.loads(pickle.dumps((network, get_device())))
cells, monitor = network[cells.name], network[monitor.name]
print(cells.seen[0], monitor.v.shape)
network.run(1*ms)
print(cells.seen[0], monitor.v.shape)
device.run(run_args={{cells.slope: 3}})
print(cells.seen[0], cells.v[0].round(6), monitor.v.shape)
"""
    )
    assert done.stdout == "1.0 (2, 20)\n2.0 (2, 30)\n3.0 6.0 (2, 20)\n", done.stderr


@pytest.mark.posix
def test_forked_workers_of_a_standalone_script_draw_their_own_numbers_unless_seeded(run):
    done = run(
        """import multiprocessing
set_device("cpp_standalone")
def work(_):
    cells, reach = NeuronGroup(50, "dz/dt = xi / sqrt(ms) : 1\\ny : 1", method="euler"), 0.5
    cells.y = "rand()"
    synapses = Synapses(cells, cells)
    synapses.connect(p="reach")
    run(1*ms)
    return float(cells.z[0]), float(cells.y[0]), tuple(synapses.j[:]), np.random.rand()
for number in (None, 1):
    seed(number)
    with multiprocessing.get_context("fork").Pool(1, maxtasksperchild=1) as pool:
        print([len(set(each)) for each in zip(*pool.map(work, range(2), chunksize=1))])
"""
    )
    assert done.stdout == "[2, 2, 2, 1]\n[1, 1, 1, 1]\n", done.stderr
