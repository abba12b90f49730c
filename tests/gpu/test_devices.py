import os
import subprocess
import sys

import pytest
from oracle import sample

import ridgeless as rl
from ridgeless.engine import cost

# Launches go to the compiler instead of a card, with the arguments of a real run.
COMPILE_EVERY_LAUNCH = """
import oracle, torch, triton
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource
from ridgeless.engine.gpu import backend
from ridgeless.engine.problem import Problem, RandomFeatures
from ridgeless.engine.sweep import window_targets

def compile_only(kernel, *arguments, grid, warmup, num_warps, enable_fp_fusion, **constants):
    values = dict(zip(kernel.arg_names, arguments)) | constants
    fixed = {p.name: values[p.name] for p in kernel.params if p.is_constexpr}
    pointers = {torch.float64: "*fp64", torch.float32: "*fp32", torch.int32: "*i32"}
    types = {k: pointers[v.dtype] if torch.is_tensor(v) else "i32" for k, v in values.items()}
    source = ASTSource(kernel, types | dict.fromkeys(fixed, "constexpr"), fixed)
    options = {"num_warps": num_warps, "enable_fp_fusion": enable_fp_fusion}
    compiled = triton.compile(source, GPUTarget("cuda", 90, 32), options)
    # A tile laid out across the wrong threads needs over a thousand shuffles a step.
    assert compiled.asm["ptx"].count("shfl.") < 600
    assert compiled.asm["cubin"] and compiled.metadata.shared <= 64 * 1024  # as on small cards
    print(kernel.__name__, fixed.get("N", fixed.get("ACTIVATION", "")), sep="")

triton.JITFunction.run, backend.DEVICE = compile_only, "cpu"
inputs = oracle.sample(130)[1].to_numpy()
jobs = [(12, "fourier", False), (24, "relu", False), (60, "tanh", False), (120, "fourier", False)]
for window, activation, single in [*jobs, (120, "fourier", True)]:
    model = RandomFeatures(activation, (2.0,), 0)
    problem = Problem(inputs, inputs[:, :1], model, window, (200,), (1.0,), True, False)
    device, windows = backend.GpuBackend(problem, [0], single), range(problem.windows)
    device.fit(windows, window_targets(device, windows), device.new_fits())
"""


def test_every_kernel_compiles_for_sm_90():
    pytest.importorskip("triton")
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "TRITON_INTERPRET": "0"}
    printed = subprocess.check_output([sys.executable, "-c", COMPILE_EVERY_LAUNCH], env=environment)
    tiled = {f"{name}{n}" for name in ("nested_grams", "tridiagonalise") for n in (16, 32, 64, 128)}
    features = {f"random_features{name}" for name in ("fourier", "relu", "tanh")}
    assert set(printed.decode().split()) == {"ridge_path", *tiled, *features}


def test_cuda_without_a_card_is_a_clear_error(monkeypatch):
    pytest.importorskip("triton")
    monkeypatch.delenv("TRITON_INTERPRET", raising=False)
    monkeypatch.setattr(cost, "_driver_sees_gpu", lambda: False)
    with pytest.raises(rl.RidgelessError, match=r'no NVIDIA GPU was found.*use device="cpu"'):
        rl.backtest(*sample(80), device="cuda")
    assert cost.choose_device("auto", cpu_seconds=1e6) == "cpu"


def test_cuda_without_the_extra_gives_the_install_command(monkeypatch):
    monkeypatch.setattr(cost.importlib.util, "find_spec", lambda name: None)
    with pytest.raises(rl.RidgelessError, match=r'pip install "\.\[gpu\]"'):
        cost.choose_device("cuda", cpu_seconds=1)


def test_auto_takes_a_card_only_for_a_long_job(monkeypatch):
    monkeypatch.setattr(cost, "_gpu_obstacle", lambda: None)
    monkeypatch.setattr(cost, "_driver_sees_gpu", lambda: True)
    assert [cost.choose_device("auto", seconds) for seconds in (5, 500)] == ["cpu", "cuda"]


def test_an_unknown_device():
    with pytest.raises(rl.InputError, match='"auto", "cpu" or "cuda"; got \'gpu\''):
        rl.backtest(*sample(80), device="gpu")


def test_auto_keeps_to_the_path_that_has_run_on_a_card(monkeypatch):
    from ridgeless.engine import run

    asked = []

    def on_the_cpu(problem, draws, tally, threads, device):
        asked.append((device, problem.precision))
        return run_here(problem, draws, tally, threads, "cpu")

    run_here = run.run_here
    monkeypatch.setattr(run, "run_here", on_the_cpu)
    monkeypatch.setattr(cost, "choose_device", lambda device, seconds: "cuda")
    for device in ("auto", "cuda"):
        rl.backtest(*sample(80), sizes=20, draws=1, precision="float32", device=device)
    assert asked == [("cuda", "float64"), ("cuda", "float32")]
