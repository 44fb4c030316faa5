"""GCAL and LISSOM against Topographica itself, on one core.

    python benchmarks/v1_topographica.py LAUNCHER MODELS

LAUNCHER starts your Topographica, and MODELS is its `models` folder. Each side trains its own
script's model from the start, for the same iterations and with its own inputs. Times are CPU time,
without building the model or compiling.
"""

import subprocess
import sys
from pathlib import Path

from v1_rate import time_ours

from spikemaps import v1

SCRIPTS = {"gcal": "stevens.jn13/gcal.ty", "lissom": "lissom_oo_or.ty"}
SIZES = [(48, 1.0, 2000), (98, 1.5, 100)]  # density, area, iterations

# In Topographica's Python 2. The paper's script uses three names that have since moved.
BEFORE = """
import imagen.deprecated, topo.pattern, topo.sheet.lissom, topo.sheet.optimized
topo.pattern.SeparatedComposite = imagen.deprecated.SeparatedComposite
topo.sheet.optimized.LISSOM_Opt = topo.sheet.optimized.SettlingCFSheet_Opt
topo.sheet.lissom.LISSOM = topo.sheet.SettlingCFSheet
"""
TIMING = """
import time, topo.misc.inlinec
assert topo.misc.inlinec.optimized, "Topographica's C code did not compile"
topo.sim.run(20)
began = time.clock()
topo.sim.run({0})
print "seconds", (time.clock() - began) / {0}
"""


def time_theirs(launcher, script, settings, iterations):
    command = [launcher, "-c", "openmp_threads = 1", "-c", BEFORE]
    command += ["-p", f"cortex_density={settings.density}", "-p", f"area={settings.area}", script]
    command += ["-c", TIMING.format(iterations)]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if "\nseconds " not in f"\n{done.stdout}":
        sys.exit(f"Topographica failed:\n{done.stderr[-2000:]}")
    return float(done.stdout.split()[-1])


def main(launcher, models):
    print("model   density  area  ours (ms)  Topographica (ms)  ratio")
    for density, area, iterations in SIZES:
        for model, script in SCRIPTS.items():
            settings = v1.V1Settings(model=model, density=density, area=area)
            theirs = time_theirs(launcher, Path(models, script), settings, iterations)
            ours = time_ours(settings, iterations)
            times = f"{1e3 * ours:11.2f}{1e3 * theirs:19.1f}{theirs / ours:7.0f}"
            print(f"{model:8}{density:7}{area:6}{times}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
