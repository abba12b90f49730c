"""What several estimators share: seeds and the device."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import numpy as np
from sklearn.utils.validation import check_random_state
from threadpoolctl import threadpool_limits

from ridgeless.engine import cost
from ridgeless.engine.deep.device import Device
from ridgeless.engine.tf32 import without_tf32
from ridgeless.machine.cores import available_cores
from ridgeless.options.checks import whole_number

RandomState = int | np.random.RandomState | None


def settled_seed(random_state: RandomState) -> int:
    """The seed: a whole number as it is, or one drawn from the generator (NumPy's for None)."""
    if random_state is None or isinstance(random_state, np.random.RandomState):
        random_state = check_random_state(random_state).randint(2**31 - 1)
    return whole_number("random_state", random_state, least=0)


@contextmanager
def running_on(device: str, threads: int | None) -> Iterator[Device]:
    """The device, with BLAS held to `threads`. None leaves BLAS as it is and takes every core."""
    count = available_cores() if threads is None else whole_number("threads", threads, least=1)
    # This path has never run on a card, so no job is long enough for "auto" to choose it.
    on_gpu = cost.choose_device(device, cpu_seconds=0) == "cuda"
    with (
        nullcontext() if threads is None else threadpool_limits(count, user_api="blas"),
        without_tf32() if on_gpu else nullcontext(),
    ):
        yield Device(count, "cuda" if on_gpu else None)
