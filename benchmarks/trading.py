"""Stock portfolios under limits and costs: planted signals, real stocks, and cvxpy's speed."""

import argparse
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from common import print_header, print_row, timed

import ridgeless as rl
from ridgeless.data.stocks.reading import read_panel
from ridgeless.engine.portfolio.step import Step
from ridgeless.studies.cross_section.portfolio import limits
from ridgeless.studies.cross_section.portfolio.manager import Manager
from ridgeless.studies.cross_section.portfolio.options import PortfolioOptions
from ridgeless.studies.cross_section.portfolio.terms import Terms
from ridgeless.studies.cross_section.scores import Period
from ridgeless.studies.cross_section.trading import Strategy

KEYS = {"date": "date", "id": "stock", "target": "ret"}
PERSISTENCE = np.array([0.1, 0.95])  # Of the fast signal and of the slow one.
SLOPES = np.array([0.008, 0.004])
NOISE = 0.08
MONTHS, STOCKS, FIRST = 300, 400, 60


def planted(seed):
    """A panel with a fast signal, a slow one and two useless ones, and its arrays."""
    rng = np.random.default_rng(seed)
    persistence = np.append(PERSISTENCE, [0.5, 0.9])
    signals = rng.normal(size=(MONTHS + 1, STOCKS, 4))
    for month in range(1, MONTHS + 1):
        signals[month] *= np.sqrt(1 - persistence**2)
        signals[month] += persistence * signals[month - 1]
    returns = rng.normal(0, NOISE, (MONTHS + 1, STOCKS))
    returns[1:] += signals[:-1, :, :2] @ SLOPES
    table = pd.DataFrame(signals.reshape(-1, 4), columns=["fast", "slow", "idle", "stale"])
    table["date"] = pd.date_range("1990-01-31", periods=MONTHS + 1, freq="ME").repeat(STOCKS)
    table["stock"] = np.tile([f"S{number:03}" for number in range(STOCKS)], MONTHS + 1)
    table["ret"] = returns.ravel()
    return table, signals[FIRST:-1, :, :2], returns[FIRST + 1 :]


def utility(weights, signals, returns, cost, impact):
    """The expected return after costs less a charge for variance, at the best overall scale.

    It takes the true expected returns and variances, so luck plays no part. The first year is left
    out, since it pays for building the portfolio.
    """
    trades = (weights[1:] - (weights * (1 + returns))[:-1])[12:]
    weights, signals = weights[13:], signals[13:]
    gain = (weights * (signals @ SLOPES)).sum(1).mean() - cost * np.abs(trades).sum(1).mean()
    aversion = 1 / (STOCKS * NOISE**2)  # The best gross exposure is then of the order of 2.
    burden = aversion / 2 * NOISE**2 * STOCKS * (weights**2).sum(1).mean()
    burden += impact * (trades**2).sum(1).mean()
    return max(gain, 0) ** 2 / (4 * burden)


def best_possible(signals, returns, cost, impact):
    """The utility of the best rule for a trader who knows the signals and their persistence.

    With proportional costs that is a band around a mix of the two, and with impact a partial step
    towards one. Both are searched for in hindsight.
    """
    found = 0.0
    for fast in np.linspace(0, 1, 11):
        aims = signals @ (SLOPES * [fast, 1])
        for band in np.linspace(0, 1.5, 16) * aims.std() if cost else [0.0]:
            for step in np.linspace(0.05, 1, 20) if impact else [1.0]:
                weights = np.empty_like(aims)
                held = aims[0]
                for month, aim in enumerate(aims):
                    weights[month] = held + step * (np.clip(held, aim - band, aim + band) - held)
                    held = weights[month] * (1 + returns[month])
                found = max(found, utility(weights, signals, returns, cost, impact))
    return found


def planted_shares(seeds):
    print_header("Method", "Costs", "Blind", "Aware")
    cases = {"20 bp": (0.002, 0.0), "50 bp": (0.005, 0.0), "Impact": (0.0, 1.0)}
    shares = {}
    for seed in seeds:
        table, signals, returns = planted(seed)
        for case, (cost, impact) in cases.items():
            best = best_possible(signals, returns, cost, impact)
            costs = {"cost": cost, "traded_value": "value", "capital": 1e8, "impact": impact / 10}
            for method in ("pooled", "sdf"):
                for is_aware in (False, True):
                    result = rl.cross_section(
                        table.assign(value=1e7),
                        method=method,
                        sizes=60,
                        cost_aware=is_aware,
                        return_weights=True,
                        **KEYS | costs,
                    )
                    weights = result.weights.to_numpy()[-len(returns) :]
                    found = utility(weights, signals, returns, cost, impact)
                    shares.setdefault((method, case), []).append(found / best)
    for (method, case), values in sorted(shares.items()):
        print_row(method, case, f"{np.mean(values[::2]):.0%}", f"{np.mean(values[1::2]):.0%}")


