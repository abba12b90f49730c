"""The tests of a cross section, in the order of the report."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

from ridgeless.data.stocks.assets import read_test_assets
from ridgeless.report import text
from ridgeless.stats.statistics import hac_alpha_t
from ridgeless.stats.stocks import quantile_groups
from ridgeless.studies.audit.case import PATHS, Skip, random_stream
from ridgeless.studies.audit.catalogue import OBJECTIONS, Objection
from ridgeless.studies.audit.evidence import Evidence
from ridgeless.studies.audit.fragility import by_delay, by_subperiod
from ridgeless.studies.audit.inference import alpha_p, best_of_many
from ridgeless.studies.audit.placebos import BEST_OF_MANY, ranked
from ridgeless.studies.audit.stocks.book import Book, StockCase
from ridgeless.studies.backtest.settings import FEWEST_FORECASTS
from ridgeless.studies.cross_section.report import names
from ridgeless.studies.cross_section.verdict import echo_of
from ridgeless.words import option

_DELAYS = (0, 1, 2, 3)
_TENTHS_LEFT_OUT = {"Less small 20%": 2, "Less small 50%": 5}
_PERIODS_PER_FACTOR = 5


def market(case: StockCase) -> Evidence:
    """The alpha over equal weights."""
    book = case.book
    alpha, t = book.alpha()
    sentence = (
        f"Before costs, the alpha of {case.portfolio} over equal weights is {alpha:z.1%} a year, "
        f"with a t-statistic of {t:z.2f}."
    )
    if case.skipped:
        late_t = case.late(case.skipped).alpha()[1]
        t = min(t, late_t)
        sentence += (
            f" {echo_of(case.result.headline).describe('Some returns')} With every trade "
            f"{text.counted(case.skipped, 'period')} late it is {late_t:z.2f}. The lower counts."
        )
    data = pd.DataFrame({"model": book.gains, "holding": book.market}, case.time)
    return Evidence(t, sentence, {"alpha": alpha}, data, p_value=alpha_p(t))


def linear_model(case: StockCase) -> Evidence:
    """The alpha over the linear model and the market, as the result itself measured it."""
    result = case.result
    if not result.has_linear:
        raise Skip("There is no linear model, which needs characteristics and periods to train on.")
    row = result.headline
    alpha, t = row["alpha_both"], float(np.nan_to_num(row["alpha_both_t"]))
    t = min(t, np.nan_to_num(row.get("skipped_alpha_both_t", t)))
    tested = "the cost-blind portfolio" if result.is_cost_aware else "the portfolio"
    tested += " within your limits" if result.portfolio.has_limits else ""
    sentence = (
        f"Over {text.listed(names.rivals(result))} at once, the alpha of {tested} is "
        f"{np.nan_to_num(alpha):z.1%} a year, with a t-statistic of {t:z.2f}."
    )
    data = result.returns[["headline", "linear"]].dropna().set_axis(["model", "linear"], axis=1)
    return Evidence(t, sentence, {"alpha": alpha}, data, p_value=alpha_p(t))


def shuffled_characteristics(case: StockCase) -> Evidence:
    """The real alpha among those that the model earns if stocks swap their characteristics.

    A stock then takes another's score, so nothing is refitted. Each shuffle lasts through time,
    which keeps the scores as persistent as they are.
    """
    if case.result.settings.ready_made:
        raise Skip("Ready-made factors have no characteristics to shuffle.")
    book = case.book
    count = 1 + max(period.stocks.max() for period in book.periods)
    keys = random_stream(case.seed, "shuffled_characteristics").random((case.shuffles, count))
    shuffled = [
        period.returns[keys[:, period.stocks].argsort()] @ weights
        for period, weights in zip(book.periods, book.weights, strict=True)
    ]
    null = hac_alpha_t(np.transpose(shuffled), book.market)
    real = float(np.nan_to_num(hac_alpha_t(book.gains, book.market)))
    placebo = "Giving each stock another's characteristics, and so its score, in {count:,} shuffles"
    if case.result.entrants.scores:
        placebo = "Giving each stock another's score in {count:,} shuffles"
    return ranked(real, null, "a t-statistic", placebo)


def skipped_period(case: StockCase) -> Evidence:
    """The alpha if every trade comes a period late."""
    if case.result.settings.span > 1:
        raise Skip("Each return spans several periods, so a delay of one cannot be measured.")
    t = {delay: case.late(delay).alpha()[1] for delay in _DELAYS}
    sentence = (
        f"With every trade a period late, the t-statistic of alpha goes from {t[0]:z.2f} to "
        f"{t[1]:z.2f}. A fast signal may fade so, but so do a bounce between bid and ask and "
        "characteristics that are dated too early."
    )
    return by_delay(t, sentence)


def without_smallest(case: StockCase) -> Evidence:
    """The alpha without the smallest fifth of each period's stocks."""
    if "market_value" not in case.paper:
        raise Skip(f"The panel has no market values. Name them with {option('market_value')}.")
    tenths = [quantile_groups(period.values, 10) for period in case.book.periods]

    def without(count: int) -> Book:
        pairs = zip(case.book.periods, tenths, strict=True)
        periods = (period.among(tenth >= count) for period, tenth in pairs)
        return case.trade([period for period in periods if len(period.stocks)])

    books = {name: without(count) for name, count in _TENTHS_LEFT_OUT.items()}
    larger, largest = books.values()
    if len(larger.periods) < FEWEST_FORECASTS:
        raise Skip(f"Only {len(larger.periods)} periods have market values.")
    t = larger.alpha()[1]
    ratios = {name: own.information_ratio() for name, own in {"All": case.book, **books}.items()}
    sentence = (
        "Without the smallest fifth of each period's stocks, and any of unknown size, the "
        f"information ratio goes from {ratios['All']:z.2f} to {larger.information_ratio():z.2f}, "
        f"and alpha has a t-statistic of {t:z.2f}. In the larger half alone the ratio is "
        f"{largest.information_ratio():z.2f}."
    )
    return Evidence(t, sentence, {}, _ratios(ratios), p_value=alpha_p(t))


