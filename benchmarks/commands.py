"""Time the commands: cold, warm, and at ten times the size.

    python benchmarks/commands.py [WORD]

Runs the commands that hold WORD, or all, which takes about 45 minutes on two cores. Times are wall
time with imports and reports, and memory is the peak over all processes. Cold means that no
compiled code is cached.
"""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
from timing import watch

from analysis.maps.measures import random_map
from spikemaps.manifolds.run import EXPERIMENTS, experiment_type

# Each command, and the command or further options that make it ten times as large.
COMMANDS = {
    "evolution.run --help": None,
    "spikemaps --help": None,
    "evolution.run --generations 10 --no-compare": "--population 150",
    "evolution.compare ../finished": "--networks 30",
    **{f"spikemaps v1 --model {name}": "--area 3.16" for name in ("gcal", "lissom", "spiking")},
    "spikemaps measure ../map1.npy": "spikemaps measure ../map10.npy",
    **{
        f"spikemaps learn {name}": f"--samples {10 * experiment_type(name)().samples}"
        for name in EXPERIMENTS
    },
    **{f"spikemaps codegen --backend {name} --out code": None for name in ("cuda", "genn")},
    "spikemaps doctor": None,
}
LONG = ["evolution.sweep basis", "evolution.sweep stdp"]  # these run once, cold


def measure(command, scratch):
    """Run it in a new folder inside `scratch`."""
    caches = dict.fromkeys(("NUMBA_CACHE_DIR", "SPIKEMAPS_CACHE"), str(scratch / "cache"))
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        began = time.perf_counter()
        job = psutil.Popen(
            [sys.executable, "-m", *shlex.split(command)],
            cwd=folder,
            env=os.environ | caches,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        megabytes = max(megabytes for _, megabytes in watch(job))
        seconds = time.perf_counter() - began
    return f"{'failed':>18}" if job.wait() else f"{seconds:8.2f} s{megabytes:5.0f} MB"


def main(word=""):
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        for scale in (1, 10):
            angles = random_map(round(512 * scale**0.5), 40, np.random.default_rng(0))
            np.save(scratch / f"map{scale}.npy", angles)
        print(f"{'':<46}{'cold':>18}{'warm':>18}{'ten times, warm':>18}")
        for command in (c for c in (*COMMANDS, *LONG) if word in c):
            if "../finished" in command:
                measure("evolution.run --generations 30 --no-compare --out ../finished", scratch)
            runs = [command] if command in LONG else [command, command]
            if larger := COMMANDS.get(command):
                runs.append(f"{command} {larger}" if larger.startswith("--") else larger)
            shutil.rmtree(scratch / "cache", ignore_errors=True)
            print(f"{command:<46}", *(measure(run, scratch) for run in runs), sep="", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
