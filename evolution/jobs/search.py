"""Run one search."""

import warnings
from pathlib import Path
from typing import Any

from evolution.jobs.choices import chosen_problem, read_config
from evolution.search.job import complete_run
from evolution.search.problem import AbstractProblem
from evolution.search.result import Result
from evolution.workers.cluster import worker_source
from evolution.workers.local import cores


def evolve(
    out: Path | str | None = None,
    config: Path | str | None = None,
    *,
    problem: AbstractProblem | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    compare: bool = True,
    quiet: bool = False,
    **settings: Any,
) -> Result:
    """Search for the best genome. Called again on its folder, this resumes or extends the run.

    Parameters
    ----------
    out
        The run folder; by default a name under ``runs/`` that follows from the settings.
    config
        A TOML file of settings.
    problem
        A `Problem` or `NetworkProblem`. By default, the MT→MSTd experiment.
    workers
        How many processes to use; by default one for each core. Results do not depend on it.
    scheduler
        The address of a Dask scheduler, whose workers then run the evaluations.
    compare
        Whether the MSTd experiment ends with its comparison with NMF.
    quiet
        Report progress only to the folder's run.log. A failed check is then a Python warning.
    **settings
        Any keys of config.toml, such as ``generations=30`` or ``search={"step": 0.05}``. They win
        over `config`, and that over the problem's own. `start` may also be an earlier run, as a
        `Result` or a folder.

    Returns
    -------
    Result
        The winner, its scores and the history of the search.

    Examples
    --------
    >>> from evolution import Gene, Problem, evolve
    >>> problem = Problem({"x": Gene(low=-5, high=5)}, lambda genome, rng: -abs(genome["x"] - 2))
    >>> result = evolve("runs/two", problem=problem, generations=20, workers=1, quiet=True)
    >>> round(result.genome["x"], 1)
    2.0
    """
    count = cores(workers)
    chosen = chosen_problem(problem, {}, read_config(config, [settings.get("model")])[0], settings)
    chosen.check()
    with worker_source(count, scheduler) as start:
        path = out or chosen.default_folder
        result = complete_run(chosen, path, start, count if compare else 0, quiet)
    for warning in result.warnings if quiet else ():
        warnings.warn(warning, stacklevel=2)
    return result
