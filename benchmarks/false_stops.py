"""How often the input checks stop clean data, and how often they catch faulty data.

python benchmarks/false_stops.py --first-seed 100000 --samples 200 [--data FOLDER]
"""

import argparse
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from ridgeless.data.checks import leaks, outliers, targets, units
from ridgeless.data.checks.prices import price_returns
from ridgeless.data.columns import load_columns
from ridgeless.data.options import ReadOptions
from ridgeless.data.public.welch_goyal import welch_goyal
from ridgeless.errors import InputError

# Periods in a year, and the range of a sample's length.
FREQUENCIES = {252: (250, 2500), 52: (100, 1000), 12: (60, 720), 4: (60, 240)}
CLEAN = ("GARCH", "fat tails", "crashes", "momentum", "tenfold", "bonds", "crypto", "short")
CLEAN += ("planted signal",)
FAULTS = ("overlap 2", "overlap 3", "overlap 6", "overlap 12", "overlap 24", "split 2", "split 3")
FAULTS += ("split 0.1", "split 100", "spike", "prices", "yield", "percent")


def simulate(kind: str, rng: np.random.Generator, per_year: int, assets: int) -> np.ndarray:
    """Returns (periods, assets) that have a common factor and no fault."""
    rows = int(rng.integers(24, 60) if kind == "short" else rng.integers(*FREQUENCIES[per_year]))
    volatility = {"bonds": (0.005, 0.05), "crypto": (0.5, 0.9)}.get(kind, (0.1, 0.4))
    scale = rng.uniform(*volatility) / np.sqrt(per_year)
    shape = (rows, assets + 1)
    shocks = rng.standard_normal(shape)
    if kind in ("fat tails", "crypto"):
        shocks = rng.standard_t(4, shape) / np.sqrt(2)
    if kind in ("GARCH", "crypto"):
        variance = np.ones(assets + 1)
        for row in shocks:
            row *= np.sqrt(variance)
            variance = 0.03 + 0.1 * row**2 + 0.87 * variance
    if kind == "momentum":
        shocks = lfilter([1], [1, -rng.uniform(0.05, 0.3)], shocks, axis=0)
    if kind == "planted signal":
        shocks += 0.3 * lfilter([0.31], [1, -0.95], rng.standard_normal(shape), axis=0)
    moves = 0.04 / per_year + scale * (0.5 * shocks[:, :1] + 0.87 * shocks[:, 1:])
    if kind == "crashes":
        moves[rng.integers(rows)] += np.log(rng.uniform(0.7, 0.85))
    if kind == "crashes" and assets > 1:
        moves[rng.integers(rows, size=5), np.arange(5)] += np.log(rng.uniform(0.03, 0.6, 5))
    if kind == "tenfold" and assets > 1:
        moves[rng.integers(rows, size=3), np.arange(3)] += np.log(10)
    elif kind == "tenfold":
        start = rng.integers(rows - 2 * per_year + 1) if rows > 2 * per_year else 0
        moves[start : start + 2 * per_year] += np.log(10) / (2 * per_year)
    return np.expm1(moves)


