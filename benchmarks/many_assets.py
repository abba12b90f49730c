"""What many assets cost, on shared predictors and on their own."""

import argparse

import numpy as np
import pandas as pd
from common import PAPER, RIDGE, persistent_sample, print_header, print_row, timed
from numpy_baseline import one_draw

import ridgeless as rl


def shared(draws, threads):
    print_header("Shared predictors: assets", f"Seconds for {draws} draws", "Times one asset")
    returns, predictors = persistent_sample()
    noise = np.random.default_rng(1).normal(0.1, 1, (len(returns), 200))
    many, options = pd.DataFrame(noise, returns.index), {"draws": draws, "threads": threads}
    one, _ = timed(rl.backtest, returns, predictors, **options)
    print_row(1, f"{one:.2f}", "1.0")
    for assets in (20, 200):
        seconds, _ = timed(rl.backtest, many.iloc[:, :assets], predictors, **options)
        print_row(assets, f"{seconds:.2f}", f"{seconds / one:.1f}")


def own(assets, draws, threads):
    """The baseline has no set-up to share, so one draw of one asset stands for all."""
    print_header(
        "Own predictors", f"Seconds, {assets} assets of {draws} draws", "NumPy", "Speed-up"
    )
    samples = {asset: persistent_sample(predictors=4, seed=asset) for asset in range(assets)}
    returns = pd.DataFrame({asset: pair[0] for asset, pair in samples.items()})
    predictors = {asset: pair[1] for asset, pair in samples.items()}
    x, y = predictors[0].to_numpy()[:-1], returns[0].to_numpy()[1:]
    weights = np.random.default_rng(0).normal(size=(6000, 4))
    for name, recipe in (("Defaults", {}), ("Preset", rl.preset("everywhere"))):
        options = recipe | PAPER | {"draws": draws, "threads": threads}
        seconds, study = timed(rl.backtest, returns, predictors, **options)
        sizes, rescale = study.settings.sizes, study.settings.scale_features
        baseline = (
            timed(one_draw, x, y, weights, 12, sizes, RIDGE, rescale=rescale)[0] * assets * draws
        )
        print_row(name, f"{seconds:.2f}", f"{baseline:.1f}", f"{baseline / seconds:.1f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=100, help="on shared predictors")
    parser.add_argument("--assets", type=int, default=20, help="with their own predictors")
    parser.add_argument("--threads", type=int)
    parser.add_argument("--data", help="also time `everywhere` on this folder, without its report")
    arguments = parser.parse_args()
    for rescale in (True, False):  # Compile first.
        rl.backtest(*persistent_sample(100), draws=1, scale_features=rescale)
    shared(arguments.draws, arguments.threads)
    own(arguments.assets, 10, arguments.threads)
    if arguments.data:
        print_header("everywhere", "Seconds")
        seconds, result = timed(rl.everywhere, arguments.data, threads=arguments.threads)
        print_row(f"{len(result.by_asset())} assets", f"{seconds:.1f}")


if __name__ == "__main__":
    main()
