import numpy as np
import pytest
from sklearn.utils.estimator_checks import check_estimator
from threadpoolctl import threadpool_limits

from ridgeless.engine import cost
from ridgeless.engine.deep import convolution
from ridgeless.engine.deep.device import Device
from ridgeless.estimators import options


@pytest.fixture(autouse=True, scope="module")
def small_fits():
    """More threads or patches would only slow these tiny fits. Tests of threads ask for them."""
    with threadpool_limits(1), pytest.MonkeyPatch.context() as patch:
        patch.setattr(options, "available_cores", lambda: 1)
        patch.setattr(convolution, "_SAMPLED_PATCHES", 2000)
        yield


@pytest.fixture
def cuda(monkeypatch):
    """Lets device="cuda" run: on a GPU if there is one, else on PyTorch's CPU tensors."""
    torch = pytest.importorskip("torch")
    if torch.cuda.is_available():
        yield
        return

    class AsOnGpu(torch.overrides.TorchFunctionMode):
        """Refuses what works only because the tensors share the host's memory."""

        def __torch_function__(self, function, types, args=(), kwargs=None):
            name, kwargs = function.__name__, kwargs or {}
            from_host = any(isinstance(value, np.ndarray) for value in args)
            if name in ("zeros", "eye", "arange") or from_host:
                assert "device" in kwargs, name
            assert name != "__array__"
            return function(*args, **kwargs)

    monkeypatch.setattr(cost, "_gpu_obstacle", lambda: None)
    monkeypatch.setattr(options, "Device", lambda count, name: Device(count, name and "cpu"))
    with AsOnGpu():
        yield


@pytest.fixture
def failed_checks(monkeypatch):
    """A function giving scikit-learn's checks that an estimator fails or skips."""
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")  # one check is skipped without it

    def failed(estimator):
        results = check_estimator(estimator, on_skip=None, on_fail=None)
        assert len(results) > 40
        return [(r["check_name"], r["exception"]) for r in results if r["status"] != "passed"]

    return failed
