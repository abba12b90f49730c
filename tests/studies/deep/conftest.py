import pytest
from threadpoolctl import threadpool_limits

from ridgeless.engine.deep import convolution
from ridgeless.studies.deep import flat


@pytest.fixture(autouse=True, scope="module")
def small_fits():
    """More threads, patches or random features would only slow these tiny fits."""
    with threadpool_limits(1), pytest.MonkeyPatch.context() as patch:
        patch.setattr(convolution, "_SAMPLED_PATCHES", 500)
        patch.setattr(flat, "_COMPLEXITIES", (0.2, 0.9, 1, 1.1, 2.5))
        yield
