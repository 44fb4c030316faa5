import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def reference_data():
    """The folder of other simulators' outputs and of sample files."""
    folder = os.environ.get("SPIKEMAPS_REFERENCE_DATA")
    if not folder:
        pytest.skip("SPIKEMAPS_REFERENCE_DATA does not name the reference data")
    return Path(folder)