def spoil(kind: str, returns: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The returns with one kind of fault. In a panel, one stock in five splits or spikes."""
    name, _, size = kind.partition(" ")
    moves = np.log1p(returns)
    columns = np.arange(0, moves.shape[1], 5)
    rows = rng.integers(1, len(moves) - 1, len(columns))
    if name == "overlap":
        moves = lfilter(np.ones(int(size)), [1], moves, axis=0)[int(size) :]
    elif name == "split":
        moves[rows, columns] -= np.log(float(size))
    elif name == "spike":
        moves[rows, columns] += np.log(100)
        moves[rows + 1, columns] -= np.log(100)
    elif name == "prices":
        return 50 * np.exp(moves.cumsum(axis=0))
    elif name == "yield":
        return 0.03 + lfilter([0.02], [1, -0.995], moves, axis=0)
    elif name == "percent":
        return (100 * returns * rng.uniform(0.02, 0.2)).round(2)
    return np.expm1(moves)


def stop(check: Callable[..., object], *arguments: object) -> str:
    """The message with which the check stops, or nothing."""
    try:
        check(*arguments)
    except InputError as error:
        return str(error)
    return ""


def check_returns(returns: pd.DataFrame, per_year: int) -> None:
    """What returns of no stated unit go through."""
    targets.check_target(returns, per_year)
    units.check_unstated_unit(returns, per_year)
    if returns.shape[1] == 1:
        units.check_rows(returns.iloc[:, 0], "", jumps=True)


def is_stopped(kind: str, seed: int, assets: int) -> bool:
    rng = np.random.default_rng([seed, (CLEAN + FAULTS).index(kind)])
    per_year = list(FREQUENCIES)[seed % len(FREQUENCIES)]
    if kind in FAULTS:
        returns = spoil(kind, simulate("GARCH", rng, per_year, assets), rng)
        return bool(stop(check_returns, pd.DataFrame(returns), per_year))
    returns = pd.DataFrame(simulate(kind, rng, per_year, assets))
    if stop(check_returns, returns, per_year):
        return True
    # Predictors: one that is slow, one with fat tails, and one that foretells the return.
    noise = rng.standard_normal(len(returns))
    signal = returns[0].shift(-1) + 2 * returns[0].std() * noise
    predictors = pd.DataFrame({"slow": noise.cumsum(), "fat": rng.standard_t(3, len(noise))})
    predictors["signal"] = signal
    is_changed = outliers.wild_values(predictors).any(axis=None)
    return bool(is_changed or leaks.future_predictors(returns[[0]], predictors))


def public_returns(folder: Path) -> Iterator[tuple[str, pd.DataFrame, int]]:
    """Each public table of returns in decimals, with its periods in a year."""

    def table(path: Path) -> pd.DataFrame:
        columns = [column for column in load_columns([path], ReadOptions())[0] if column.is_data]
        values = {c.heading: c.values() for c in columns if c.table is columns[0].table}
        return pd.DataFrame(values).drop(columns="RF", errors="ignore")

    for path in sorted(folder.glob("french/*CSV.zip")):
        yield path.name, table(path) / 100, 252 if "daily" in path.name else 12
    yield "anomalies", table(folder / "portfolios/PredictorLSretWide.csv") / 100, 12
    yield "JKP factors", table(folder / "portfolios/jkp_usa_153_vw_cap.csv"), 12
    yield "S&P 500 stocks", table(folder / "stocks/sp500_returns.csv.gz"), 12
    shares = pd.read_parquet(folder / "china/a_shares_monthly.parquet")
    yield "A-shares", shares.pivot(index="date", columns="stock", values="ret_lead1m"), 12
    futures = pd.read_parquet(folder / "futures/futures_daily.parquet")
    yield "futures", futures.pivot(index="date", columns="instrument", values="ret"), 252
    for name, group in futures.groupby("asset_class", observed=True):
        yield f"{name} futures", group.pivot(index="date", columns="instrument", values="ret"), 252
    for name, path, per_year in (
        ("ECB", "currencies/eurofxref-hist.zip", 252),
        ("H.10", "currencies/FRB_H10_daily_resaved.csv", 252),
        ("Pink Sheet", "commodities/CMO-Historical-Data-Monthly.xlsx", 12),
    ):
        prices = table(folder / path).dropna(how="all")
        yield name, price_returns(prices.where(prices > 0), per_year, check_jumps=False), per_year


def report_public(folder: Path) -> None:
    for name, returns, per_year in public_returns(folder):
        print(f"{name}: {stop(targets.check_target, returns, per_year)[:300] or 'passes'}")
        alone = [returns[[column]].dropna() for column in returns.columns[:300]]
        messages = [m for own in alone if (m := stop(targets.check_target, own, per_year))]
        print(f"  taken alone, {len(messages)} of {len(alone)} columns stop")
        for message in messages:
            print(f"    {message[:150]}")
    for path in sorted(folder.glob("welch_goyal/*Data20*")):
        data = welch_goyal(path)
        returns, predictors = data.returns.to_frame(), data.predictors
        # Wild values are judged from the first row on, so every year is tried as the start.
        wild = sum(
            int(outliers.wild_values(predictors.iloc[start:]).to_numpy().sum())
            for start in range(0, len(predictors), 12)
        )
        future = leaks.future_predictors(returns, predictors)
        message = stop(check_returns, returns, 12) or "passes"
        print(f"{path.name}: {message}; {wild} wild values; from the future: {future}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=100_000)
    parser.add_argument("--samples", type=int, default=200, help="of one asset; panels get a fifth")
    parser.add_argument("--data", type=Path, help="a folder of the public files")
    arguments = parser.parse_args()
    if arguments.data:
        report_public(arguments.data)
        return
    stops, runs = Counter[str](), Counter[str]()
    for kind in CLEAN + FAULTS:
        samples = arguments.samples if kind in CLEAN else arguments.samples // 2
        line = f"{kind:16}"
        for assets, count in ((1, samples), (40, samples // 5)):
            seeds = range(arguments.first_seed, arguments.first_seed + count)
            stopped = [seed for seed in seeds if is_stopped(kind, seed, assets)]
            by_frequency = np.bincount(np.array(stopped, int) % 4, minlength=4)
            line += f"{len(stopped):6} of {count:<5}{by_frequency!s:20}"
            group = "clean" if kind in CLEAN else "faulty"
            stops[group] += len(stopped)
            runs[group] += count
        print(line, flush=True)
    print("Left: one asset. Right: 40 assets. In brackets: daily, weekly, monthly, quarterly.")
    for group, count in runs.items():
        print(f"Stopped {stops[group]:,} of {count:,} {group} samples.")


if __name__ == "__main__":
    main()
