"""False alarms and power of the checks of given scores, and of the audit of a cross section.

    python benchmarks/stock_referee.py scores   # how often scores are distrusted
    python benchmarks/stock_referee.py audit    # how often each test rules its explanation out
    python benchmarks/stock_referee.py overhead # the time beyond LightGBM's own fits

The panels have persistent characteristics that are also exposures to factors without a premium,
heavy tails, and stocks of unequal volatility.
"""

import argparse
import time
import warnings
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import LinearRegression

import ridgeless as rl
from ridgeless.data.checks.scores import doubt_about
from ridgeless.data.stocks.reading import read_panel
from ridgeless.stats.stocks import spread_weights
from ridgeless.studies.audit.evidence import RULED_OUT
from ridgeless.studies.audit.examining import examine
from ridgeless.studies.audit.stocks.book import StockCase
from ridgeless.studies.audit.stocks.objections import STOCKS

KEYS = {"date": "date", "id": "id", "target": "ret"}


def simulate(seed, ic, months=87, stocks=30, width=2):
    """A long table whose first characteristic has about this rank IC, and three factors."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(months, stocks, width))
    for month in range(1, months):
        x[month] = 0.9 * x[month - 1] + 0.19**0.5 * x[month]
    before = np.roll(x, 1, 0)
    factors = rng.normal(size=(months, 3))
    own = rng.standard_t(5, (months, stocks)) * 0.6**0.5 * rng.uniform(0.6, 1.4, stocks)
    common = 0.5 * factors[:, :1] + 0.1 * np.einsum("tsk,tk->ts", before[..., :2], factors[:, 1:])
    returns = 0.008 + 0.07 * (0.9 * ic * before[..., 0] + common + own)
    dates = pd.period_range("2000-01", periods=months, freq="M")
    table = pd.DataFrame(x.reshape(-1, width)).add_prefix("x")
    table = table.assign(
        date=dates.to_timestamp().repeat(stocks),
        id=np.tile(np.arange(stocks), months),
        ret=returns.clip(-0.6, 0.6).ravel(),
        me=np.tile(rng.lognormal(size=stocks), months),
    )
    return table, pd.DataFrame(factors / 50, dates).add_prefix("factor")


def scores_of(kind, panel, rng):
    """Honest or dishonest scores for the rows of a panel."""
    X, y = panel.characteristics, np.nan_to_num(panel.next_returns)
    known = ~np.isnan(panel.next_returns)
    if kind.startswith("honest"):
        return 0.008 + 0.02 * X[:, 0].astype(float)
    if kind == "next return, blurred":
        return y + rng.normal(0, 1.5 * y.std(), len(y))
    if kind == "forest on the first half":
        known &= panel.period_of_rows < panel.realised // 2
    model = {
        "least squares": LinearRegression(),
        "boosting": HistGradientBoostingRegressor(max_iter=20, early_stopping=False),
    }.get(kind, RandomForestRegressor(10, min_samples_leaf=30, max_features=3, random_state=0))
    return model.fit(X[known], y[known]).predict(X).astype(float)


def scores(nulls, signals):
    """The share of samples in which each kind of scores is distrusted."""
    sizes = {"months": 73, "stocks": 60, "width": 10}
    frame = read_panel(simulate(0, 0, **sizes)[0], exclude="me", threads=1, **KEYS)

    def panel_of(seed, ic):
        # The rows are the same in every sample, so only the values are replaced.
        table = simulate(seed, ic, **sizes)[0]
        order = np.arange(len(table)).reshape(73, 60)[:, frame.stock_names.astype(int)].ravel()
        ranks = table.groupby("date")[list(frame.characteristic_names)].rank()
        return replace(
            frame,
            characteristics=((ranks.to_numpy()[order] - 0.5) / 60 - 0.5).astype(np.float32),
            next_returns=table["ret"].shift(-60).to_numpy()[order],
        )

    kinds = {"honest, IC 0": 0, "honest, IC 0.1": 0.1, "honest, IC 0.3": 0.3}
    dishonest = ("next return, blurred", "least squares", "boosting", "forest on the first half")
    for kind, ic in (kinds | dict.fromkeys(dishonest, 0)).items():
        count = nulls if kind in kinds else signals
        doubts = 0
        for seed in range(count):
            panel = panel_of(seed, ic)
            doubts += bool(
                doubt_about(panel, scores_of(kind, panel, np.random.default_rng([seed, 1])))
            )
        print(f"{kind}: {doubts / count:.1%} of {count} distrusted", flush=True)


def audit(nulls, signals):
    """The share of samples in which each test rules its explanation out.

    The scores are the first characteristic, and the settings are four mixes of the two. One study
    is run, and each sample takes the place of its rows, which is ten times as quick.
    """
    model = {"method": "pooled", "features": "fourier", "sizes": [2, 6], "ridge": [0.1, 10]}
    study = rl.cross_section(simulate(0, 0)[0], window=12, cost=0, threads=1, **model, **KEYS)
    mixes = np.array([[1, 0], [1, 1], [1, -1], [0, 1]])
    tests = [name for name in STOCKS if name != "linear_model"]
    for ic, count in ((0.15, signals), (0, nulls)):
        passed = Counter()
        for seed in range(count):
            table, factors = simulate(seed, ic)
            x = table[["x0", "x1"]].to_numpy().reshape(87, 30, 2)[12:-1]
            returns = table["ret"].to_numpy().reshape(87, 30)[13:]
            weights = spread_weights(np.moveaxis(x @ mixes.T, -1, 0).reshape(-1, 30))
            grid = np.vecdot(weights.reshape(2, 2, -1, 30), returns)
            rows = {"score": x[..., 0], "next_return": returns, "market_value": table["me"][390:]}
            paper = study.paper.assign(
                {name: ("row", np.ravel(values)) for name, values in rows.items()},
            ).assign(grid=(("size", "ridge", "step"), grid), grid_market=("step", returns.mean(1)))
            case = StockCase(replace(study, paper=paper), factors, shuffles=99, seed=seed)
            passed.update(
                {name: examine(case, name, STOCKS).verdict == RULED_OUT for name in tests}
            )
            if (seed + 1) % 100 == 0 or seed + 1 == count:
                shares = ", ".join(f"{name} {n / (seed + 1):.1%}" for name, n in passed.items())
                print(f"IC {ic}, {seed + 1} samples: {shares}", flush=True)


def overhead(*_):
    """CPU seconds inside the model, and in the whole call, on 360,000 rows of 50 columns."""
    from lightgbm import LGBMRegressor

    inside = []

    class Timed(LGBMRegressor):
        def fit(self, X, y):
            start = time.process_time()
            super().fit(X, y)
            inside.append(time.process_time() - start)
            return self

    table = simulate(0, 0.05, months=120, stocks=3000, width=50)[0]
    rl.cross_section(simulate(0, 0.05)[0], model="ols", threads=1, **KEYS)  # Loads the kernels.
    start = time.process_time()
    rl.cross_section(table, model=Timed(n_jobs=1, verbose=-1), threads=1, **KEYS)
    whole = time.process_time() - start
    print(f"{len(inside)} fits: {sum(inside):.1f} s. The rest: {whole - sum(inside):.1f} s")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (scores, audit, overhead)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--nulls", type=int, default=500)
    parser.add_argument("--signals", type=int, default=40)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    parts[arguments.part](arguments.nulls, arguments.signals)