def subperiods(case: StockCase) -> Evidence:
    """The alpha in parts of the sample."""
    book = case.book
    return by_subperiod(book.gains[None], case.time, book.per_year, book.market, is_timing=False)


def factor_alpha(case: StockCase) -> Evidence:
    """The alpha over the user's factors and the market."""
    if case.factors is None:
        raise Skip(f"No factors were given. Pass their returns as {option('factors')}.")
    if case.result.settings.span > 1:
        raise Skip("Each return spans several periods, and the factors' returns span one.")
    table = read_test_assets(case.factors, case.time, "factors", "factor")
    count = table.shape[1]
    if len(table) < _PERIODS_PER_FACTOR * count:
        raise Skip(
            f"{count:,} factors need {_PERIODS_PER_FACTOR * count:,} periods, and there are "
            f"{len(table):,}. Give fewer."
        )
    factors = table.to_numpy().T
    alpha, t = case.book.alpha(*factors)
    # Each factor takes a degree of freedom, which Newey and West's errors do not count.
    t *= ((len(table) - count - 2) / len(table)) ** 0.5
    ratios = {
        "Over the market": case.book.information_ratio(),
        "And the factors": case.book.information_ratio(*factors),
    }
    sentence = (
        f"Over equal weights and your {text.counted(count, 'factor')}, the alpha of "
        f"{case.portfolio} is {alpha:z.1%} a year, with a t-statistic of {t:z.2f}."
    )
    figures = {"alpha": alpha, "factors": count}
    return Evidence(t, sentence, figures, _ratios(ratios), p_value=alpha_p(t))


def search(case: StockCase) -> Evidence:
    """The best alpha of the settings and rivals that were tried, among the best that luck gives."""
    result = case.result
    settings = result.settings
    if "grid" in case.paper:
        cells = product(map(text.model_size, settings.sizes), map(text.penalty, settings.ridge))
        labels = [f"size {size} and z = {ridge}" for size, ridge in cells]
        gains = case.paper["grid"].to_numpy().reshape(len(labels), -1)
        held = case.paper["grid_market"].to_numpy()
    else:
        labels = ["headline", *result.entrants.rivals]
        returns = result.returns[[*labels, "market"]].dropna()[:: settings.span].to_numpy().T
        gains, held = returns[:-1], returns[-1]
    if len(labels) < 2:
        raise Skip("The result holds one model's scores, so there is no best one to pick.")
    if len(held) < FEWEST_FORECASTS:
        raise Skip(f"The models have only {len(held)} returns in common that do not overlap.")
    t, null = best_of_many(gains, held, PATHS, random_stream(case.seed, "search"))
    found = ranked(t.max(), null, "a t-statistic", BEST_OF_MANY, cells=len(t))
    lead = f"In hindsight, the surest alpha is that of {labels[t.argmax()]}. "
    return replace(found, sentence=lead + found.sentence)


def _ratios(ratios: dict[str, float]) -> pd.DataFrame:
    return pd.Series(ratios).rename_axis("sample").to_frame("information_ratio")


STOCKS: dict[str, Objection[StockCase]] = {
    objection.test.__name__: objection
    for objection in (
        Objection(
            market, "Is there any alpha?", "t(alpha) beyond the market", "it only holds the market"
        ),
        Objection(
            linear_model,
            "Would a linear model do?",
            "t(alpha) beyond the linear model",
            "the linear model earns the same alpha",
        ),
        Objection(
            shuffled_characteristics,
            "Does it matter which stock is which?",
            "t(alpha)",
            "other stocks' characteristics would do as well",
        ),
        Objection(
            skipped_period,
            "Does it survive a delay?",
            "t(alpha) a period late",
            "there is no alpha a period later",
        ),
        Objection(
            without_smallest,
            "Does it rest on small stocks?",
            "t(alpha) without the smallest fifth",
            "the smallest stocks give all the alpha",
        ),
        Objection(
            subperiods,
            OBJECTIONS["subperiods"].question,
            OBJECTIONS["subperiods"].measure,
            OBJECTIONS["subperiods"].explanation,
        ),
        Objection(
            factor_alpha,
            "Is it your factors?",
            "t(alpha) beyond your factors",
            "your factors earn the same alpha",
        ),
        Objection(
            search,
            "Is the best setting luck?",
            "Largest t(alpha) of those tried",
            "the best of the settings is luck",
        ),
    )
}
