"""A guard that keeps PyTorch's float32 products at full precision."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

_lock = threading.Lock()
# The setting is one for the process, so the last thread to leave restores what the first found.
_earlier_settings: list[str] = []


@contextmanager
def without_tf32() -> Iterator[None]:
    """Switch off TF32, whose three digits are too few for a Gram matrix."""
    import torch

    products = torch.backends.cuda.matmul
    with _lock:
        _earlier_settings.append(products.fp32_precision)
        products.fp32_precision = "ieee"
    try:
        yield
    finally:
        with _lock:
            products.fp32_precision = _earlier_settings.pop()
