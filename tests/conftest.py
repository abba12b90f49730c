import os
from pathlib import Path

import pytest

# The workers already fill the cores, so an oracle's BLAS threads would only wait for each other.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def data_folder():
    """The folder of publishers' files, which the repository does not hold."""
    folder = os.environ.get("RIDGELESS_TEST_DATA")
    if not folder:
        pytest.skip("RIDGELESS_TEST_DATA is not set")
    return Path(folder)


@pytest.fixture
def without_figures(monkeypatch):
    """Write reports without their charts, which take most of a small run's time."""
    from ridgeless.report import charts, page

    monkeypatch.setattr(page, "drawing", lambda *_: charts.Drawing({}, [], []))
    monkeypatch.setattr(page, "phone_images", lambda _: [])
    monkeypatch.setattr(page, "available_cores", lambda: 1)
