"""League tables of our models, the paper's, the named rivals and LightGBM, on three data sets.

The folder holds welch_goyal/Data2024.xlsx, futures/futures_daily.parquet, futures/costs.csv and
china/a_shares_monthly.parquet. Install `lightgbm` first.
"""

import argparse
from functools import partial
from pathlib import Path

import pandas as pd
from a_shares import COLUMNS, REFIT, WINDOW, boosted, read_panel, write_scores
from adaptive_rivals import lightgbm
from common import print_header, print_row

import ridgeless as rl

# The forest and the boosted trees would take most of the time on a large panel.
LINES = ["ols", "ridge", "elastic_net", "lasso", "pcr", "pls", "combination"]


def welch_goyal(folder):
    data = rl.datasets.welch_goyal(folder / "welch_goyal" / "Data2024.xlsx")
    result = rl.evaluate(data.returns, data.predictors, rivals=["rolling", "all", lightgbm()])
    print(result.verdict)
    print(result.adaptive.statistics)
    paper = rl.backtest(data.returns, data.predictors, gamma=2, sizes=12_000, ridge=1000)
    return rl.compare({"adaptive": result, **result.rivals, "rolling, gamma=2": paper})


def futures(folder):
    assets = rl.datasets.asset_class("futures", folder / "futures")
    result = rl.evaluate(
        assets.returns,
        rl.own_past(assets.returns, assets.carry),
        classes=dict(assets.sectors),
        cost=pd.read_csv(folder / "futures" / "costs.csv", index_col=0)["cost"],
        draws=2,
        rivals=["rolling", "historical_mean", *LINES, lightgbm()],
    )
    print(result.league.to_text())
    # Smoothing in some contracts bars several rivals. Their plain returns can all be in the set.
    return rl.compare(result.league.returns)


def a_shares(folder, scores):
    """All but `sdf`, which learns from the whole past, are refitted yearly on six years."""
    file = folder / "china" / "a_shares_monthly.parquet"
    if not scores.exists():
        panel = read_panel(file, **COLUMNS)
        write_scores(scores, panel, boosted(panel, panel.characteristics, threads=0))
    options = COLUMNS | {"cost": 0.005}
    walk = options | {"window": WINDOW, "refit": REFIT}
    pooled = rl.cross_section(file, method="pooled", rivals=["ridge", "combination"], **walk)
    results = {
        "sdf": rl.cross_section(file, **options),
        "pooled": pooled,
        **pooled.rivals,
        "LightGBM": rl.cross_section(file, scores=pd.read_parquet(scores), **walk),
    }
    return rl.compare(results)


def print_league(title, league):
    table = league.summary().sort_values("sharpe", ascending=False)
    print_header(title, "Sharpe ratio", "Confidence set's p-value")
    for name, row in table.iterrows():
        print_row(name, *(f"{row[column]:.2f}" for column in ("sharpe", "mcs_p")))
    print(f"\n{league.to_text()}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", choices=["welch_goyal", "futures", "a_shares"])
    parser.add_argument(
        "--scores",
        type=Path,
        default="lightgbm_a_shares.parquet",
        help="LightGBM's scores for the A-shares, which are made if the file is absent",
    )
    given = parser.parse_args()
    leagues = {
        "welch_goyal": welch_goyal,
        "futures": futures,
        "a_shares": partial(a_shares, scores=given.scores),
    }
    for name in [given.only] if given.only else leagues:
        print_league(name, leagues[name](given.folder))


if __name__ == "__main__":
    main()
