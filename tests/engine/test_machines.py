"""Threads, processes and processors other than the plain case."""

import math
import multiprocessing
import os
import platform
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import threadpoolctl
import xarray as xr
from oracle import sample

import ridgeless as rl
from ridgeless.engine.tally import Tally

DATA = sample(230, predictors=4)
JOB = {"sizes": [1, 11, 12, 301], "ridge": [0, 1], "draws": 5}
HASWELL = "+avx,+avx2,+fma,+bmi,+bmi2,+sse,+sse2,+sse3,+ssse3,+sse4.1,+sse4.2,+64bit,+cmov"
on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86-64 processor")


def python(code, **variables):
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)} | variables
    done = subprocess.run(
        [sys.executable, "-c", code], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def forecasts(_=None):
    return rl.backtest(*DATA, **JOB).forecasts.values


@pytest.mark.parametrize("options", [{}, {"draws": 1}, {"scale_features": False}, {"window": 70}])
def test_any_thread_count_gives_the_same_bits(options):
    one, *others = (rl.backtest(*DATA, threads=n, **JOB | options) for n in (1, 2, 3, 16))
    for other in others:
        xr.testing.assert_identical(one.forecasts, other.forecasts)
        xr.testing.assert_identical(one.metrics, other.metrics)
        xr.testing.assert_identical(one.ensemble, other.ensemble)


def test_the_sum_over_draws_is_exact_in_any_order():
    rng = np.random.default_rng(0)
    terms = rng.normal(size=(200, 3, 50)) * 10.0 ** rng.integers(-4, 4, (200, 3, 50))
    exact = np.apply_along_axis(math.fsum, 0, terms)
    for _ in range(3):
        whole, part = Tally(), Tally()
        order = rng.permutation(terms)
        whole.add({}, order[:70])
        part.add({}, order[70:])
        whole.merge(part)
        np.testing.assert_array_equal(whole.high + whole.low, exact)


def test_callers_on_four_threads_agree_and_leave_blas_as_it_was():
    expected = forecasts()
    with threadpoolctl.threadpool_limits(2, user_api="blas"), ThreadPoolExecutor(4) as pool:
        before = threadpoolctl.threadpool_info()
        for result in pool.map(forecasts, range(8)):
            np.testing.assert_array_equal(result, expected)
        assert threadpoolctl.threadpool_info() == before


def test_blas_has_one_thread_during_a_run():
    seen = set()

    def look(finished):
        pools = threadpoolctl.threadpool_info()
        seen.update(pool["num_threads"] for pool in pools if pool["user_api"] == "blas")

    with threadpoolctl.threadpool_limits(2, user_api="blas"):
        rl.backtest(*DATA, progress=look, **JOB)
    assert seen == {1}


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_can_run():
    expected, context = forecasts(), multiprocessing.get_context("fork")
    results = context.Queue()
    context.Process(target=lambda: results.put(forecasts()), daemon=True).start()
    np.testing.assert_array_equal(results.get(timeout=120), expected)


def test_kernels_run_uncached_where_nothing_is_writable():
    # Permissions do not bind root, so every attempt at a cache folder is refused instead.
    code = """
import numba.core.caching as caching
def refuse(self): raise PermissionError
caching._CacheLocator.ensure_cache_path = refuse
import oracle, ridgeless as rl
from ridgeless.engine.cpu import kernels
print(rl.backtest(*oracle.sample(80), features="kernel").forecasts.notnull().all().item())
print(type(kernels.solve_given._cache).__name__)
"""
    assert python(code).split() == ["True", "NullCache"]


@on_x86
def test_kernels_are_right_and_vectorised_without_avx512(tmp_path):
    code = f"""
import pytest, re
tests = {str(Path(__file__).with_name("test_forecasts.py"))!r}
assert pytest.main(["-q", "-k", "any_shape", tests]) == 0
from ridgeless.engine.cpu.kernels import grow_and_solve as kernel
assembly = kernel.inspect_asm(kernel.signatures[0])
assert "zmm" not in assembly
vector, scalar = (len(re.findall("vfn?madd..." + end, assembly)) for end in ("pd.*ymm", "sd"))
assert vector > 200 + 20 * scalar
"""
    machine = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": HASWELL}
    assert " passed" in python(code, NUMBA_CACHE_DIR=str(tmp_path), **machine)


def test_kernels_are_right_with_eight_lanes(tmp_path):
    # LLVM lowers the AVX-512 layout to whatever this processor has.
    code = f"""
import pytest
from numba import config
real, config.CPU_FEATURES = config.CPU_FEATURES, "+avx512f"
from ridgeless.engine.cpu import simd
config.CPU_FEATURES = real
assert simd.LANES == 8
tests = {str(Path(__file__).with_name("test_forecasts.py"))!r}
assert pytest.main(["-q", "-k", "any_shape or many_blocks or many_targets or slid", tests]) == 0
"""
    assert " passed" in python(code, NUMBA_CACHE_DIR=str(tmp_path))


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_memory_does_not_grow_with_size_or_draws():
    code = """
import oracle, ridgeless as rl
data = oracle.sample(150, 15)
peak = lambda: int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) / 1024
rl.backtest(*data, sizes=rl.paper_sizes(12), draws=4, threads=2)
before = peak()
rl.backtest(*data, sizes=1_200_000, draws=1, threads=2)
rl.backtest(*data, sizes=range(2, 165), draws=150, threads=2)
print(peak() - before)
"""
    # Holding the features would take 1,000 MiB, and every draw's forecasts 130.
    assert float(python(code)) < 70
