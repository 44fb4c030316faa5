"""`doctor`, `codegen` and the examples, as users call them."""

import importlib.util
import os
import subprocess
import sys
from pathlib import Path

import pytest

from evolution import evolve
from spikemaps import InputError
from spikemaps.codegen import generate_code
from spikemaps.doctor import advice

EXAMPLES = Path(__file__).parents[2] / "examples"


def python(*arguments, **options):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, **options)


def test_doctor_proves_the_default_and_gives_fixes_for_the_rest():
    done = python("-m", "spikemaps", "doctor", env=os.environ | {"PATH": "", "GENN_PATH": ""})
    lines = {line.split()[0]: line for line in done.stdout.splitlines()}
    assert done.returncode == 0
    assert "ok  MSTd fired" in lines["fused"]
    assert "no  The brian back end needs" in lines["brian"]
    assert all(lines[name].split()[1] == "no" for name in ("genn", "genn-cpu"))
    assert "Reinstall" not in done.stdout
    assert "This is an estimate" in lines["For"]


def test_doctor_advises_a_gpu_only_where_it_would_beat_the_cores():
    assert "fused for a population under 35" in advice(2)
    assert "fused for any population" in advice(32)


@pytest.mark.parametrize("name", ["stimuli", "analysis"])
def test_a_shadowing_module_is_named(tmp_path, name):
    (tmp_path / f"{name}.py").touch()
    done = python("-m", "spikemaps", "doctor", cwd=tmp_path)
    assert done.stderr.startswith(f"Error: {tmp_path / name}.py shadows")


@pytest.mark.parametrize("model", ["mstd", "v1"])
@pytest.mark.parametrize(
    ("backend", "needs", "file"),
    [("genn", "brian2genn", "magicnetwork_model.cpp"), ("cuda", "numba_cuda", "kernel.ptx")],
)
def test_codegen_writes_the_real_models(tmp_path, backend, needs, file, model):
    if importlib.util.find_spec(needs) is None:
        pytest.skip(f"needs the {backend} extra")
    assert tmp_path / file in generate_code(backend, tmp_path, model)


@pytest.mark.parametrize(
    ("backend", "needs", "file"),
    [
        ("genn", "brian2genn", "code_objects/afferent_run_regularly_codeobject.cpp"),
        ("cuda", "numba_cuda", "kernel.py"),
    ],
)
def test_codegen_writes_the_stdp_model_with_its_learning(tmp_path, backend, needs, file):
    if importlib.util.find_spec(needs) is None:
        pytest.skip(f"needs the {backend} extra")
    generate_code(backend, tmp_path, "stdp")
    code = (tmp_path / file).read_text("utf-8")
    assert all(term in code for term in ("shortfall", "stdp", "ceiling"))


def test_codegen_takes_a_users_problem(tmp_path, monkeypatch):
    if importlib.util.find_spec("numba_cuda") is None:
        pytest.skip("needs the cuda extra")
    lines = [
        "from tests.spikemaps.backends.cuda import networks",
        "problem = networks.leaky_problem()",
    ]
    (tmp_path / "mine.py").write_text("\n".join(lines))
    monkeypatch.syspath_prepend(tmp_path)
    source, _ = generate_code("cuda", tmp_path / "code", "mine:problem")
    assert "cells_tau" in source.read_text()


@pytest.mark.parametrize(
    ("model", "complaint"),
    [("v2", "is not a problem"), ("math:pi", "is not a problem"), ("absent:x", "cannot be loaded")],
)
def test_codegen_names_a_model_that_it_cannot_use(tmp_path, model, complaint):
    with pytest.raises(InputError, match=f"model is '{model}', which {complaint}"):
        generate_code("cuda", tmp_path, model)


def test_codegen_overwrites_nothing(tmp_path):
    (tmp_path / "kernel.py").touch()
    with pytest.raises(InputError, match="not an empty folder"):
        generate_code("cuda", tmp_path)


def test_textbook_stdp_drives_weights_to_their_bounds():
    printed = python(EXAMPLES / "textbook_stdp.py", check=True).stdout
    assert int(printed.split()[-1].strip("%")) > 40  # it starts at 20


def test_a_users_model_evolves_its_own_gene(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    small = {"population": 4, "protocol": {"training": 10, "scoring": 5, "test": 10}}
    result = evolve(tmp_path, model="own_model:build", generations=2, compare=False, **small)
    gene = result.summary["genome"]["mstd_adaptation"]
    assert result.state["mstd", "adaptation"] == pytest.approx(gene)
    assert result.state["mstd", "g_potassium"].max() > 0
