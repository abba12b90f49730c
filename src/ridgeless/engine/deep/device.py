"""Where a deep ensemble's arrays live, and how its work is cut up and shared among threads."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

from ridgeless.engine.arrays import Array, split
from ridgeless.machine.threads import Threads, one_blas_thread

Item = TypeVar("Item")
Result = TypeVar("Result")

# The most rows in a chunk. On a CPU, Ctrl-C has to wait for a chunk's Gram matrix.
_CPU_ROWS, _GPU_ROWS = 2048, 16_384
# A block's features are kept between passes up to this many bytes, and else made again.
_CPU_KEPT, _GPU_KEPT = 3 << 30, 1 << 30


@dataclass(frozen=True)
class Device:
    """NumPy on `threads` threads, or PyTorch on `torch_device`."""

    threads: int = 1
    torch_device: str | None = None
    _stopped: threading.Event = field(default_factory=threading.Event)

    def place(self, array: np.ndarray, dtype: str | None = None) -> Array:
        """The array on this device, for reading only."""
        array = np.ascontiguousarray(array, dtype)
        if self.torch_device is None:
            return array
        import torch

        return torch.tensor(array, device=self.torch_device)

    @property
    def kept_bytes(self) -> int:
        if self.torch_device != "cuda":
            return _CPU_KEPT
        import torch

        return max(torch.cuda.mem_get_info()[0] // 4, _GPU_KEPT)

    def chunks(
        self, start: int, stop: int, longest: int | None = None, multiple: int = 1
    ) -> Iterator[slice]:
        longest = longest or (_GPU_ROWS if self.torch_device else _CPU_ROWS)
        for part in split(range(start, stop), longest, multiple):
            self.check()
            yield slice(part.start, part.stop)

    def check(self) -> None:
        """Unwind this thread if another has failed or met Ctrl-C."""
        if self._stopped.is_set():
            raise CancelledError

    def map(self, function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
        """Results in order. After an error or Ctrl-C, other threads stop at their next chunk."""
        if self.torch_device or min(self.threads, len(items)) < 2:
            yield from map(function, items)
            return
        with one_blas_thread(), Threads(self.threads, self._stopped) as pool:
            yield from pool.map(function, items)
