import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data_folder():
    """The folder of publishers' files, which the repository does not hold."""
    folder = os.environ.get("RIDGELESS_TEST_DATA")
    if not folder:
        pytest.skip("RIDGELESS_TEST_DATA is not set")
    return Path(folder)
