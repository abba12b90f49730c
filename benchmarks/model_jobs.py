"""The jobs of features.py whose best alternative is LightGBM, a plain loop or `arch`."""

from functools import partial

import baselines
import numpy as np
import pandas as pd
from feature_jobs import Job, assets, feature, signals, summarised
from lightgbm import LGBMRegressor

import ridgeless as rl

YEARLY = "LightGBM, refitted yearly"
KEYS = {"date": "date", "id": "id", "target": "ret"}
FLAGS = [word for name, value in KEYS.items() for word in (f"--{name}", value)]


def trees(count, leaves):
    return LGBMRegressor(n_estimators=count, num_leaves=leaves, colsample_bytree=0.5, verbose=-1)


def walk(model, x, y, year, first, window=None):
    """A function for the seconds of a plain loop of yearly refits. `year` counts rows."""

    def loop():
        for stop in range(first * year, len(y), year):
            start = max(stop - window * year, 0) if window else 0
            model.fit(x[start:stop], y[start:stop]).predict(x[stop : stop + year])

    return partial(baselines.whole, loop)


def paired(returns, predictors):
    return predictors.to_numpy()[:-1], returns.to_numpy()[1:]


@feature(430, "months", YEARLY)
def adaptive(size, folder, data):
    tables, file = signals(folder, size)
    peer = walk(trees(100, 4), *paired(*tables), 12, 3)
    return Job(summarised(rl.adaptive, *tables), ["backtest", *file], peer)


@feature(1300, "days", YEARLY)
def adaptive_daily(size, folder, data):
    tables, file = signals(folder, size, predictors=17, days=True)
    peer = walk(trees(100, 4), *paired(*tables), 252, 1)
    return Job(summarised(rl.adaptive, *tables), ["backtest", *file], peer)


@feature(430, "months", "one fit of LightGBM")
def adaptive_forecast(size, folder, data):
    tables, file = signals(folder, size)
    peer = partial(baselines.whole, trees(100, 4).fit, *paired(*tables))
    return Job(partial(rl.forecast, *tables), ["forecast", *file], peer)


@feature(9, "assets", YEARLY)
def shared_model(size, folder, data):
    returns, predictors, file = assets(folder, size, with_predictors=True)
    x, y = paired(returns, predictors)
    peer = walk(trees(100, 4), x.repeat(size, axis=0), y.ravel(), 12 * size, 3)
    return Job(summarised(rl.adaptive, returns, predictors), ["backtest", *file], peer)


@feature(130, "months", "the same model in a plain loop")
def own_model(size, folder, data):
    tables, _ = signals(folder, size + 100)
    model = trees(100, 4).set_params(n_jobs=1)
    peer = walk(model, *paired(*tables), 12, 3)
    return Job(summarised(rl.evaluate, *tables, model=model), baseline=peer)


def stock_table(folder, stocks, months=130, characteristics=47):
    rng = np.random.default_rng(stocks)
    x = rng.normal(size=(months * stocks, characteristics)).astype(np.float32)
    y = 0.005 * x[:, 0] * (1 + x[:, 1]) + rng.normal(0, 0.1, len(x))
    table = pd.DataFrame(x).add_prefix("z").assign(ret=np.roll(y, stocks))
    table["date"] = pd.date_range("2000-01-31", periods=months, freq="ME").repeat(stocks)
    table["id"] = np.tile(np.arange(stocks), months)
    table.to_parquet(file := folder / "panel.parquet")
    return file, x, y


def stocks(folder, count, method):
    file, x, y = stock_table(folder, count)
    call = partial(rl.cross_section, file, method=method, **KEYS)
    command = ["cross-section", file, *FLAGS, "--method", method]
    return Job(call, command, walk(trees(400, 31), x, y, 12 * count, 2, window=5))


@feature(170, "stocks", YEARLY)
def pooled(size, folder, data):
    return stocks(folder, size, "pooled")


@feature(170, "stocks", YEARLY)
def sdf(size, folder, data):
    return stocks(folder, size, "sdf")


@feature(170, "stocks", "one fit of LightGBM, with no portfolio")
def trade_list(size, folder, data):
    file, x, y = stock_table(folder, size)
    rl.cross_section(file, method="pooled", max_weight=0.05, **KEYS).write(folder / "model")
    last = slice(-60 * size, None)
    peer = partial(baselines.whole, trees(400, 31).fit, x[last], y[last])
    call = partial(rl.forecast, settings=folder / "model")
    return Job(call, ["forecast", "--settings", folder / "model"], peer)


@feature(170, "months", "arch's confidence set and test alone")
def compare(size, folder, data):
    from arch.bootstrap import MCS, SPA

    months = pd.period_range(end="2023-12", periods=size, freq="M")
    table = pd.DataFrame(np.random.default_rng(size).normal(0.003, 0.03, (size, 9)), months)

    def peer():
        MCS(-table, 0.1).compute()
        SPA(np.zeros(size), -table).compute()

    results = {f"model {name}": returns for name, returns in table.items()}
    return Job(summarised(rl.compare, results), baseline=partial(baselines.whole, peer))
