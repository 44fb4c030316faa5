"""Run Brian2's own installed tests on the fused device.

    python tests/spikemaps/device/brian_suite.py [MODULE ...] [PYTEST OPTIONS]

A MODULE is a name such as `synapses`; by default all that simulate point neurons are taken. The
last line counts the tests that called `run`.
"""

import sys
from collections import Counter
from pathlib import Path

import brian2
import pytest
from brian2.tests import PreferencePlugin

from spikemaps.device import FusedDevice

MODULES = (
    *("neurongroup", "synapses", "monitor", "refractory", "subgroup", "network", "spikegenerator"),
    *("timedarray", "poissongroup", "thresholder", "functions", "clocks"),
    *("poissoninput", "stateupdaters"),
)
LEFT_OUT = {
    "test_conditional_gc_collect": "It counts garbage collections, which would slow short runs.",
    "test_multiple_stateless_function_calls": "The refusal is an InputError here, with its text.",
    "test_no_code": "It counts code objects, of which the device makes none.",
    "test_ufunc_at_vectorisation": "It reads the log of the NumPy target's code generator.",
}


class OnFused(PreferencePlugin):
    def __init__(self):
        super().__init__({"codegen.target": "numpy"})
        self.device, self.outcomes, self._has_run = "fused", Counter(), False

    def pytest_collection_modifyitems(self, items):
        for item in items:
            if reason := LEFT_OUT.get(item.originalname):
                item.add_marker(pytest.mark.skip(reason))

    @pytest.fixture(autouse=True)
    def watch_runs(self, monkeypatch):
        simulate, self._has_run = FusedDevice.simulate, False

        def noting(*arguments):
            self._has_run = True
            simulate(*arguments)

        monkeypatch.setattr(FusedDevice, "simulate", noting)

    def pytest_runtest_logreport(self, report):
        if report.when == "call" and self._has_run:
            self.outcomes[report.outcome] += 1


def main(arguments):
    folder, plugin = Path(brian2.__file__).parent / "tests", OnFused()
    chosen = [name for name in arguments if name in MODULES]
    options = [option for option in arguments if option not in chosen]
    files = [str(folder / f"test_{name}.py") for name in chosen or MODULES]
    settings = ["-c", str(folder / "pytest.ini"), "--confcutdir", str(folder.parent)]
    settings += [
        "-p",
        "no:cacheprovider",
        "-p",
        "no:logging",
        "-m",
        "not standalone_only and not gsl",
    ]
    status = pytest.main([*files, *settings, *options], plugins=[plugin])
    print(f"Of the tests that called run: {dict(plugin.outcomes)}")
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
