"""Ctrl-C in a process of its own, with a command that stands in for each awkward moment."""

import os
import signal
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="signals a process group")

SCRIPT = """
import hashlib, os, sys, time
from concurrent.futures import ThreadPoolExecutor
from ridgeless.cli import main, running
from ridgeless.files import atomic_path
from ridgeless.report.forking import started

def stall(wait=lambda: time.sleep(600)):
    with atomic_path("kept.txt") as scratch:
        scratch.write_text("half")
        print("ready", flush=True)
        wait()

def in_a_thread():
    with ThreadPoolExecutor() as pool:
        pool.submit(stall).result()

def in_compiled_code():
    stall(lambda: hashlib.pbkdf2_hmac("sha256", b"", b"", 2**31 - 1))

def in_an_import():
    try:
        stall()
    except KeyboardInterrupt:
        raise ImportError("initialization failed")

def in_a_destructor():
    type("Slow", (), {"__del__": lambda _: stall()})()
    time.sleep(600)

def in_a_worker():
    with started({"slow": stall, "idle": int}, 2) as done:
        done["slow"]()

moment = globals()[sys.argv.pop()]
running.run = lambda *_: moment()
sys.exit(main())
"""


@pytest.mark.parametrize(
    "moment", ["in_a_thread", "in_compiled_code", "in_an_import", "in_a_destructor", "in_a_worker"]
)
def test_ctrl_c_ends_everything_with_one_line_and_no_broken_file(moment, tmp_path):
    (tmp_path / "kept.txt").write_text("whole")
    with subprocess.Popen(
        [sys.executable, "-c", SCRIPT, "theory", moment],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A shell turns Ctrl-C off for jobs in the background, which these tests may be.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as child:
        try:
            assert child.stdout.readline() == "ready\n"
            os.killpg(child.pid, signal.SIGINT)
            _, errors = child.communicate(timeout=120)  # Returns once the workers have gone too.
        finally:
            child.kill()
    assert (child.returncode, errors) == (
        130,
        "Interrupted. Run the same command again to resume.\n",
    )
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"kept.txt": "whole"}
