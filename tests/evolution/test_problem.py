"""Searches of plain functions, which show what every problem gets."""

import functools
import importlib
import os
import subprocess
import sys
import textwrap
import time

import numpy as np
import pytest
from typer.testing import CliRunner

from evolution import Gene, Problem, Result, compare_runs, evaluate, evolve, run_sweep
from evolution.compare import app as compare_command
from evolution.jobs import evaluation, search
from evolution.search.finals import compromise, nondominated
from evolution.workers.local import InProcessWorker
from spikemaps import InputError
from spikemaps.evaluation import Draw

GENES = {"x": Gene(low=-5, high=5), "y": Gene(low=0.1, high=10), "idle": Gene(low=1, high=2)}
run = functools.partial(evolve, workers=1, quiet=True)


def bowl(noise=0.0):
    def score(genome, rng):
        return -((genome["x"] - 1) ** 2) - 0.1 * (genome["y"] - 3) ** 2 + noise * rng.normal()

    return score


@pytest.fixture
def quick(monkeypatch):
    """No processes and no figures, for tests that are about neither."""

    class Source:
        def __init__(self, *_):
            pass

        def __enter__(self):
            return InProcessWorker

        def __exit__(self, *_):
            pass

    for module in (search, evaluation):
        monkeypatch.setattr(module, "worker_source", Source)
    monkeypatch.setattr(Problem, "write_report", lambda *_: None)


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    out = tmp_path_factory.mktemp("runs") / "bowl <b>"
    return evolve(out, problem=Problem(GENES, bowl(1e-3)), generations=40, workers=2, quiet=True)


def test_the_search_finds_the_optimum_and_ranks_the_genes(found):
    assert (found.genome["x"], found.genome["y"]) == pytest.approx((1, 3), abs=1e-3)
    assert list(found.ranking.index) == ["x", "y", "idle"]
    np.testing.assert_allclose(found.ranking.loc["x"], -(2.5**2), rtol=1e-2)
    assert not found.ranking.loc["idle"].any()
    assert "most: x, y, idle" in (found.folder.path / "report.html").read_text()


def test_a_folder_opens_without_its_problem_and_displays_itself(found):
    opened = Result(found.folder.path)
    assert opened.genome == found.genome
    assert opened.history.fitness.shape == (40, 15)
    assert "bowl &lt;b&gt;" in opened._repr_html_()
    with pytest.raises(InputError, match="holds no code"):
        evaluate(opened)


@pytest.mark.usefixtures("quick")
def test_neither_workers_nor_an_extension_change_the_result(found, tmp_path):
    for generations in (7, 40):
        result = run(tmp_path, problem=Problem(GENES, bowl(1e-3)), generations=generations)
    assert result.summary == found.summary
    assert result.history.identical(found.history)


@pytest.mark.usefixtures("quick")
def test_the_best_finalist_on_fresh_draws_wins_and_not_the_luckiest(tmp_path):
    seen = []

    def score(genome, rng):  # noise that differs between genomes, as a chaotic network's does
        luck = np.random.default_rng([rng.integers(2**32), abs(hash(genome["x"]))]).normal()
        seen.append((genome["x"], 0.1 * genome["x"] + luck))
        return seen[-1][1]

    problem = Problem({"x": GENES["x"]}, score, search={"ranking_draws": 0})
    result = run(tmp_path, problem=problem, generations=2)
    genomes, scores = np.reshape(seen[30:], (5, 8, 2)).T
    best = scores.mean(axis=1).argmax()
    assert best > 1  # neither the centre nor the best of the search
    assert result.genome == {"x": genomes[best, 0]}
    assert result.summary["fitness"] == {"validation": pytest.approx(scores[best].mean())}


@pytest.mark.usefixtures("quick")
def test_a_finalist_that_sometimes_fails_loses_to_one_that_never_does(tmp_path):
    def score(genome, rng):
        return np.nan if genome["x"] > 0 and rng.random() == unlucky else genome["x"]

    unlucky = Draw("validation", 2).stream(0, "score").random()
    result = run(tmp_path, problem=Problem({"x": GENES["x"]}, score), generations=1, population=8)
    assert result.history.fitness.max() > 0 >= result.genome["x"]
    assert not result.warnings


