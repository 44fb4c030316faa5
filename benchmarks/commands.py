"""CPU time and peak memory of the commands on their defaults, imports and report included.

python benchmarks/commands.py [WORD]

Runs the commands that contain WORD, or all. `main_job.py` times the search and the comparison.
"""

import os
import shlex
import subprocess
import sys
import tempfile

LEARNERS = ("som", "sparse", "tica", "pooled", "embed", "patches", "smt", "stacked-smt")
COMMANDS = [
    *(f"{module} --help" for module in ("evolution.run", "spikemaps")),
    *(f"spikemaps v1 --model {model}" for model in ("gcal", "lissom", "spiking")),
    *(f"spikemaps learn {name}" for name in LEARNERS),
    *(f"spikemaps codegen --backend {name} --out code" for name in ("cuda", "genn")),
    "spikemaps doctor",
]


def measure(command):
    with tempfile.TemporaryDirectory() as folder:
        process = subprocess.Popen(
            [sys.executable, "-m", *shlex.split(command)],
            cwd=folder,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        return "failed; is its extra installed?"
    return f"{usage.ru_utime + usage.ru_stime:7.2f} s{usage.ru_maxrss / 1000:7.0f} MB"


if __name__ == "__main__":
    for command in COMMANDS:
        if "".join(sys.argv[1:]) in command:
            print(f"{command:<48}{measure(command)}", flush=True)
