"""Time the main job as users run it, and follow the memory of all its processes.

python benchmarks/main_job.py NEW_FOLDER [OPTIONS OF evolution.run]
"""

import re
import sys
import time
from datetime import datetime
from itertools import pairwise
from pathlib import Path

import joblib
import psutil
from timing import watch


def main(folder, *options):
    log, began = Path(folder, "run.log"), time.time()
    job = psutil.Popen([sys.executable, "-m", "evolution.run", "--out", folder, *options])
    samples = list(watch(job, interval=0.5))
    total, lines = time.time() - began, log.read_text().splitlines()

    def when(text):
        return next(datetime.fromisoformat(x[:19]).timestamp() for x in lines if text in x)

    start, end = when("Generation 1/"), when("Searched")
    thirds = [start + (end - start) * n / 3 for n in range(4)]
    peaks = [max(mb for t, mb in samples if a <= t <= b) for a, b in pairwise(thirds)]
    searched, simulated = map(
        float, re.findall(r"([\d.]+) s", next(x for x in lines if "Searched" in x))
    )
    moments = [began, when("Evolving"), end, when("Comparing"), when("Compared")]
    print(f"Whole job: {total:.0f} s")
    for name, (a, b) in zip(
        ("start-up", "search", "finals", "comparison"), pairwise(moments), strict=True
    ):
        print(f"  {name}: {b - a:.0f} s")
    print(f"Cores simulating during the search: {simulated / searched / joblib.cpu_count():.1%}")
    print(
        f"Peak memory: {max(mb for _, mb in samples):.0f} MB; by thirds of the search:",
        *map(round, peaks),
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
