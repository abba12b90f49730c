"""How much of the best possible net utility a timed position keeps, and what it gains on futures.

python benchmarks/timing_costs.py planted [FIRST_SEED]
python benchmarks/timing_costs.py learnt [FIRST_SEED]
python benchmarks/timing_costs.py futures DATA_FOLDER FIRST_YEAR LAST_YEAR

`planted` trades the true expected return, the sum of a fast and a slow signal. `learnt` trades the
adaptive model's forecasts from the two signals. The best policy knows each signal and its law.
Every policy is scored by its expected utility, at the size that suits it best.
"""

import sys
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from common import print_row
from scipy.signal import lfilter

import ridgeless as rl
from ridgeless.stats.market import Market
from ridgeless.stats.trading import earn, risk_positions
from ridgeless.studies.many_assets.statistics import trade_classes

VOLATILITY = 0.16
TARGET = 0.1
CAPITAL = 1e9


class World(NamedTuple):
    per_year: int
    periods: int
    persistence: tuple[float, float]
    sharpe: tuple[float, float]  # A year, of each signal before costs.
    cost: float = 0.0
    impact: float = 0.0  # A trade of x costs this times x².

    @property
    def deviation(self):
        return VOLATILITY / self.per_year**0.5

    @property
    def slopes(self):
        return np.array(self.sharpe) * VOLATILITY / self.per_year

    @property
    def curvature(self):
        """Risk aversion times variance, at which a cost-blind position meets the target."""
        return np.hypot(*self.sharpe) / TARGET * self.deviation**2


WORLDS = {
    "monthly, 10 bp": World(12, 1200, (0.0, 0.95), (1.0, 0.7), 0.001),
    "monthly, 50 bp": World(12, 1200, (0.0, 0.95), (1.0, 0.7), 0.005),
    "monthly, 200 bp": World(12, 1200, (0.3, 0.95), (1.0, 0.7), 0.02),
    "monthly, impact": World(12, 1200, (0.0, 0.95), (1.0, 0.7), impact=0.02),
    "daily, 2 bp": World(252, 10_000, (0.5, 0.99), (1.5, 1.0), 0.0002),
    "daily, 10 bp": World(252, 10_000, (0.5, 0.99), (1.5, 1.0), 0.001),
    "daily, 50 bp": World(252, 10_000, (0.5, 0.99), (1.5, 1.0), 0.005),
    "daily, impact": World(252, 10_000, (0.5, 0.99), (1.5, 1.0), impact=0.01),
}
GRID = np.linspace(-3.5, 3.5, 51)
POSITIONS = np.linspace(-1.6, 1.6, 65)


def simulate(world, seed):
    """The two signals (time, 2), the expected returns, and the returns that follow them."""
    rng = np.random.default_rng(seed)
    signals = np.column_stack(
        [
            lfilter([np.sqrt(1 - rho**2)], [1, -rho], rng.normal(size=world.periods))
            for rho in world.persistence
        ]
    )
    expected = signals @ world.slopes
    return signals, expected, expected + world.deviation * rng.normal(size=world.periods)


def best_policy(world):
    """The best positions as a function of the signals: by dynamic programming, or closed form."""
    if world.impact:  # Gârleanu and Pedersen (2013), without discounting.
        ratio = world.curvature / (2 * world.impact)
        speed = (np.sqrt(ratio**2 + 4 * ratio) - ratio) / 2
        lasting = speed / (1 - (1 - speed) * np.array(world.persistence))
        aim = world.slopes * lasting / world.curvature
        return lambda signals: lfilter([speed], [1, speed - 1], signals @ aim)
    moves = []
    for rho in world.persistence:
        density = np.exp(-((GRID - rho * GRID[:, None]) ** 2) / (2 * (1 - rho**2)))
        density[density < 1e-12] = 0  # Subnormal numbers are very slow.
        moves.append(density / density.sum(1, keepdims=True))
    expected = np.add.outer(world.slopes[0] * GRID, world.slopes[1] * GRID)
    reward = expected[..., None] * POSITIONS - world.curvature / 2 * POSITIONS**2
    paid = world.cost * POSITIONS
    value = np.zeros(reward.shape)
    for _ in range(120 if world.per_year > 12 else 40):
        worth = reward + moves[1] @ np.tensordot(moves[0], value, 1)
        buying = np.maximum.accumulate((worth - paid)[..., ::-1], -1)[..., ::-1] + paid
        value = np.maximum(buying, np.maximum.accumulate(worth + paid, -1) - paid)
    low, high = (POSITIONS[(worth + sign * paid).argmax(-1)] for sign in (-1, 1))

    def positions(signals):
        held = [0.0]
        for fast, slow in np.abs(signals[..., None] - GRID).argmin(-1):
            held.append(min(max(held[-1], low[fast, slow]), high[fast, slow]))
        return np.array(held[1:])

    return positions


