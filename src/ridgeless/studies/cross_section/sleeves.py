"""Trading a target that spans several periods, so that no single period's return is known.

The capital is split into as many sleeves as the target spans periods. They trade in turn, and each
holds its stocks for the whole span. A sleeve's returns do not overlap, so it is an ordinary study,
and the statistics are the means of the sleeves'. A mean of t-statistics errs on the safe side.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from ridgeless.data.stocks.panel import LateReturns, StockPanel
from ridgeless.studies.cross_section.analysis import persistence
from ridgeless.studies.cross_section.attribution import attribute
from ridgeless.studies.cross_section.fitting import Fits
from ridgeless.studies.cross_section.horizon import choices_in
from ridgeless.studies.cross_section.portfolio.options import PortfolioOptions
from ridgeless.studies.cross_section.portfolio.terms import Terms
from ridgeless.studies.cross_section.result import CrossSection
from ridgeless.studies.cross_section.scores import FittedModel
from ridgeless.studies.cross_section.settings import CrossSectionSettings
from ridgeless.studies.cross_section.statistics import build_result, scored
from ridgeless.studies.cross_section.trading import Strategy

# The series that are states. The others are flows, of which a sleeve has its share.
_STATES = ("ic", "ridge", "exposure", "sdf_exposure", "names", "stocks", "active_share")


def traded_study(
    fits: Fits, settings: CrossSectionSettings, portfolio: PortfolioOptions, return_weights: bool
) -> CrossSection:
    """Trade the fits' scores: all at once, or in sleeves if the target spans several periods."""
    job = fits.headline.job
    terms = Terms.of(job.panel, job.first, portfolio)
    strategy = Strategy.of(job, settings, terms.typical_cost)

    def trade(own: Fits) -> CrossSection:
        traded = own.headline.job
        own_terms = terms if traded is job else Terms.of(traded.panel, traded.first, portfolio)
        return build_result(own, strategy, own_terms, settings, portfolio, return_weights)

    return trade(fits) if settings.span == 1 else in_sleeves(fits, strategy, trade)


def in_sleeves(
    fits: Fits, strategy: Strategy, trade: Callable[[Fits], CrossSection]
) -> CrossSection:
    """The study of all the sleeves, each of which goes through `trade`."""
    headline = fits.headline
    panel = headline.job.panel
    span = panel.span
    results = []
    for turn in range(span):
        own = _every(panel, slice(headline.job.first + turn, None, span))
        models: dict[str, Any] = {
            name: _sleeve(model, own, turn) for name, model in fits.models.items()
        }
        results.append(trade(replace(fits, **models)))

    def mean(name: str) -> xr.Dataset:
        parts = [getattr(result, name) for result in results]
        return xr.concat(parts, "turn", join="outer").mean("turn")

    def mean_if_kept(name: str) -> xr.Dataset | None:
        return None if getattr(results[0], name) is None else mean(name)

    history = xr.concat([result.history for result in results], "time").sortby("time")
    history = history.assign({n: v / span for n, v in history.items() if n not in _STATES})
    weights = [result.weights for result in results if result.weights is not None]
    positions = [result._positions for result in results if result._positions is not None]
    lasting = persistence(headline.realised, panel, headline.times)
    # Only the first horizon's returns do not overlap each other, and they cover the span.
    ic = lasting["ic"].isel(horizon=[0]).assign_coords(horizon=[span])
    note = (
        f"Each return spans {span} periods, so the capital is split into {span} parts that trade "
        "in turn. A period shows the weights of the part that trades then, and that part's share "
        "of its whole return. Statistics are means over the parts."
    )
    last = results[(len(headline.periods) - 1) % span]
    return replace(
        last,
        history=history,
        statistics=mean("statistics"),
        groups=mean_if_kept("groups"),
        sectors=mean_if_kept("sectors"),
        room=mean_if_kept("room"),
        weights=xr.concat(weights, "time").sortby("time") if weights else None,
        _positions=pd.concat(positions).sort_values("time", kind="stable") if positions else None,
        scored=scored(headline, strategy, history.indexes["time"]),
        persistence=xr.merge([lasting.drop_vars("ic"), ic], join="outer"),
        attribution=attribute(headline.realised, panel, headline.times),
        notes=(*panel.notes, note),
    )


def _sleeve(model: FittedModel, panel: StockPanel, turn: int) -> FittedModel:
    times = slice(turn, None, model.job.panel.span)
    job = replace(model.job, panel=panel, first=0)
    scores = np.concatenate([period.scores for period in model.periods[times]])
    return FittedModel(job, choices_in(model, times), scores, model.learnt)


def _every(panel: StockPanel, times: slice) -> StockPanel:
    """The panel of some periods, a span apart."""
    periods = np.arange(len(panel.periods))
    counts = np.diff(panel.offsets)
    rows = np.flatnonzero(np.isin(periods, periods[times]).repeat(counts))
    return replace(
        panel,
        periods=panel.periods[times],
        return_periods=panel.return_periods[times],
        periods_per_year=panel.periods_per_year / panel.span,  # type: ignore[arg-type]
        span=1,
        offsets=np.append(0, counts[times].cumsum()),
        stocks=panel.stocks[rows],
        characteristics=panel.characteristics[rows],
        next_returns=panel.next_returns[rows],
        late=LateReturns(),
        halts=panel.halts[:, :0],
        market_values=None if panel.market_values is None else panel.market_values[rows],
        extras={name: column[rows] for name, column in panel.extras.items()},
        is_open=panel.is_open and periods[times][-1] == periods[-1],
    )
