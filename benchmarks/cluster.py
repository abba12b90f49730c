"""A Dask cluster of local processes beside the same number of threads, and what limits scaling."""

import pickle

import numpy as np
from common import PAPER, persistent_sample, print_header, print_row, timed
from distributed import Client, LocalCluster

import ridgeless as rl
from ridgeless.engine.tally import Tally
from ridgeless.machine.cores import available_cores


def result_of_one_task():
    high = np.random.default_rng(0).normal(size=(163 * 7, 1080))
    return Tally({draw: np.zeros((1, 163, 7, 8)) for draw in range(10)}, high, high * 1e-17)


def main():
    data, cores = persistent_sample(), available_cores()
    cluster = LocalCluster(n_workers=cores, threads_per_worker=1, dashboard_address=None)
    with cluster, Client(cluster) as client:
        for where in (None, client):
            rl.backtest(*data, 12, [2, 20], draws=8 * cores, client=where, **PAPER)
        print_header("Job", f"{cores} threads (s)", f"{cores} workers (s)", "Overhead")
        for name, sizes, draws in (
            (f"Window 12, the paper's sizes, {160 * cores} draws", rl.paper_sizes(12), 160 * cores),
            (f"One draw of {3 * cores} million features", [3_000_000 * cores], 1),
        ):
            job = {"draws": draws, "device": "cpu", **PAPER}
            local, spread = (
                timed(rl.backtest, *data, 12, sizes, client=c, **job)[0] for c in (None, client)
            )
            print_row(name, f"{local:.1f}", f"{spread:.1f}", f"{spread / local - 1:.1%}")

        total, result = Tally(), result_of_one_task()
        total.merge(result)
        held = client.submit(result_of_one_task)
        empty = timed(lambda: client.gather(client.map(abs, range(1000), pure=False)))[0] / 1000
        print_header("Result (MB)", "Fetch it (ms)", "Add it (ms)", "Schedule a task (ms)")
        costs = timed(held.result, repeats=5)[0], timed(total.merge, result, repeats=5)[0], empty
        print_row(
            f"{len(pickle.dumps(result)) / 1e6:.0f}", *(f"{1e3 * cost:.1f}" for cost in costs)
        )


if __name__ == "__main__":
    main()