def utility(world, held, expected, returns=None):
    """Expected utility after costs, if the positions were multiplied by the best constant.

    Positions drift with any `returns`. The best policy is spared that.
    """
    trades = np.diff(held, prepend=0)
    if returns is not None:
        trades = earn(held[:, None], returns[:, None])[1][:, 0]
    gain = np.mean(held * expected - world.cost * np.abs(trades))
    return max(gain, 0) ** 2 / np.mean(world.curvature / 2 * held**2 + world.impact * trades**2)


def forecasts(world, signals, returns):
    """The adaptive model's forecasts of the last returns, and their deviations."""
    dates = pd.period_range("1930-01", periods=world.periods + 1, freq="M")
    if world.per_year == 252:
        dates = pd.bdate_range("1980-01-01", periods=world.periods + 1)
    predictors = pd.DataFrame(np.vstack([signals, signals[-1]]), dates, ["fast", "slow"])
    made = rl.adaptive(pd.Series([0.0, *returns], dates), predictors).forecasts
    return made["expected_return"].to_numpy(), made["deviation"].to_numpy()


def planted(first_seed=100, is_learnt=False):
    print_row("World", "Aware", "Blind")
    for name, world in WORLDS.items():
        policy = best_policy(world)
        rule = rl.TradingRule(
            cost=world.cost, impact=world.impact, capital=CAPITAL, traded_value=CAPITAL
        )
        totals = np.zeros(3)
        for seed in range(int(first_seed), int(first_seed) + (3 if is_learnt else 8)):
            signals, expected, returns = simulate(world, seed)
            made = expected, np.full(world.periods, world.deviation)
            if is_learnt:
                made = forecasts(world, signals, returns)
            rows = slice(-len(made[0]), None)
            market = Market.of(rule, pd.DataFrame(returns[rows]), world.per_year)[:, 0]
            policies = [
                risk_positions(*made, world.per_year, each, market=market)
                for each in (rule, replace(rule, cost_aware=False))
            ]
            totals[:2] += [utility(world, held, expected[rows], returns[rows]) for held in policies]
            totals[2] += utility(world, policy(signals)[rows], expected[rows])
        print_row(name, *(f"{share:.0%}" for share in totals[:2] / totals[2]))


def futures(folder, first_year, last_year):
    costs = pd.read_csv(Path(folder, "futures", "costs.csv"), index_col=0)["cost"]
    result = rl.everywhere(folder, "futures", model="adaptive", cost=costs)
    group = result.classes["futures"]
    print_row("Costs", "Position", "Net Sharpe", "Gross Sharpe", "Turnover")
    for multiple in (1, 10):
        cost = replace(group.rule.cost, table=group.rule.cost.table * multiple)
        for name, aware in {"aware": True, "blind": False}.items():
            traded = replace(group, rule=replace(group.rule, cost=cost, cost_aware=aware))
            trades = trade_classes([traded], [traded.weights()]).loc[first_year:last_year]
            sharpe = trades.mean() / trades.std() * 12**0.5
            figures = sharpe["net"], sharpe["gross"], 12 * trades["traded"].mean()
            print_row(f"{multiple}x", name, *(f"{figure:.2f}" for figure in figures))


if __name__ == "__main__":
    part, *arguments = sys.argv[1:] or ["planted"]
    if part == "futures":
        futures(*arguments)
    else:
        planted(*arguments, is_learnt=part == "learnt")
