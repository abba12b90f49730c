import subprocess
import sys

import psutil
import pytest

import ridgeless as rl
from ridgeless.machine import memory

MIB = 2**20


@pytest.fixture(autouse=True)
def cgroups(tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "_CGROUPS", tmp_path)
    monkeypatch.setattr(memory, "_MEMBERSHIP", tmp_path / "membership")
    for name in ("MEM_PER_NODE", "MEM_PER_CPU", "CPUS_ON_NODE"):
        monkeypatch.delenv(f"SLURM_{name}", raising=False)


VERSION_1 = {
    "membership": "5:cpu:/other\n4:memory:/docker/unseen",
    "memory/memory.limit_in_bytes": 100 * MIB,
    "memory/memory.usage_in_bytes": 70 * MIB,
    "memory/memory.stat": f"inactive_file 1\ntotal_inactive_file {20 * MIB}",
}
VERSION_2 = {
    "membership": "0::/job/step",
    "job/step/memory.max": "max",
    "job/memory.max": 100 * MIB,
    "job/memory.current": 70 * MIB,
    "job/memory.stat": f"anon 5\ninactive_file {15 * MIB}\nactive_file {5 * MIB}",
}


@pytest.mark.parametrize("files", [VERSION_1, VERSION_2])
def test_a_cgroups_limit_less_what_it_cannot_drop(tmp_path, files):
    for name, value in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{value}\n")
    assert memory.available_memory() == 50 * MIB
    with pytest.raises(rl.InputError, match="Use less"):
        memory.require_memory(51 * MIB, "Use less.")


@pytest.mark.parametrize(("variable", "cpus"), [("MEM_PER_NODE", 1), ("MEM_PER_CPU", 4)])
def test_a_slurm_jobs_limit(monkeypatch, variable, cpus):
    total = psutil.Process().memory_info().rss // MIB + 100
    monkeypatch.setenv(f"SLURM_{variable}", str(total // cpus))
    monkeypatch.setenv("SLURM_CPUS_ON_NODE", "4")
    assert memory.available_memory() == pytest.approx(100 * MIB, rel=0.1)


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces these limits")
@pytest.mark.parametrize("kind", ["AS", "DATA"])
def test_ulimit(kind):
    code = (
        f"import resource; resource.setrlimit(resource.RLIMIT_{kind}, (2**28, 2**28));"
        "from ridgeless.machine.memory import available_memory; print(available_memory())"
    )
    assert 0 < int(subprocess.check_output([sys.executable, "-c", code])) < 2**28