@pytest.mark.usefixtures("quick")
def test_evaluate_gives_each_genome_the_same_seeds_and_honours_changes(found):
    problem = Problem(GENES, bowl(1.0))
    scores = evaluate(problem, [found.genome, found.genome | {"x": 11}], seeds=3)
    assert scores.dims == ("genome", "seed")
    assert len(set(scores[0].values)) == 3
    np.testing.assert_allclose(scores[0] - scores[1], 100, atol=1e-3)
    lesioned = evaluate(problem, found.genome, seeds=[2], genes={"x": 11})
    assert lesioned.item() == scores[1, 2]
    for genome, message in [({"x": 1}, "lacks y, idle"), ({"xx": 1}, "did you mean 'x'")]:
        with pytest.raises(InputError, match=message):
            evaluate(problem, [genome])


@pytest.mark.usefixtures("quick")
@pytest.mark.parametrize("strategy", ["cma", "comma", "nsga2"])
def test_a_warm_start_searches_around_an_earlier_winner(found, tmp_path, strategy):
    options = {"generations": 1, "search": {"strategy": strategy, "step": 0.01}}
    result = run(tmp_path, problem=Problem(GENES, bowl()), start=found.folder.path, **options)
    assert result.settings.start == found.genome
    assert abs(result.history.genomes.sel(gene="x") - 1).max() < 0.5
    assert result.scores.validation["score"] >= bowl()(found.genome, np.random.default_rng())
    with pytest.raises(InputError, match="x = 9, outside its range"):
        Problem(GENES, bowl(), start={"x": 9})


def test_two_objectives_give_their_front(tmp_path):
    def score(genome, rng):
        return {"right": -((genome["x"] - 2) ** 2), "left": -(genome["x"] ** 2)}

    problem = Problem({"x": GENES["x"]}, score, ["left", "right"])
    run(tmp_path, problem=problem, generations=4)
    result = run(tmp_path, problem=problem, generations=15)
    assert result.front.x.between(-0.05, 2.05).all()
    assert np.ptp(result.front.x) > 1.9
    np.testing.assert_allclose(result.front.left, -(result.front.x**2))
    assert result.genome["x"] == pytest.approx(1, abs=0.2)
    assert (tmp_path / "figures/front.png").exists()
    assert evaluate(problem, result.front[:2], seeds=1, workers=1).shape == (2, 1, 2)


def test_the_front_and_its_compromise():
    scores = np.array([[0, 100], [1, 0], [0.5, 50], [0.8, 80]])
    assert list(nondominated(scores)) == [1, 3, 0]
    assert compromise(scores[[1, 3, 0]]) == 1


@pytest.mark.usefixtures("quick")
@pytest.mark.parametrize(
    ("returned", "message"),
    [
        (None, "returned None"),
        ((1, 2), "objectives="),
        ({"a": 1}, "objectives="),
        (np.nan, "is NaN"),
    ],
)
def test_scores_that_are_no_number_are_explained(tmp_path, returned, message):
    with pytest.raises(InputError, match=message):
        run(tmp_path, problem=Problem(GENES, lambda genome, rng: returned), generations=1)


@pytest.mark.usefixtures("quick")
def test_an_edited_score_stops_a_run_unless_it_scores_the_same(tmp_path):
    def tidied(genome, rng):
        x, y = genome["x"] - 1, genome["y"] - 3
        return -(x * x + y * y / 10)

    run(tmp_path, problem=Problem(GENES, bowl()), generations=2)
    for generations in (2, 3):
        with pytest.raises(InputError, match="score function or its data have changed"):
            run(tmp_path, problem=Problem(GENES, bowl(0.1)), generations=generations)
    assert len(run(tmp_path, problem=Problem(GENES, tidied), generations=3).history.fitness) == 3
    with pytest.raises(InputError, match="a function problem, and this is a MSTd"):
        evolve(tmp_path, stimuli="templates")


