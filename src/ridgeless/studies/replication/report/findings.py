"""What a replication shows, in plain words. Every claim is chosen by the numbers."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING

import pandas as pd

from ridgeless.report import text
from ridgeless.report.findings import Finding
from ridgeless.report.text import SIGNIFICANT_T, compared, listed, number, percent
from ridgeless.studies.backtest.decision import alpha_test
from ridgeless.studies.backtest.report.findings import sharpe_by_size, size_claim, size_effect
from ridgeless.studies.replication import published
from ridgeless.studies.replication.report import names

if TYPE_CHECKING:
    from ridgeless.studies.replication.result import Replication

# The published ratios have two decimals, and were made with other draws and data vintages.
AGREEMENT = 0.02
_PRINTED_UNIT = 0.01
_SIGNIFICANT_P = 0.05
_NEARLY_DOUBLE = 1.75
_RARELY = 0.10


def findings(result: Replication) -> list[Finding]:
    """The opening of the report. Where one window is discussed, it is the shortest."""
    found = [
        _agreement(result),
        _size(result),
        _alpha(result),
        _holding(result),
        _linear(result),
        _long_only(result),
        _recessions(result),
        _importance(result),
        _halves(result),
        _inflation(result),
        _later(result),
    ]
    return [finding for finding in found if finding is not None]


def _agreement(result: Replication) -> Finding:
    rows = result.table.dropna(subset="published_sharpe")
    if rows.empty:
        return Finding(
            "There are no published values to compare with.",
            f"The paper's windows are {listed(published.WINDOWS)} months, and this run used "
            f"{listed(result.windows)}.",
        )
    ratios = ["sharpe", "information_ratio"]
    gaps = (rows[ratios] - rows[[f"published_{name}" for name in ratios]].to_numpy()).abs()
    linear, complex_gap = (
        gaps[rows["model"] == model].to_numpy().max() for model in ("linear", "complex")
    )
    windows = _at(rows["window"].unique())
    errors = rows["sharpe_error"].dropna()
    evidence = (
        f"At {windows}, the largest gap from a published Sharpe or information ratio is "
        f"{number(linear, '.3f')} for the linear models and {number(complex_gap, '.3f')} for the "
        f"complex model, with {listed(f'{n:,}' for n in rows['draws'].dropna())} draws to the "
        f"paper's {published.DRAWS:,}. "
    )
    if len(errors):
        largest = number(errors.max(), ".3f")
        evidence += f"The draws put the Monte Carlo error of its Sharpe ratio at up to {largest}."
    else:
        evidence += "One draw gives no estimate of the Monte Carlo error."
    if not result.on_paper_sample:
        return Finding(
            "This is not the paper's sample, so comparisons with it are not like for like.",
            f"The file gives {result.sample[0]} to {result.sample[1]}, and the paper uses "
            f"{published.FIRST_MONTH} to {published.LAST_MONTH}. {evidence}",
        )
    if linear > _PRINTED_UNIT:
        evidence += " The linear models have no randomness: their gap points to revised data."
    verb = "match" if linear <= AGREEMENT and complex_gap <= AGREEMENT else "do not all match"
    return Finding(f"The ratios of Table I {verb} the paper's to within {AGREEMENT}.", evidence)


def _size(result: Replication) -> Finding:
    study = result.complex[result.windows[0]]
    return Finding(
        size_claim(sharpe_by_size(study)),
        f"At {_at(result.windows[:1])} and z = {published.RIDGE:,g}, {size_effect(study)}. The "
        "largest is called the complex model below.",
    )


def _alpha(result: Replication) -> Finding:
    rows = _strategy(result, "complex")
    significant = result.significant
    caveats = {window: alpha_test(study).caveats() for window, study in result.complex.items()}
    doubts = "".join(f" At T = {window}:{said}" for window, said in caveats.items() if said)
    suspects = result.complex[result.windows[0]].suspects
    if result.has_evidence:
        claim = f"It earns a significant alpha over the market {_where(significant)}."
    elif suspects:
        claim = f"Its alpha cannot be trusted: the future seems to be in {listed(suspects)}."
    else:
        claim = "It earns no significant positive alpha over the market."
    return Finding(
        claim,
        f"At {_at(rows.index)}, the information ratio is {_each(rows['information_ratio'])}, and "
        f"the t-statistic {_each(rows['alpha_t'])} (Newey-West: {_each(rows['alpha_t_hac'])}). "
        f"Significant means that both reach {SIGNIFICANT_T}.{doubts}",
    )


def _holding(result: Replication) -> Finding:
    model, scaled, plain, floored = (
        _strategy(result, name)["sharpe"]
        for name in ("complex", "market", "buy_and_hold", "floored")
    )
    doubles = (plain > 0) & (model >= _NEARLY_DOUBLE * plain)
    if doubles.any():
        claim = f"Its Sharpe ratio is near or above twice buy-and-hold's {_where(doubles)}"
    elif (plain > 0).all():
        claim = "It does not come close to doubling the Sharpe ratio of buy-and-hold"
    else:
        claim = f"It has no positive Sharpe ratio of buy-and-hold to double {_where(~(plain > 0))}"
    trails = model.round(2) < scaled.round(2)
    if trails.any():
        claim += f", and it trails the volatility-scaled market {_where(trails)}"
    return Finding(
        f"{claim}.",
        f"The model has {_each(model)}. Buy-and-hold has {_each(plain)} on the same months, and "
        f"the scaled market that the model trades has {_each(scaled)}. Never going short gives "
        f"{_each(floored)}.",
    )


def _linear(result: Replication) -> Finding:
    model, linear = (_strategy(result, name)["sharpe"] for name in ("complex", "linear"))
    rows = result.table[result.table["model"] == "complex"].set_index("window")
    is_as_good = linear.round(2) >= model.round(2)
    if is_as_good.any():
        where = _where(is_as_good)
        claim = f"A heavily shrunk linear model has at least as high a Sharpe ratio {where}."
    else:
        claim = "Its Sharpe ratio is above a heavily shrunk linear model's."
    return Finding(
        claim,
        f"The linear model has {_each(linear)}. The complex model's alpha over it has a "
        f"t-statistic of {_each(rows['alpha_t_vs_linear'])}, and an equal mix of the two has a "
        f"Sharpe ratio of {_each(_strategy(result, 'mix')['sharpe'])}.",
    )


def _long_only(result: Replication) -> Finding:
    model, naive = (
        row for _, row in _in_shortest_window(result, result.short_positions).iterrows()
    )
    if model["short_months"] <= _RARELY:
        claim = "The model is close to long-only"
    elif model["short_exposure"] < 0.5:
        claim = "The model leans long but is not long-only"
    else:
        claim = "The model does not lean long"
    return Finding(
        f"{claim} at {_at([model['window']])}.",
        f"It is short in {percent(model['short_months'])} of months, which carry "
        f"{percent(model['short_exposure'])} of its exposure. A trailing mean of returns, with no "
        f"predictors, is short in {percent(naive['short_months'])}, carrying "
        f"{percent(naive['short_exposure'])}.",
    )


def _recessions(result: Replication) -> Finding:
    rows = _in_shortest_window(result, result.divestment).query("events > 0")
    if rows.empty:
        return Finding("Divesting before recessions cannot be tested.", "No peak is in the sample.")
    passed = int((rows["p_value"] <= _SIGNIFICANT_P).sum())
    if passed == 0:
        claim = "It does not divest before recessions significantly more than at other times"
    elif passed < len(rows):
        claim = "Whether it divests before recessions depends on the rule"
    else:
        claim = "It divests before recessions more often than chance would have it"
    anticipated, recessions = published.RECESSIONS_ANTICIPATED
    tests = [
        f"below its mean of {names.RULES[row.rule]} at {row.hits} of "
        f"{text.counted(row.events, 'peak')}, as it was in {percent(row.base_rate)} of all months "
        f"({text.p_statement(row.p_value)})"
        for row in rows.itertuples()
    ]
    return Finding(
        f"{claim}.",
        f"At {_at(result.windows[:1])}, the six-month position was {', and '.join(tests)}. The "
        f"paper counts {anticipated} of {recessions}, without a rule.",
    )


def _importance(result: Replication) -> Finding | None:
    if result.importance is None:
        return None
    top = result.importance.iloc[0]
    if not top["r2_lost"] > 0:
        return Finding(
            "No predictor adds to the R².", "Dropping any one leaves it at least as high."
        )
    ranked = [names.PREDICTORS[name] for name in result.importance["predictor"]]
    return Finding(
        f"The predictor that adds most to R² is {names.PREDICTORS[top['predictor']]}.",
        f"Without it, R² is {number(100 * top['r2_lost'])} points lower and the Sharpe ratio "
        f"{number(abs(top['sharpe_lost']))} {'lower' if top['sharpe_lost'] > 0 else 'higher'}. "
        f"Next come {listed(ranked[1:3])}. The paper's first three are "
        f"{listed(names.PREDICTORS[name] for name in published.IMPORTANCE.index[:3])}.",
    )


def _halves(result: Replication) -> Finding | None:
    first, second = _sample(result, "first_half"), _sample(result, "second_half")
    if first.empty:
        return None
    weaker = second["information_ratio"].round(2) < first["information_ratio"].round(2)
    claim = "Timing is no weaker in the second half."
    if weaker.any():
        tested_all = len(weaker) == len(result.windows)
        where = _where(weaker) if tested_all else f"at {_at(weaker.index[weaker])}"
        claim = f"Timing is weaker in the second half {where}."
    return Finding(
        claim,
        f"At {_at(first.index)}, the information ratio is {_each(first['information_ratio'])} "
        f"up to {first['end'].iloc[0]}, and {_each(second['information_ratio'])} after. The later "
        f"t-statistic is {_each(second['alpha_t'])}.",
    )


def _inflation(result: Replication) -> Finding:
    paper, lagged = (_sample(result, name).iloc[0] for name in ("whole", "inflation_lagged"))
    effect = compared(
        lagged["sharpe"], paper["sharpe"], "raises", "makes no difference to", "lowers"
    )
    return Finding(
        f"Waiting for inflation to be published {effect} the Sharpe ratio.",
        f"The paper uses each month's inflation before its release. At {_at(result.windows[:1])}, "
        f"lagging it a month takes the Sharpe ratio from {number(paper['sharpe'])} to "
        f"{number(lagged['sharpe'])}, and the t-statistic of alpha from "
        f"{number(paper['alpha_t'])} to {number(lagged['alpha_t'])}.",
    )


def _later(result: Replication) -> Finding | None:
    rows = _sample(result, "later")
    if rows.empty:
        return None
    first = rows.iloc[0]
    trails = rows["sharpe"].round(2) < rows["market_sharpe"].round(2)
    outcome = f"trailed the market {_where(trails)}" if trails.any() else "kept up with the market"
    error = math.sqrt(published.MONTHS_A_YEAR / first["months"])
    return Finding(
        f"After the paper's sample, the model {outcome}.",
        f"From {first['start']} to {first['end']} its Sharpe ratio was {_each(rows['sharpe'])}, "
        f"against {number(first['market_sharpe'])} for the scaled market. On {first['months']} "
        f"months, a Sharpe ratio has a standard error of about {error:.1f}.",
    )


def _strategy(result: Replication, name: str) -> pd.DataFrame:
    return result.strategies[result.strategies["strategy"] == name].set_index("window")


def _sample(result: Replication, name: str) -> pd.DataFrame:
    return result.samples[result.samples["sample"] == name].set_index("window")


def _in_shortest_window(result: Replication, table: pd.DataFrame) -> pd.DataFrame:
    return table[table["window"] == result.windows[0]]


def _each(values: pd.Series) -> str:
    return listed(map(number, values))


def _at(windows: Iterable[int]) -> str:
    return f"T = {listed(windows)}"


def _where(holds: pd.Series) -> str:
    """In which windows something holds, given a boolean for each."""
    if len(holds) > 1 and holds.all():
        return "in every window"
    exceptions = "" if holds.all() else f" (not at {listed(holds.index[~holds])})"
    return f"at {_at(holds.index[holds])}{exceptions}"
