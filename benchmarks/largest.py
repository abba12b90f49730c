"""The paper's 12-month experiment, out to 12 million features. Meant for a GPU.

Usage: python benchmarks/largest.py PredictorData2020.xlsx [draws]
"""

import sys

import numpy as np
from common import print_header, print_row, timed

import ridgeless as rl

SIZES = [120, 400, 1200, 4000, 12_000, 40_000, 120_000, 1_200_000, 12_000_000]


def main(path, draws="20"):
    data = rl.datasets.welch_goyal(path, lag_inflation=False)
    # Unit-variance features make the Gram matrix grow with P, so a fixed z shrinks ever less.
    # The last column holds z / P at the paper's ratio.
    growing = [1000 * size / 12_000 for size in SIZES]
    job = {"window": 12, "sizes": SIZES, "ridge": [1e-3, *growing], "draws": int(draws), "gamma": 2}
    seconds, study = timed(rl.backtest, data.returns[:"2020"], data.predictors, **job)
    print(f"{draws} draws on {study.provenance.device} in {seconds:.1f} s")
    print_header("Features", "z = 0.001", "z = 1,000", "z = P / 12")
    for size, proportional in zip(SIZES, growing, strict=True):
        sharpe = study.metrics.sharpe.sel(size=size, ridge=[1e-3, 1e3, proportional])
        errors = sharpe.std("draw", ddof=1) / np.sqrt(int(draws))
        cells = zip(sharpe.mean("draw").values, errors.values, strict=True)
        print_row(f"{size:,}", *(f"{mean:.3f} ({error:.3f})" for mean, error in cells))


if __name__ == "__main__":
    main(*sys.argv[1:])
