import pytest
from threadpoolctl import threadpool_limits


@pytest.fixture(autouse=True, scope="module")
def one_blas_thread():
    """These fits are tiny, so more threads only cost time."""
    with threadpool_limits(1):
        yield