@pytest.mark.usefixtures("quick")
@pytest.mark.parametrize("harm", ["points", "fitness", "deleted", "shortened"])
def test_a_damaged_history_is_refused(tmp_path, harm):
    extend, file = (
        functools.partial(run, tmp_path, problem=Problem(GENES, bowl())),
        tmp_path / "history.nc",
    )
    extend(generations=2)
    short = file.read_bytes()
    history, whole = extend(generations=3).history, file.read_bytes()
    if harm == "deleted":
        file.unlink()
    elif harm == "shortened":
        file.write_bytes(short)
    else:
        file.write_bytes(whole.replace(history[harm].values[1].tobytes()[:64], bytes(64)))
    with pytest.raises(InputError, match=r"history\.nc (is damaged|is missing|holds 2 of 3)"):
        extend(generations=4)
    file.write_bytes(whole)
    extend(generations=4)


def test_a_generation_in_which_everything_times_out_is_searched_again(tmp_path):
    problem = Problem(GENES, lambda genome, rng: time.sleep(0.05) or genome["x"], population=2)
    with pytest.raises(InputError, match="Every evaluation of generation 1 timed out"):
        run(tmp_path, problem=problem, generations=2, search={"timeout_s": 0.01})
    result = run(tmp_path, problem=problem, generations=2, search={"ranking_draws": 0})
    assert np.isfinite(result.history.fitness).all()


NOTEBOOK = """
import linecache
from evolution import Gene, Problem, evolve

class Odd(Exception):
    pass

cell = "def score(genome, rng):\\n    raise Odd(LIMIT - 1)  # the line\\n"
linecache.cache["In[1]"] = len(cell), None, cell.splitlines(True), "In[1]"
exec(compile(cell, "In[1]", "exec"))
LIMIT = 43
try:
    evolve("run", problem=Problem({"x": Gene(low=1, high=2)}, score), workers=1)
except Odd as error:
    print(error, *error.__notes__)
"""


def test_an_error_in_a_notebooks_function_comes_back_with_its_source_line(tmp_path):
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    printed = subprocess.check_output(
        [sys.executable, "-c", NOTEBOOK], cwd=tmp_path, env=environment
    )
    assert printed.startswith(b"42 In a worker")
    assert b'"In[1]", line 2, in score' in printed
    assert b"# the line" in printed


def test_a_sweep_takes_any_setting_and_its_own_file(tmp_path, monkeypatch):
    monkeypatch.setattr(Problem, "write_report", lambda *_: None)
    sweep = functools.partial(
        run_sweep, "genes.x", tmp_path, problem=Problem(GENES, bowl()), quiet=True
    )
    points = sweep(values=np.array([1, 3]), seeds=2, generations=25, workers=1)
    assert points == {x: {"score": pytest.approx([-((x - 1) ** 2)] * 2, abs=1e-3)} for x in (1, 3)}
    assert Result(tmp_path / "3/seed1").settings.seed == 1
    assert "95% confidence" in (tmp_path / "report.html").read_text()
    assert sweep(config=tmp_path / "config.toml") == points
    with pytest.raises(InputError, match="Name a setting and its values"):
        sweep()


@pytest.mark.usefixtures("quick")
def test_runs_stand_side_by_side(found, tmp_path):
    other = run(tmp_path / "other", problem=Problem(GENES, bowl()), generations=40, seed=1)
    table = compare_runs([found, other.folder.path])
    assert list(table.loc["setting"].index) == ["seed"]
    assert list(table.loc["gene", "x"]) == [found.genome["x"], other.genome["x"]]
    folders = [str(result.folder.path) for result in (found, other)]
    printed = (
        CliRunner().invoke(compare_command, [*folders, "--out", str(tmp_path / "both")]).output
    )
    assert "fitness.validation" in printed
    assert "bowl &lt;b&gt;" in (tmp_path / "both/report.html").read_text()


def test_a_misspelt_gene_is_neither_lesioned_nor_swept(found, tmp_path):
    with pytest.raises(InputError, match=r"'idel', which is not a gene.*did you mean 'idle'"):
        evaluate(found, genes={"idel": 0})
    with pytest.raises(InputError, match="'z', which is not a gene"):
        run_sweep("genes.z", tmp_path, values=[0, 1], problem=found.problem)


def test_a_folder_is_not_enough_to_score_a_function(found):
    with pytest.raises(InputError, match="holds no code"):
        evaluate(found.folder.path)


