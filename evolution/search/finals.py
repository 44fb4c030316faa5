"""Choose the winner on fresh draws, since the best scores of a search are partly luck."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import xarray as xr

from evolution.search.genome import GenomeSpace
from evolution.search.history import History
from evolution.search.problem import AbstractProblem, Findings
from evolution.search.result import FRONT, SENSITIVITY
from evolution.search.scorer import Scorer, fitness_of
from spikemaps.errors import InputError
from spikemaps.evaluation import Draw, Score
from spikemaps.genes import Genome
from spikemaps.settings import merge

RETRAININGS = [Draw("validation", number, verify=number == 0) for number in range(5)]
FINE_RETRAININGS = [replace(draw, fine=True, verify=False) for draw in RETRAININGS]
_MOVE = 0.25  # of a gene's range, to see how much it matters
_MARGIN = 0.01  # of a gene's range; a winner this near a bound is at it
_FINE_STEP_SHARE = 0.05  # of what the search gained; the score may move by this at a finer step


def choose_winner(
    problem: AbstractProblem, history: History, finalists: Sequence[Genome], scorer: Scorer
) -> Findings:
    """Retrain the finalists, check the best at a finer step, rank its genes, and have it tested."""
    settings, files = problem.settings, {}
    retrained = list(zip(*scorer.in_time(RETRAININGS, finalists), strict=True))
    values = np.array(
        [_counted(problem, scores) for scores in retrained]
    )  # finalist, draw, objective
    alive = np.array([not all(score.failure for score in scores) for scores in retrained])
    if not alive.any():
        raise InputError(f"Every finalist failed ({retrained[0][0].failure}). {problem.advice}")
    gaps = np.isnan(values[..., 0]).sum(axis=1)
    eligible = np.flatnonzero(alive & (gaps == gaps[alive].min()))
    means = np.nanmean(values[eligible], axis=1)
    front = nondominated(means)
    best = eligible[front[compromise(means[front])]]
    winner, checks = finalists[best], {"validation": retrained[best]}
    if len(settings.objective_names) > 1:
        files[FRONT] = _front(problem, [finalists[n] for n in eligible[front]], means[front])
    warnings = _timeout_warnings(history) + _flat_warnings(history)
    if problem.has_open_bounds:
        warnings += _bound_warnings(problem, winner)
    if problem.simulates:
        checks["fine_step"] = tuple(only for [only] in scorer.in_time(FINE_RETRAININGS, [winner]))
        fine = _counted(problem, checks["fine_step"])
        warnings += _fine_step_warnings(problem, history, values[best], fine)
    if settings.search.ranking_draws:
        files[SENSITIVITY] = _sensitivity(problem, winner, scorer)
    scores = {
        name: {check: _mean(_counted(problem, each))[column] for check, each in checks.items()}
        for column, name in enumerate(settings.objective_names)
    }
    findings = {"objectives": scores} if settings.objectives else {"fitness": scores["score"]}
    failures = {check: s.failure for check, each in checks.items() for s in each if s.failure}
    tested, further_files = problem.test(winner, scorer)
    outcome = {"failures": failures, "warnings": warnings, "genome": winner}
    return merge(findings, tested, outcome), files | further_files


def nondominated(scores: np.ndarray) -> np.ndarray:
    """The rows of `scores` (genomes, objectives) that no other beats, by their first objective."""
    beaten = [((scores >= row).all(axis=1) & (scores > row).any(axis=1)).any() for row in scores]
    rows = np.flatnonzero(np.logical_not(beaten))
    return rows[np.argsort(-scores[rows, 0], kind="stable")]


def compromise(front: np.ndarray) -> int:
    """The row of `front` nearest to the best of each objective, in units of the front's extent."""
    extent = np.ptp(front, axis=0)
    shortfall = (front.max(axis=0) - front) / np.where(extent > 0, extent, 1)
    return int(np.linalg.norm(shortfall, axis=1).argmin())


def _counted(problem: AbstractProblem, scores: Sequence[Score]) -> np.ndarray:
    """(scores, objectives), with the problem's `failure_score` for those that failed."""
    values = fitness_of(scores, len(problem.settings.objective_names))
    return np.where(values == -np.inf, problem.failure_score, values)


def _mean(values: np.ndarray) -> np.ndarray:
    """Over the first axis, without the NaNs; NaN if nothing else is left."""
    return np.ma.masked_invalid(values).mean(axis=0).filled(np.nan)