def a_shares(file, end):
    panel = read_panel(file, date="date", id="stock", target="ret_lead1m", end=end)
    print_header("Method", "Years", "Blind", "Aware", "Ratio", "Turnover, blind", "Turnover, aware")
    for method in ("pooled", "sdf"):
        history = rl.cross_section(panel, method=method, cost=0.005).history.sel(model="headline")
        table = history[["blind_net", "net", "blind_traded", "traded"]].to_dataframe()
        for first, last in (("2011", "2014"), ("2015", "2018"), ("2011", "2018")):
            years = table.loc[first:last].drop(columns="model")
            blind, aware = (years.mean() / years.std() * 12**0.5).iloc[:2]
            turnover = (f"{each:.0f}" for each in years.mean().iloc[2:] * 12)
            ratios = (f"{each:.2f}" for each in (blind, aware, aware / blind))
            print_row(method, f"{first}-{last}", *ratios, *turnover)


def by_cvxpy(step: Step):
    """The same step, as one would write it in cvxpy."""
    import cvxpy as cp
    from scipy.sparse import csr_array

    count = len(step.target)
    w = cp.Variable(count)  # In units of 1 / count, where the solver is accurate.
    trades = w - count * step.held
    loss = cp.sum_squares(w - count * step.target) / 2 + count * step.cost @ cp.abs(trades)
    rules = [w >= count * step.lower, w <= count * step.upper]
    rules.append(csr_array(step.exposures) @ w == count * step.required)
    for size, most in ((trades, step.turnover), (w, step.gross)):
        if np.isfinite(most):
            rules.append(cp.norm1(size) <= count * most)
    cp.Problem(cp.Minimize(loss), rules).solve(solver="CLARABEL")
    return w.value / count


def speed(stocks, months=36):
    rng = np.random.default_rng(stocks)
    signal = rng.normal(size=stocks) + rng.normal(size=(months, stocks)).cumsum(0) / 2
    table = pd.DataFrame(
        {
            "date": pd.date_range("2000-01-31", periods=months, freq="ME").repeat(stocks),
            "stock": np.tile(np.arange(stocks), months),
            "ret": rng.normal(0, 0.08, months * stocks),
            "signal": signal.ravel(),
            "sector": np.tile(rng.choice(list("ABCDEFGHIJK"), stocks), months),
            "beta": rng.normal(1, 0.3, months * stocks),
        }
    )
    long_short = PortfolioOptions(
        neutral=["sector", "beta"], max_weight=4 / stocks, max_turnover=0.6
    )
    long_only = replace(long_short, long_only=True, max_weight=20 / stocks)
    panel = read_panel(table, carry=long_short.columns, **KEYS)
    rows = map(panel.rows, range(months))
    periods = [
        Period(t, signal[t], panel.stocks[own], panel.next_returns[own], signal[t] * np.nan, None)
        for t, own in enumerate(rows)
    ]
    for name, options in (("Long and short", long_short), ("Long only", long_only)):

        def backtest(options=options):
            terms = Terms.of(panel, 0, options)
            return Manager(periods, terms, Strategy(False, True, 0.001), options).aware()

        ours, portfolio = timed(backtest)
        solve, limits.solve = limits.solve, by_cvxpy
        theirs, expected = timed(backtest)
        limits.solve = solve
        gap = np.abs(portfolio.positions[-1].weights - expected.positions[-1].weights).max()
        print_row(
            name, stocks, f"{ours:.2f}", f"{theirs:.2f}", f"{theirs / ours:.0f}x", f"{gap:.0e}"
        )


def monthly(file, folder):
    """A trade list from the shell, a month after its backtest, which `folder` keeps."""

    def command(*words):
        line = [sys.executable, "-m", "ridgeless", *map(str, words)]
        subprocess.run(line, check=True, capture_output=True)

    if not folder.exists():
        end = pd.Period(pd.read_parquet(file, columns=["date"])["date"].max(), "M") - 1
        for method in ("pooled", "sdf"):
            columns = ("--date", "date", "--id", "stock", "--target", "ret_lead1m", "--end", end)
            command("cross-section", file, *columns, "--method", method, "--out", folder / method)
    print_header("Method", "Seconds", "Without stored state")
    for method in ("pooled", "sdf"):
        seconds = []
        for settings in (folder / method, folder / "bare"):
            (folder / "bare").mkdir(exist_ok=True)
            shutil.copy(folder / method / "settings.toml", folder / "bare")
            shutil.rmtree(folder / "live", ignore_errors=True)
            words = ("forecast", "--settings", settings, "--out", folder / "live")
            seconds.append(f"{timed(command, *words)[0]:.1f}")
        print_row(method, *seconds)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=["planted", "a-shares", "speed", "monthly"])
    parser.add_argument("--seeds", type=int, nargs="+", default=[100, 101, 102])
    parser.add_argument("--file", help="the A-shares, as for a_shares.py")
    parser.add_argument("--end", help="the last month to read")
    parser.add_argument("--folder", type=Path, default="out/monthly", help="for monthly's runs")
    given = parser.parse_args()
    if given.job == "planted":
        planted_shares(given.seeds)
    elif given.job == "a-shares":
        a_shares(given.file, given.end)
    elif given.job == "monthly":
        monthly(given.file, given.folder)
    else:
        import cvxpy  # noqa: F401  Its import is not timed.

        print_header("Portfolio", "Stocks", "Seconds", "With cvxpy", "Ratio", "Largest difference")
        for stocks in (500, 3000):
            speed(stocks)


if __name__ == "__main__":
    main()
