"""Check both GPU back ends against `fused`, and time them, on a machine with a GPU.

    python benchmarks/gpu.py --genn-python /path/to/genn-environment/bin/python

It needs no network, prints each result as it comes, and stops whatever is still running after
`--seconds`. Times are wall time for a generation on a search's own workers, from genomes to scores,
after compiling. `fused` uses all cores. GeNN is timed on the short protocol only, as the full one
would not fit. The exit status is 1 if anything fails, is cut short or misses its target.
"""

import json
import shutil
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import Annotated

import numpy as np
import psutil
import typer

from evolution import MSTdProblem
from evolution.search.genome import GenomeSpace
from evolution.workers.local import InProcessWorker, LocalWorkers
from spikemaps.cores import usable_cores
from spikemaps.errors import InputError
from spikemaps.evaluation import Draw
from spikemaps.mstd.experiment import MSTdDraw

MEASURES = ("score", "rate in Hz", "weight")
LEAST_CORES, LEAST_SPEEDUP = 30, 10  # of `cuda` at the largest size: beside `fused`, and `genn`
SANITIZERS, SANITIZER_SECONDS = ("memcheck", "racecheck", "synccheck"), 40
_REPLY = "result: "


def measure(backend, stimuli, sizes, draws, in_process):
    """Yield the measures of one genome on some `draws`, and the time of each size."""
    protocol = {"training": stimuli - stimuli // 5, "scoring": stimuli // 5}
    problem = MSTdProblem(backend=backend, protocol=protocol)
    problem.check()
    space, evaluator = GenomeSpace(problem.settings.genes), problem.evaluator({})
    points = np.random.default_rng(0).normal(0.5, 0.1, (max(sizes), len(space)))
    points[0] = 0.5  # the genome to compare is the one that a search starts from
    genomes = [space.named(values) for values in space.values(points)]
    start = InProcessWorker if in_process else lambda *given: LocalWorkers(*given, usable_cores())
    with start(evaluator, 1e6) as workers:
        scorer = problem.scorer(workers)
        if draws:  # GeNN builds a program for each size, so this takes one that is timed too
            kept = [MSTdDraw("agreement", number, keep=True) for number in range(draws)]
            scores = [score for score, *_ in scorer(kept, genomes[: min(sizes)])]
            for failure in filter(None, (score.failure for score in scores)):
                raise InputError(f"The network failed: {failure}.")
            means = [
                (s.value, s.recording.rates.mean(), s.recording.weights.mean()) for s in scores
            ]
            yield "measures", np.array(means, float).tolist()
        for size in sizes:
            for number in range(2):  # the first may compile
                began = time.perf_counter()
                scorer([Draw(f"timing {size}", number)], genomes[:size])
            yield size, time.perf_counter() - began


class Benchmark:
    """Runs each measurement in a process of its own, which gives the GPU back and can be ended."""

    def __init__(self, seconds):
        self.passed, self._end = True, time.monotonic() + seconds

    def results(self, label, command, *order, most=np.inf):
        """What `measure(*order)` yields under `command`, within `most` seconds."""
        seconds = max(min(self._end - time.monotonic(), most), 0)
        deadline = time.monotonic() + seconds
        arguments = [*command, __file__, "--order", json.dumps(order)]
        with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as child:
            (timer := threading.Timer(seconds, end_family, [child.pid])).start()
            try:
                for line in child.stdout:
                    if line.startswith(_REPLY):
                        yield json.loads(line.removeprefix(_REPLY))
                    else:
                        print(line, end="")
                late = child.wait() and time.monotonic() >= deadline
            finally:
                timer.cancel()
        if child.returncode:
            self.report(f"{label} {'was cut short' if late else 'did not run to its end'}", False)

    def report(self, text, good=True):
        self.passed &= bool(good)
        print(text if good else f"{text}   FAILS")

    def compare(self, name, measures, reference):
        """A back end agrees if its mean is within one standard deviation of `fused`'s draws."""
        columns = zip(MEASURES, np.transpose(measures), np.transpose(reference), strict=True)
        for what, ours, fused in columns:
            spread = fused.std(ddof=1)
            text = f"{name:9}{what:11}{ours.mean():10.4g}   fused {fused.mean():.4g} ± {spread:.2g}"
            self.report(text, abs(ours.mean() - fused.mean()) <= spread)


def end_family(pid):
    with suppress(psutil.NoSuchProcess):
        for process in (*psutil.Process(pid).children(recursive=True), psutil.Process(pid)):
            with suppress(psutil.NoSuchProcess):
                process.kill()


def main(
    genn_python: Annotated[str, typer.Option(help="Python of GeNN's environment")] = sys.executable,
    size: Annotated[list[int], typer.Option(min=1, help="Individuals; repeatable")] = [15, 256],  # noqa: B006
    draws: Annotated[int, typer.Option(min=2, help="For the check of agreement")] = 8,
    stimuli: Annotated[int, typer.Option(min=10, help="Of the full protocol")] = 500,
    short: Annotated[int, typer.Option(min=10, help="Stimuli for agreement, and for GeNN")] = 50,
    seconds: Annotated[float, typer.Option(min=0, help="For everything")] = 450,
    cuda: Annotated[str, typer.Option(help="The back end to run as cuda")] = "cuda",
    genn: Annotated[str, typer.Option(help="The back end to run as genn")] = "genn",
    order: Annotated[str, typer.Option(hidden=True)] = "",
):
    sys.stdout.reconfigure(line_buffering=True)
    if order:
        try:
            for result in measure(*json.loads(order)):
                print(f"{_REPLY}{json.dumps(result)}")
        except InputError as error:
            sys.exit(str(error))
        return
    if shutil.which(genn_python) is None:
        sys.exit(f"--genn-python is {genn_python}, which is not a program. Give GeNN's Python.")
    run, python, cores, sizes = Benchmark(seconds), [sys.executable], usable_cores(), sorted(size)

    def timed(name, command, stimuli, draws, reference=None):
        found = {}
        for key, value in run.results(name, command, name, stimuli, sizes, draws, False):
            found[key] = value
            if key != "measures":
                print(f"{name:9}{value:.3f} s for {key} individuals and {stimuli} stimuli")
            elif reference:
                run.compare(name, value, reference)
        return found

    print(f"fused runs on {cores} cores")
    fused = timed("fused", python, stimuli, 0)
    reference = timed("fused", python, short, draws).get("measures")
    full = timed(cuda, python, stimuli, 0)
    for count in (count for count in sizes if count in fused and count in full):
        worth = fused[count] / full[count] * min(cores, count)
        text = (
            f"At {count} individuals, {cuda} is {fused[count] / full[count]:.1f} times as fast as"
        )
        run.report(f"{text} fused, or {worth:.1f} cores", count < sizes[-1] or worth >= LEAST_CORES)
    brief = timed(cuda, python, short, draws, reference) if full else {}
    if sanitizer := full and shutil.which("compute-sanitizer"):
        for tool in SANITIZERS:
            print(f"compute-sanitizer --tool {tool}")
            command = [sanitizer, "--tool", tool, "--error-exitcode", "1", *python]
            list(run.results(tool, command, cuda, 10, [2], 0, True, most=SANITIZER_SECONDS))
    elif full:
        print("compute-sanitizer is not on the PATH, so its checks are left out")
    theirs = timed(genn, [genn_python], short, draws, reference)
    for count in (count for count in sizes if count in theirs and count in brief):
        speedup = theirs[count] / brief[count]
        text = f"At {count} individuals, {cuda} is {speedup:.1f} times as fast as {genn}"
        run.report(text, count < sizes[-1] or speedup >= LEAST_SPEEDUP)
    sys.exit(0 if run.passed else 1)


if __name__ == "__main__":
    typer.run(main)
