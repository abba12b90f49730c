"""A comparison's tables."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ridgeless.report import text
from ridgeless.report.tables import Column, Table, label, percentage

if TYPE_CHECKING:
    from ridgeless.studies.compare.result import Comparison

# With more results, only the pairs with the leader and the benchmark are shown.
_MOST_IN_ALL_PAIRS = 5


def confidence(value: float) -> str:
    """A probability, rounded down so that it never shows a certainty or a pass that it lacks."""
    return "over 99%" if value > 0.99 else text.percent(np.floor(value * 100) / 100)


def league(result: Comparison) -> pd.DataFrame:
    """The summary from best to worst, untrusted results last, with each one's `standing`."""
    table = result.summary().reset_index(drop=True)
    standings = {
        "not trusted": ~table["trusted"],
        "constant": table["sharpe"].isna(),
        "winner": (result._firsts == result._leader) & result.has_evidence,
        "leads": (result._firsts == result._leader) & result._is_alone,
        "could be best": table["in_confidence_set"],
    }
    table.insert(0, "name", [str(name) for name in result.records])
    table["standing"] = np.select(list(standings.values()), list(standings), "behind")
    return table.sort_values(["trusted", "sharpe"], ascending=False, kind="stable")


def league_table(result: Comparison) -> Table:
    """Every result's performance, and whether it could be the best."""
    table = league(result)
    columns = [
        label("name", "Result"),
        label("standing", "Standing"),
        Column("sharpe", "Sharpe"),
        Column("gross_sharpe", "Before costs"),
        percentage("expected_return", "Return", 1),
        percentage("max_drawdown", "Drawdown"),
        Column("ic", "Rank IC", partial(text.number, spec=".3f")),
        Column("mcs_p", "Set p", text.p_value),
        Column("deflated_sharpe", "Deflated", confidence),
    ]
    return Table(
        "league",
        "League table, after costs and on common dates",
        "Returns are yearly and in excess of cash. A result is behind if its p-value in the model "
        "confidence set (Set p) is below 0.05. Deflated is the confidence that its true Sharpe "
        f"ratio is above what the luckiest of {result.trials:,} useless models would show.",
        table,
        _filled(table, columns),
    )


def pair_tables(result: Comparison) -> list[Table]:
    """The paired tests of returns, and of any forecasts and rank ICs."""
    pairs = _shown_pairs(result)
    names = [label("first", "Result"), label("second", "Against")]
    three_digits = partial(text.number, spec=".3f")
    parts = {
        "pairs": (
            "Sharpe ratios, and who spans whom",
            "The interval is paired, at 95%. An alpha with a small p-value means that the result "
            "adds to the other; without one, the other spans it.",
            [
                Column("sharpe_difference", "Sharpe difference"),
                Column("sharpe_difference_low", "From"),
                Column("sharpe_difference_high", "To"),
                percentage("alpha", "Alpha", 1),
                Column("alpha_t", "t(alpha)"),
                Column("alpha_p", "p(alpha)", text.p_value),
            ],
        ),
        "pairs_of_forecasts": (
            "Forecast errors",
            "A positive t-statistic favours the result. Diebold and Mariano's test is of equal "
            "squared errors. Clark and West's asks whether the result adds to the other, and is "
            "meant for an other that is a special case of it. Both allow for overlapping horizons.",
            [
                Column("diebold_mariano_t", "Diebold-Mariano t"),
                Column("diebold_mariano_p", "p, two-sided", text.p_value),
                Column("clark_west_t", "Clark-West t"),
                Column("clark_west_p", "p, one-sided", text.p_value),
            ],
        ),
        "pairs_of_ranks": (
            "Rank ICs",
            "The mean difference in each period's rank IC, with its 95% interval.",
            [
                Column("ic_difference", "IC difference", three_digits),
                Column("ic_difference_low", "From", three_digits),
                Column("ic_difference_high", "To", three_digits),
                Column("ic_difference_p", "p", text.p_value),
            ],
        ),
    }
    tables = []
    for name, (title, note, columns) in parts.items():
        if filled := _filled(pairs, columns):
            keys = [column.key for column in filled]
            data = pairs[["first", "second", *keys]].dropna(subset=keys, how="all")
            tables.append(Table(name, title, note, data, [*names, *filled], group="first"))
    return tables


def _shown_pairs(result: Comparison) -> pd.DataFrame:
    pairs = result.pairs()
    ranks = {name: rank for rank, name in enumerate(league(result)["name"])}
    names = {level: pairs.index.get_level_values(level).map(str) for level in pairs.index.names}
    pairs = pairs.reset_index(drop=True).assign(**names)
    if len(ranks) > _MOST_IN_ALL_PAIRS:
        main = str(next(iter(ranks)) if result.benchmark is None else result.benchmark)
        pairs = pairs[pairs["first" if result.benchmark is None else "second"] == main]
    return pairs.sort_values(["first", "second"], key=lambda column: column.map(ranks))


def _filled(table: pd.DataFrame, columns: list[Column]) -> list[Column]:
    return [each for each in columns if each.key in table and table[each.key].notna().any()]
