"""Every feature, from Python and from the shell, at two sizes, beside a baseline. For Linux.

    python benchmarks/features.py [FEATURE ...] [--data FOLDER] [--scale S]

The jobs are in feature_jobs.py and model_jobs.py. Each size runs in a new process
on all cores, with compiled kernels, and each command gets an empty folder, so nothing is resumed.
A Python call is timed after its imports. A command's baseline is a script that imports pandas,
reads any CSV file and computes. It writes no report.
"""

import argparse
import compileall
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import model_jobs  # noqa: F401  It adds its jobs to FEATURES.
from common import peak_mebibytes, print_header, print_row, timed
from feature_jobs import FEATURES

import ridgeless

GROWTH = 10
PLAIN_START = "import pandas, sys; [pandas.read_csv(f) for f in sys.argv[1:] if f.endswith('.csv')]"


def steady(function):
    """Seconds for a call; the least of three if it is quick."""
    seconds = timed(function)[0]
    return min(seconds, timed(function, repeats=2)[0]) if seconds < 1 else seconds


def in_this_process(name, small, size, folder, data):
    """Time the Python call and the baseline, and say what the command is."""
    make, found = FEATURES[name].make, {}
    job = make(small, folder, data)
    if job.python:
        job.python()  # Imports, and compiles.
    if size != small:
        job = make(size, folder, data)
    if job.python:
        found["python"] = steady(job.python), peak_mebibytes()
    found["baseline"] = job.baseline() if job.baseline else None
    return found | {"command": list(map(str, job.command))}


def shell(*arguments):
    """Wall seconds and peak MiB of a Python process."""
    with tempfile.TemporaryFile("w+") as errors:
        started = time.perf_counter()
        command = [sys.executable, *map(str, arguments)]
        child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(child.pid, 0)
        if status:
            errors.seek(0)
            print(errors.read(), file=sys.stderr)
            raise subprocess.CalledProcessError(status, command)
    # A child's count starts at this process's own memory, so a smaller peak cannot be seen.
    peak = usage.ru_maxrss // 1024
    return time.perf_counter() - started, peak if peak > peak_mebibytes() else ""


def measure(name, size, options):
    """By way of calling: seconds, peak MiB and the baseline's seconds."""
    with tempfile.TemporaryDirectory() as folder:
        child = [sys.executable, __file__, name, *options, "--child", str(size), folder]
        found = json.loads(subprocess.check_output(child).splitlines()[-1])
        baseline, command, out = found["baseline"], found["command"], Path(folder, "out")
        ways = {"Python": (*found["python"], baseline)} if "python" in found else {}
        if command:
            seconds, peak = shell("-m", "ridgeless", *command, "--out", out)
            starting = shell("-c", PLAIN_START, *command)[0]
            ways["Shell"] = seconds, peak, baseline and baseline + starting
    return ways


def cells(seconds, peak, baseline):
    compared = f"{figure(baseline)} ({baseline / seconds:.1f}x)" if baseline else ""
    return figure(seconds), compared, peak


def figure(seconds):
    return f"{seconds:,.0f}" if seconds >= 100 else f"{seconds:.3g}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("names", nargs="*", metavar="FEATURE", help=f"{', '.join(FEATURES)} (default: all)")
    add("--data", default=os.environ.get("RIDGELESS_TEST_DATA", ""), help="the publishers' files")
    add("--scale", type=float, default=1.0, help="multiplies every size; 0.3 is a quick check")
    add("--child", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - FEATURES.keys():
        parser.error(f"there is no feature {min(unknown)!r}")
    small = {name: max(round(f.size * arguments.scale), 1) for name, f in FEATURES.items()}
    if arguments.child:
        (name,), (size, folder) = arguments.names, arguments.child
        paths = Path(folder), Path(arguments.data)
        print(json.dumps(in_this_process(name, small[name], int(size), *paths)))
        return

    # These two variables would slow the baselines' OpenBLAS.
    for variable in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(variable, None)
    # An installed package has its bytecode, and a clone may not.
    compileall.compile_dir(Path(ridgeless.__file__).parent, quiet=1)
    options = "--data", arguments.data, "--scale", str(arguments.scale)
    at_a_size = "Seconds", "Baseline (speed-up)", "Peak MiB"
    print_header("Feature", "From", "Size", *at_a_size, "Size", *at_a_size, "Growth", "Baseline")
    failed = []
    for name in arguments.names or FEATURES:
        feature, size = FEATURES[name], small[name]
        if feature.needs_data and not arguments.data:
            print(f"Skipped {name}, which needs --data.", file=sys.stderr)
            continue
        try:
            first = measure(name, size, options)
            second = measure(name, GROWTH * size, options) if feature.unit else {}
        except subprocess.CalledProcessError:  # Its error has been printed.
            failed.append(name)
            continue
        for way, own in first.items():
            row = [f"{size:,} {feature.unit}" * bool(feature.unit), *cells(*own), *[""] * 5]
            if large := second.get(way):
                row[4:] = f"{GROWTH * size:,}", *cells(*large), f"{large[0] / own[0]:.1f}x"
            print_row(name, way, *row, feature.baseline)
    if failed:
        sys.exit(f"These failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
