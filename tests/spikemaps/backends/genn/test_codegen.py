"""Projects as they are written, which needs the extra but not GeNN."""

import re
import subprocess
import sys
from types import SimpleNamespace

import brian2
import numpy as np
import pytest
from brian2 import ms, second

from spikemaps.backends.genn.codegen import write_sources
from spikemaps.backends.genn.executable import Executable
from spikemaps.errors import InputError, UnsupportedModel
from spikemaps.mstd.dataset import pixels_of
from spikemaps.mstd.settings import ExperimentSettings
from spikemaps.mstd.trial import StimulatedModel
from spikemaps.v1.spiking import frozen_network

pytestmark = pytest.mark.usefixtures("extra")


def _mstd():
    return StimulatedModel(ExperimentSettings(), pixels_of(1800), 2).network


def test_a_sum_that_only_regular_code_uses_stays_on_the_host(tmp_path):
    settings = ExperimentSettings.resolve({"network": {"mstd": 2, "presynaptic_competition": True}})
    write_sources(
        lambda: StimulatedModel(settings, pixels_of(1800), 2).network, 2 * second, tmp_path
    )
    assert "outgoing" in (tmp_path / "objects.cpp").read_text()
    assert "outgoingmt" not in (tmp_path / "engine.cpp").read_text()
    assert "selectGPUByDeviceID = true" in (tmp_path / "magicnetwork_model.cpp").read_text()


def _populations(out):
    model = (out / "magicnetwork_model.cpp").read_text()
    return {name: int(n) for name, n in re.findall(r'NEURON>\("(\w+)", (\d+)', model)}


def test_the_mstd_model_is_written_for_the_gpu(tmp_path):
    paths = write_sources(_mstd, 2 * second, tmp_path)
    assert {"Makefile", "magicnetwork_model.cpp", "main.cpp"} <= {path.name for path in paths}
    assert _populations(tmp_path) == {"mt": 1800, "mstd": 64, "inhibitory": 64}
    model = (tmp_path / "magicnetwork_model.cpp").read_text()
    for text in ("setDT(0.0005)", "GENN_FLOAT", "deviceSelectMethod", "$(afferent_plus_pre)"):
        assert text in model
    assert (tmp_path / "engine.cpp").read_text().count("_run_regularly_codeobject();") == 5
    main = (tmp_path / "main.cpp").read_text()
    assert main.index("SPIKEMAPS_SEED") < main.index("push_seedmtToDevice") < main.index("eng.run")


def test_the_v1_model_is_written_with_its_weights(tmp_path):
    network = frozen_network()
    write_sources(lambda: network, 100 * ms, tmp_path)
    assert _populations(tmp_path) == {"v1": len(network["v1"])}
    [file] = tmp_path.glob("static_arrays/*inhibitory_synapses_w")
    assert np.array_equal(np.fromfile(file, np.float32), network["inhibitory_synapses"].w[:])
    assert "_run_spikes_codeobject();" in (tmp_path / "engine.cpp").read_text()


def test_unsorted_synapses_and_named_code_are_mended(awkward, tmp_path):
    write_sources(awkward, 60 * ms, tmp_path)
    [sources] = tmp_path.glob("static_arrays/*plastic_sources")
    [weights] = tmp_path.glob("static_arrays/*plastic_w")
    assert list(np.fromfile(sources, np.int32)) == [1, 1, 2, 2, 3, 3]
    assert np.fromfile(weights) == pytest.approx([0.1, 0.2, 0.15, 0.3, 0.05, 0.25])
    called = re.findall(r"_run_(cells_run\w+)\(\);", (tmp_path / "engine.cpp").read_text())
    first, then = ((tmp_path / f"code_objects/{name}.cpp").read_text() for name in called)
    assert "gain += 0.2" in first
    assert "gain *= 0.9" in then


def test_brian2_is_left_as_it_was(awkward, tmp_path):
    before = dict(brian2.prefs), brian2.get_device(), brian2.defaultclock.dt_
    write_sources(awkward, 60 * ms, tmp_path)
    assert (dict(brian2.prefs), brian2.get_device(), brian2.defaultclock.dt_) == before


def test_every_process_writes_the_same_project_and_so_reuses_its_build(tmp_path):
    script = """
import sys, brian2
from pathlib import Path
from spikemaps.backends.genn import codegen, toolchain
from spikemaps.mstd import dataset, settings, trial
shape = settings.ExperimentSettings(), dataset.pixels_of(1800), 1
build = lambda: trial.StimulatedModel(*shape).network
for name in "ab":
    codegen.write_sources(build, brian2.second, Path(sys.argv[1], name))
    print(toolchain.digest(Path(sys.argv[1], name)))
"""
    runs = [[sys.executable, "-c", script, tmp_path / name] for name in "12"]
    digests = b"".join(map(subprocess.check_output, runs)).split()
    assert digests == [digests[0]] * 4


def test_a_folder_with_files_is_left_alone(awkward, tmp_path):
    (tmp_path / "main.cpp").write_text("mine")
    with pytest.raises(InputError, match="not an empty folder"):
        write_sources(awkward, 60 * ms, tmp_path)
    assert (tmp_path / "main.cpp").read_text() == "mine"


@pytest.mark.parametrize(
    ("on_pre", "regular", "message"),
    [
        ("v_post += w; u_post += w", "w = 1", "a single postsynaptic variable"),
        ("v_post += w", "w += v_post", r"'v_post' in run_regularly.*\(constant\)"),
        ("v_post += typo", "w = 1", "typo"),
    ],
)
def test_what_cannot_be_translated_is_named(network_of, tmp_path, on_pre, regular, message):
    cells = brian2.NeuronGroup(2, "v : 1\nu : 1", threshold="v > 1", reset="v = 0")
    synapses = brian2.Synapses(cells, cells, "w : 1", on_pre=on_pre)
    synapses.connect()
    synapses.run_regularly(regular, dt=1 * ms)
    with pytest.raises(UnsupportedModel, match=message):
        write_sources(lambda: network_of(cells, synapses), 1 * ms, tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.posix
@pytest.mark.parametrize(
    ("ending", "message"),
    [
        ("echo 'out of memory' >&2; exit 1", r"exit code was 1 \(out of memory\)"),
        ("kill -TERM $$", "exit code was -15"),
        ("exit 0", "cut short"),
        ("echo '2.5 0.4' > results/last_run_info.txt", "cut short"),
        ("echo '2.5 1' > results/last_run_info.txt", "only part of"),
    ],
)
def test_a_failed_run_gives_no_result(awkward, tmp_path, ending, message):
    (tmp_path / "main").write_text(f"#!/bin/sh\n{ending}\n")
    (tmp_path / "main").chmod(0o755)
    stand_in = SimpleNamespace(cuda=None, compiled=lambda sources: tmp_path)
    program = Executable(awkward(), 60 * ms, 1, stand_in)
    with pytest.raises(ChildProcessError, match=message):
        program.run([{}], seed=0)
