"""Time the commands: cold, warm, and at ten times the size.

    python benchmarks/commands.py [WORD ...]

Runs the commands that hold any WORD, or all, which takes about an hour on two cores of an AMD
Zen 5. Times are wall time with imports and reports, and memory is the peak over all processes. Cold
means that no compiled code is cached. The command for GeNN needs the genn extra.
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

SCRIPT = Path(__file__).resolve().parents[1] / "examples" / "balanced_network.py"
V1_MODELS = ("gcal", "lissom", "spiking", "stdp")
COPIES = [f"../finished-{number}" for number in range(20)]
# The run folders that some commands read, and how each is made.
FOLDERS = {
    "../finished": "evolution.run --generations 30 --no-compare",
    "../parent": "spikemaps v1 --input waves --iterations 1000",
}
# Each command, and the command or further options that make it ten times as large.
COMMANDS = {
    "evolution.run --help": None,
    "spikemaps --help": None,
    "evolution.run --generations 10 --no-compare": "--population 150",
    "evolution.run --generations 10 --no-compare --preset competitive": "--population 150",
    "evolution.compare ../finished": "--networks 30",
    "evolution.compare ../finished ../finished-2": " ".join(["evolution.compare", *COPIES]),
    "evolution.sweep network.pairing all nearest --out sweep --seeds 1 --generations 2": (
        "--generations 20"
    ),
    f"spikemaps run {shlex.quote(str(SCRIPT))}": "--seconds 10",
    **{f"spikemaps v1 --model {name}": "--area 3.16" for name in V1_MODELS},
    "spikemaps v1 --from ../parent --input goggles --iterations 2000": "--iterations 11000",
    "spikemaps measure ../map1.npy": "spikemaps measure ../map10.npy",
    **{
        f"spikemaps learn {name}": f"--samples {10 * experiment_type(name)().samples}"
        for name in EXPERIMENTS
    },
    **{f"spikemaps codegen --backend {name} --out code": None for name in ("cuda", "genn")},
    "spikemaps codegen --backend cuda --model stdp --out code": None,
    "spikemaps doctor": None,
}
LONG = [f"evolution.sweep {name} --out sweep" for name in ("basis", "stdp")]  # each runs once, cold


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


def prepare(command, scratch):
    """Make the run folders that `command` reads."""
    for folder, making in FOLDERS.items():
        if folder in command and not (scratch / Path(folder).name).exists():
            measure(f"{making} --out {folder}", scratch)
    if COPIES[2] in command:
        for copy in COPIES:
            shutil.copytree(scratch / "finished", scratch / Path(copy).name)


def main(*words):
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        for scale in (1, 10):
            angles = random_map(round(512 * scale**0.5), 40, np.random.default_rng(0))
            np.save(scratch / f"map{scale}.npy", angles)
        print(f"{'cold':>18}{'warm':>18}{'ten times, warm':>18}")
        for command in (c for c in (*COMMANDS, *LONG) if not words or any(w in c for w in words)):
            prepare(command, scratch)
            runs = [command] if command in LONG else [command, command]
            if larger := COMMANDS.get(command):
                runs.append(f"{command} {larger}" if larger.startswith("--") else larger)
            shutil.rmtree(scratch / "cache", ignore_errors=True)
            cells = "".join(measure(run, scratch) for run in runs)
            print(f"{cells:<54}  {command}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
