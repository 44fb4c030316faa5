import gc
import os
from pathlib import Path

import brian2
import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if os.name != "posix" and item.get_closest_marker("posix"):
        pytest.skip("needs POSIX")
    # Brian2 collects garbage before every run, which would otherwise scan all imported modules.
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session")
def reference_data():
    """The folder of other simulators' outputs and of sample files."""
    folder = os.environ.get("SPIKEMAPS_REFERENCE_DATA")
    if not folder:
        pytest.skip("SPIKEMAPS_REFERENCE_DATA does not name the reference data")
    return Path(folder)


@pytest.fixture(scope="session", autouse=True)
def _numpy_reference():
    """Brian2's own runs are the reference, and need no C++ compiler this way."""
    brian2.prefs.codegen.target = "numpy"
