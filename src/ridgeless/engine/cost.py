"""Rough costs in time and memory, for estimates, refusals and the choice of device."""

import ctypes
import importlib.util
import os
import sys
from collections.abc import Sequence

from ridgeless.engine.moments import MOMENTS
from ridgeless.engine.problem import Problem
from ridgeless.errors import OptionError, RidgelessError
from ridgeless.machine.memory import require_memory

# Sustained FLOP/s in the Gram and ridge-path kernels, for an AVX2 core and for an H100.
_RATES = {"cpu": (4e10, 2.8e10), "cuda": (1.2e13, 2.5e12)}
# Importing PyTorch, starting CUDA and compiling take about this long.
_GPU_START_SECONDS = 30.0


def operations(
    rows: int, predictors: int, window: int, sizes: Sequence[int], n_ridge: int
) -> tuple[float, float]:
    """Floating-point operations of one draw: to build its Gram matrices, and to solve them."""
    windows = rows - window
    features = rows * sizes[-1] * (predictors + 25)
    grams = windows * sizes[-1] * (window + 1) * (window + 8)
    orders = [min(size, window) for size in sizes]
    solves = windows * sum(4 / 3 * n**3 + 10 * n**2 + 16 * n * n_ridge for n in orders)
    return features + grams, solves


def seconds_per_draw(
    rows: int, predictors: int, window: int, sizes: Sequence[int], n_ridge: int, device: str = "cpu"
) -> float:
    """A draw's time on one core or one GPU, good to about a factor of two."""
    counts = operations(rows, predictors, window, sizes, n_ridge)
    return sum(count / rate for count, rate in zip(counts, _RATES[device], strict=True))


def problem_seconds(problem: Problem, device: str = "cpu") -> float:
    rows, predictors = problem.inputs.shape
    if problem.expanding:
        # A typical window holds half the sample; below that size, running sums replace the Gram.
        half = (rows + problem.window) // 2
        grams = problem.sizes[-1] * half**2 if problem.sizes[-1] > half else 0
        solves = sum(
            2 * min(size, half) ** 3 + 500 * min(size, half) ** 2 for size in problem.sizes
        )
        return problem.windows * (grams + solves) / _RATES[device][1]
    grid = (problem.window, problem.sizes, len(problem.ridge) * problem.outputs)
    return seconds_per_draw(rows, predictors, *grid, device)


def choose_device(device: str, cpu_seconds: float) -> str:
    """Resolve "auto", given the wall time that the job would take on the CPU."""
    if device not in ("auto", "cpu", "cuda"):
        raise OptionError(f'device must be "auto", "cpu" or "cuda"; got {device!r}.')
    if device == "cpu" or (device == "auto" and cpu_seconds < _GPU_START_SECONDS):
        return "cpu"
    obstacle = _gpu_obstacle()
    if obstacle and device == "cuda":
        raise RidgelessError(f'device="cuda" cannot run: {obstacle}, or use device="cpu".')
    return "cuda" if device == "cuda" or (not obstacle and _driver_sees_gpu()) else "cpu"


def _gpu_obstacle() -> str | None:
    if sys.platform != "linux":  # The gpu extra brings Triton nowhere else.
        return "GPUs are used on Linux only. Run it there"
    if not all(importlib.util.find_spec(name) for name in ("torch", "triton")):
        return 'it needs PyTorch and Triton. Run pip install ".[gpu]" in a clone of ridgeless'
    if os.environ.get("TRITON_INTERPRET") == "1":
        return None
    if not _driver_sees_gpu():
        return "no NVIDIA GPU was found. Check nvidia-smi and CUDA_VISIBLE_DEVICES"
    import torch

    if not torch.cuda.is_available():
        return f"PyTorch {torch.__version__} cannot use this GPU. Install a CUDA build of it"
    return None


def _driver_sees_gpu() -> bool:
    """Ask the driver itself, so that a machine without a GPU never pays to import PyTorch."""
    try:
        return ctypes.CDLL("libcuda.so.1").cuInit(0) == 0
    except OSError:
        return False


def check_memory(problem: Problem, draws: int, threads: int) -> None:
    """Refuse, before any work, a job whose results cannot fit."""
    cells = len(problem.sizes) * len(problem.ridge)
    stored = problem.window if problem.sums_weights else problem.outputs
    series = (2 * stored * min(threads + 1, draws) + 4 * problem.outputs) * cells * problem.windows
    statistics = problem.targets.shape[1] * cells * draws * (2 * len(MOMENTS) + 24)
    order = min(problem.sizes[-1], len(problem.inputs)) if problem.expanding else problem.window
    running_sums = problem.windows // 8 if problem.expanding else 0
    scratch = threads * 40 * order * (order + problem.outputs + running_sums)
    require_memory(
        8 * (series + statistics + scratch),
        f"It has {len(problem.sizes):,} sizes, {len(problem.ridge):,} ridge values, {draws:,} "
        f"draws, {problem.windows:,} windows of {problem.window:,} and {problem.outputs:,} series "
        "to forecast or weigh. Reduce one of these, or the threads.",
    )