def _front(problem: AbstractProblem, genomes: Sequence[Genome], means: np.ndarray) -> xr.Dataset:
    names = GenomeSpace(problem.settings.genes).names
    variables = {
        "genomes": (("member", "gene"), [[genome[name] for name in names] for genome in genomes]),
        "fitness": (("member", "objective"), means, {"comment": "the mean of five fresh draws"}),
    }
    return xr.Dataset(variables, {"gene": names, "objective": [*problem.settings.objective_names]})


def _timeout_warnings(history: History) -> list[str]:
    if not (count := sum(generation.timeouts for generation in history)):
        return []
    return [
        f"{count} of the search's evaluations timed out and were ranked last, so the result depends"
        " on this machine's speed. Raise search.timeout_s for a search that can be repeated."
    ]


def _flat_warnings(history: History) -> list[str]:
    fitness = history.fitness
    if not (np.isfinite(fitness).all() and (fitness == fitness[:, :1]).all()):
        return []
    return [
        "In each generation all genomes got the same score, so the winner is arbitrary. Check that"
        " the genes affect the score, or raise search.step or change their bounds."
    ]


def _bound_warnings(problem: AbstractProblem, winner: Genome) -> list[str]:
    """A bound of 0 is taken for a true limit."""
    genes, warnings = problem.settings.genes, []
    space = GenomeSpace(genes)
    for name, share in zip(space.names, space.point(winner), strict=True):
        bound = genes[name].low if share < 0.5 else genes[name].high
        if bound and min(share, 1 - share) < _MARGIN:
            value = f"{bound:g} {genes[name].unit_label}".strip()
            warnings.append(
                f"The winner's {name} lies at its bound of {value}, so a better value may lie"
                " beyond. Widen that range if the model allows it."
            )
    return warnings


def _fine_step_warnings(
    problem: AbstractProblem, history: History, usual: np.ndarray, fine: np.ndarray
) -> list[str]:
    """`usual` and `fine` are (draws, objectives). A move that noise explains does not count."""
    before, after = _mean(usual), _mean(fine)
    noise = np.sqrt((_mean((usual - before) ** 2) + _mean((fine - after) ** 2)) / (len(usual) - 1))
    scored = history.fitness.reshape(-1, len(before))
    scored = scored[np.isfinite(scored[:, 0])][: problem.settings.population]
    gain = np.abs(before - np.median(scored, axis=0)) if len(scored) else 0.0
    allowed = problem.fine_step_tolerance or np.maximum(_FINE_STEP_SHARE * gain, 3 * noise)
    names = problem.settings.objective_names
    return [
        f"The fine-step check failed: at a fifth of the time step, the winner's {names[n]} moves"
        f" from {before[n]:.3g} to {after[n]:.3g}. It may rest on a numerical artefact; search"
        " again with a finer step."
        for n in np.flatnonzero((np.abs(after - before) > allowed) & ~np.isclose(after, before))
    ]


def _sensitivity(problem: AbstractProblem, winner: Genome, scorer: Scorer) -> xr.Dataset:
    """The change in score as each gene is lowered and raised alone, with the largest first."""
    settings, space = problem.settings, GenomeSpace(problem.settings.genes)
    moved = space.values(np.clip(space.point(winner) + np.array([[-_MOVE], [_MOVE]]), 0, 1)).T
    variants = [
        {**winner, name: value}
        for name, values in zip(space.names, moved.tolist(), strict=True)
        for value in values
    ]
    draws = [Draw("ranking", number) for number in range(settings.search.ranking_draws)]
    values = np.array([_counted(problem, scores) for scores in scorer(draws, [winner, *variants])])
    change = _mean(values[:, 1:] - values[:, :1]).reshape(len(space), 2, -1)
    # Objectives have their own units, so each counts by its share of its own largest change.
    size = np.abs(change)
    largest = np.nan_to_num(size).max(axis=(0, 1))
    share = np.nan_to_num(size / np.where(largest > 0, largest, 1), nan=2).max(axis=(1, 2))
    variables = {
        "value": (("gene", "move"), moved),
        "change": (("gene", "move", "objective"), np.where(np.isnan(change), -np.inf, change)),
    }
    names = {"gene": space.names, "objective": [*settings.objective_names]}
    dataset = xr.Dataset(variables, names | {"move": ["lowered", "raised"]})
    return dataset.isel(gene=np.argsort(-share, kind="stable"))