@pytest.mark.usefixtures("quick")
def test_a_search_without_a_winner_is_not_offered_as_a_start(tmp_path):
    with pytest.raises(InputError, match=r"Every finalist failed \(score is NaN\)"):
        run(tmp_path, problem=Problem(GENES, lambda genome, rng: np.nan), generations=2)
    with pytest.raises(InputError, match=r"search in a new folder\.$"):
        run(tmp_path, problem=Problem(GENES, bowl()), generations=2)


@pytest.mark.usefixtures("quick")
def test_a_score_that_no_gene_moves_is_said_to_be_flat(found, tmp_path):
    result = run(tmp_path, problem=Problem(GENES, lambda genome, rng: rng.random()), generations=2)
    assert "the winner is arbitrary" in result.warnings[0]
    assert not found.warnings


@pytest.mark.usefixtures("quick")
def test_a_warm_start_converts_units(tmp_path):
    def problem(low, high, unit, **settings):
        return Problem(
            {"tau": Gene(low=low, high=high, unit=unit)}, lambda g, rng: g["tau"], **settings
        )

    earlier = run(tmp_path, problem=problem(5, 9, "ms"), generations=5)
    tau = earlier.genome["tau"]
    assert problem(5, 9, "msecond", start=earlier).settings.start == {"tau": tau}
    in_seconds = problem(0.005, 0.009, "second", start=earlier).settings.start
    assert in_seconds == {"tau": pytest.approx(tau / 1000)}
    with pytest.raises(InputError, match="tau in ms, and here it is in mV"):
        problem(5, 9, "mV", start=earlier)


@pytest.mark.usefixtures("quick")
def test_a_winner_at_a_bound_is_a_warning_even_in_a_quiet_search(tmp_path):
    genes = {"x": Gene(low=1, high=2, unit="ms"), "floor": Gene(low=0, high=1)}
    problem = Problem(genes, lambda genome, rng: genome["x"] - genome["floor"])
    with pytest.warns(UserWarning, match="x lies at its bound of 2 ms"):
        result = run(tmp_path, problem=problem, generations=20)
    assert result.genome["floor"] < 0.01
    assert len(result.warnings) == 1


@pytest.mark.usefixtures("quick")
def test_a_number_in_the_wrong_unit_is_refused():
    from brian2 import ms, second

    gene = Gene(low=10 * ms, high=2 * second)
    assert (gene.low, gene.high) == (10, 2000)
    problem = Problem({"tau": gene}, lambda genome, rng: genome["tau"])
    with pytest.raises(InputError, match=r"tau = 0.3, but that gene runs from 10 to 2000"):
        evaluate(problem, {"tau": 0.3})
    scores = evaluate(problem, [{"tau": 0.3 * ms}, {"tau": 0}, {"tau": 3000}], seeds=1)
    assert scores.values.ravel().tolist() == [0.3, 0, 3000]


def test_a_result_stays_with_its_folder(found, tmp_path, monkeypatch):
    monkeypatch.chdir(found.folder.path.parent)
    opened = Result(found.folder.path.name)
    monkeypatch.chdir(tmp_path)
    assert opened.history.fitness.shape == (40, 15)


def test_workers_see_an_imported_module_as_it_is_in_memory(tmp_path, monkeypatch):
    text = textwrap.dedent("""
        import types
        A, B, FILE = 1, types.SimpleNamespace(c=[1]), None
        class Limits:
            top = 1
        def score(genome, rng):
            import bundle.inner
            return A + B.c[0] + bundle.inner.D + Limits.top + (FILE == 0)
    """)
    (tmp_path / "in_memory.py").write_text(text)
    (tmp_path / "bundle").mkdir()
    (tmp_path / "bundle/inner.py").write_text("D = 1")
    monkeypatch.syspath_prepend(tmp_path)
    mine, inner = map(importlib.import_module, ("in_memory", "bundle.inner"))
    mine.A, mine.B.c[0], inner.D, mine.Limits.top, mine.FILE = 20, 300, 4000, 50000, sys.stdin
    problem, genome = Problem(GENES, mine.score), dict.fromkeys(GENES, 1)
    assert evaluate(problem, genome, seeds=1, workers=1).item() == 54320
    (tmp_path / "in_memory.py").write_text(text.replace("A + B", "-A + B"))
    with pytest.raises(InputError, match=r"score in .*in_memory.py has been edited"):
        evaluate(problem, genome, seeds=1, workers=1)
