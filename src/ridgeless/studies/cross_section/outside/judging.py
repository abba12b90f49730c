"""Trades scores from any source, and sets them beside the linear model and the rivals."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import xarray as xr

from ridgeless.data.checks.scores import doubt_about
from ridgeless.data.stocks.panel import FactorReturns, StockPanel
from ridgeless.engine.cross_section.run import record
from ridgeless.engine.walk.names import named_rivals
from ridgeless.errors import InputError, OptionError, warn
from ridgeless.machine.options import Machine
from ridgeless.stats.statistics import sharpe_ratio
from ridgeless.studies.cross_section.completeness import why_no_weights
from ridgeless.studies.cross_section.fitting import Fits
from ridgeless.studies.cross_section.horizon import trading_job
from ridgeless.studies.cross_section.options import CrossSectionRequest
from ridgeless.studies.cross_section.outside.fitting import (
    bare_job,
    earlier_scores,
    linear_scores,
    walked_scores,
)
from ridgeless.studies.cross_section.outside.options import Entrants
from ridgeless.studies.cross_section.planning import input_hashes
from ridgeless.studies.cross_section.portfolio.options import PortfolioOptions
from ridgeless.studies.cross_section.portfolio.terms import Terms
from ridgeless.studies.cross_section.result import CrossSection
from ridgeless.studies.cross_section.scores import FittedModel
from ridgeless.studies.cross_section.settings import CrossSectionSettings, has_room
from ridgeless.studies.cross_section.sleeves import traded_study
from ridgeless.studies.cross_section.statistics import by_name
from ridgeless.studies.cross_section.verdict import guarded_alpha
from ridgeless.studies.provenance import Provenance, library_versions
from ridgeless.words import option

_FEWEST_SCORED = 2
_FEWEST_SHARED = 12
# With a horizon, a leak of any of the periods held would pay. This many are checked.
_MOST_LEADS = 6


def judge_outside(
    request: CrossSectionRequest, data: StockPanel | FactorReturns, settings: CrossSectionSettings
) -> CrossSection:
    """The study of given scores, or of a regressor that is walked forward."""
    panel = stocks_only(data)
    machine = request.part(Machine)
    scores = headline_scores(request, panel, settings)
    entrants = entrants_of(request, panel, scores, settings)
    notes = _coverage(panel, scores)
    if entrants.doubt:
        notes.append(warn("leak", f"The scores cannot be trusted. {entrants.doubt}"))

    result = _trade(request, panel, scores, settings, is_brief=False)
    result = replace(result, entrants=entrants, notes=(*result.notes, *notes))
    others = {}
    if panel.characteristics.any() and has_room(settings, panel.realised):
        others["linear"] = linear_scores(panel, settings, machine)
    others |= walked_scores(named_rivals(request.rivals), panel, settings, machine)
    return _beside(result, request, panel, others, ~np.isnan(scores))


def with_rivals(
    result: CrossSection, request: CrossSectionRequest, data: StockPanel | FactorReturns
) -> CrossSection:
    """The study of one of our models, with the rivals that were asked for."""
    if not request.rivals:
        return result
    panel = stocks_only(data)
    rivals = named_rivals(request.rivals)
    others = walked_scores(rivals, panel, result.settings, request.part(Machine))
    result = replace(result, entrants=Entrants.of(request))
    return _beside(result, request, panel, others, np.ones(len(panel.stocks), bool))


def headline_scores(
    request: CrossSectionRequest, panel: StockPanel, settings: CrossSectionSettings
) -> np.ndarray:
    """The score that each row is traded on, after any lag. NaN where there is none."""
    known = panel.scores
    if known is None:
        # A mistake in the limits or the costs is found before the fits.
        Terms.of(panel, settings.first_traded, request.part(PortfolioOptions))
        models = {"headline": request.model}
        known = walked_scores(models, panel, settings, request.part(Machine))["headline"]
    return _in_full_periods(panel, earlier_scores(panel, known, settings.execution_lag), settings)


def entrants_of(
    request: CrossSectionRequest,
    panel: StockPanel,
    scores: np.ndarray,
    settings: CrossSectionSettings,
) -> Entrants:
    """What gave the headline's scores, with any doubt about them, and the rivals."""
    entrants = Entrants.of(request)
    if panel.scores is not None:
        column = panel.origin.options.scores
        objects = entrants.in_memory if column else ("scores", *entrants.in_memory)
        doubt = _doubt(panel, scores, settings)
        entrants = replace(entrants, scores=str(column or "scores"), in_memory=objects, doubt=doubt)
    return entrants


def scored_model(panel: StockPanel, scores: np.ndarray, lag: int) -> FittedModel:
    """The scores as a model, on the rows of the panel that have one."""
    is_scored = ~np.isnan(scores)
    first = int(panel.period_of_rows[is_scored.argmax()])
    # The earlier rows stay, since they may hold a stock's last known cost.
    is_early = np.arange(len(scores)) < panel.offsets[first]
    seen = trading_job(bare_job(panel, first), lag).panel
    job = bare_job(seen.only(is_scored | is_early), first)
    choices = record(chosen=np.zeros(len(job.tested), int))[None]
    return FittedModel(job, choices, scores[is_scored])


def stocks_only(data: StockPanel | FactorReturns) -> StockPanel:
    """The panel, which must be one of stocks."""
    if isinstance(data, FactorReturns):
        raise OptionError(
            "Ready-made factors have no characteristics to forecast from. Leave out "
            f"{option('model')} and {option('rivals')}."
        )
    return data


def _in_full_periods(
    panel: StockPanel, scores: np.ndarray, settings: CrossSectionSettings
) -> np.ndarray:
    """The scores, without those of the periods that have too few to trade."""
    least = panel.origin.options.min_stocks
    counts = np.add.reduceat(~np.isnan(scores), panel.offsets[:-1], dtype=int)
    is_full = counts >= least
    needed = _FEWEST_SCORED * settings.span
    if is_full[: panel.realised].sum() < needed:
        raise InputError(
            f"Fewer than {needed} periods with a next return have scores for {least} stocks; the "
            f"fullest has {counts.max():,}. Give more scores, or lower {option('min_stocks')}."
        )
    return np.where(is_full[panel.period_of_rows], scores, np.nan)


def _coverage(panel: StockPanel, scores: np.ndarray) -> list[str]:
    """Notes on the periods and the rows that lack a score, once the scores have started."""
    is_scored = ~np.isnan(scores)
    counts = np.add.reduceat(is_scored, panel.offsets[:-1], dtype=int)
    skipped = (counts[(counts > 0).argmax() :] == 0).sum()
    unscored = (np.diff(panel.offsets) - counts)[counts > 0].sum()
    sentences = {
        "Periods skipped for lack of scores: {:,}.": skipped,
        "Rows without a score, left out of the portfolios and of the market: {:,}.": unscored,
    }
    return [sentence.format(count) for sentence, count in sentences.items() if count]


def _doubt(panel: StockPanel, scores: np.ndarray, settings: CrossSectionSettings) -> str:
    leads = range(min(settings.horizon // settings.span, _MOST_LEADS))
    doubts = (doubt_about(panel, earlier_scores(panel, scores, lead)) for lead in leads)
    return next(filter(None, doubts), "")


def _trade(
    request: CrossSectionRequest,
    panel: StockPanel,
    scores: np.ndarray,
    settings: CrossSectionSettings,
    is_brief: bool,
) -> CrossSection:
    """The study of one set of scores on the rows that have one."""
    model = scored_model(panel, scores, settings.execution_lag)
    hashes = {}
    if not is_brief:
        hashes = input_hashes(model.job) | {"scores": hashlib.sha256(model.scores.data).hexdigest()}
    provenance = Provenance("cpu", hashes, dict(library_versions()))
    result = traded_study(
        Fits(model, None, None, provenance, is_brief),
        replace(settings, method="pooled"),
        request.part(PortfolioOptions),
        request.return_weights and not is_brief,
    )
    history = result.history.drop_vars("ridge")
    incomplete = why_no_weights(panel, request)
    return replace(result, history=history, origin=panel.origin, incomplete=incomplete)


def _beside(
    result: CrossSection,
    request: CrossSectionRequest,
    panel: StockPanel,
    others: Mapping[str, np.ndarray],
    is_traded: np.ndarray,
) -> CrossSection:
    """The result with other models' scores, traded on those of its rows that they have."""
    settings = result.settings
    history = [result.history.drop_vars(["market", "stocks"])]
    rows = result.statistics.to_dataframe().to_dict("index")
    market = rows.pop("market")
    rivals = {}
    for name, known in others.items():
        scores = np.where(is_traded, earlier_scores(panel, known, settings.execution_lag), np.nan)
        periods = np.unique(panel.period_of_rows[~np.isnan(scores)])
        if (periods < panel.realised).sum() < _FEWEST_SCORED * settings.span:
            if name == "linear":
                continue
            raise InputError(
                f"The scores end before the rival {name} has trained. Shorten "
                f"{option('window')}, or leave out {option('rivals')}."
            )
        rival = _trade(request, panel, scores, settings, is_brief=name == "linear")
        if name != "linear":
            objects = ("model",) if "rivals" in result.entrants.in_memory else ()
            rivals[name] = replace(rival, entrants=Entrants(model=name, in_memory=objects))
        history.append(rival.history.drop_vars(["market", "stocks"]).assign_coords(model=[name]))
        rows[name] = rival.headline.filter(list(result.statistics)).to_dict()
        for statistic, value in _over(result, rival).items():
            if name == "linear" and statistic.startswith("alpha"):
                rows["headline"][statistic] = value
            if not statistic.startswith("alpha_linear"):
                rows[name][f"headline_{statistic.replace('_both', '')}"] = value
    statistics = by_name(rows | {"market": market}, "model")
    # Only the series that the headline has are kept.
    history = [each.drop_vars(set(each) - set(history[0])) for each in history]
    joined = xr.concat(history, "model", data_vars="all", join="outer")
    whole = joined.assign(result.history[["market", "stocks"]].data_vars)
    result = replace(result, history=whole, statistics=statistics)
    if not rivals:
        return result
    from ridgeless.studies.compare.league import League

    own_name = result.entrants.scores or result.entrants.model or settings.method
    return replace(result, _league=League.of(own_name, result, rivals, result._recipe()))


def _over(result: CrossSection, rival: CrossSection) -> dict[str, float]:
    """The headline's Sharpe ratios on a rival's periods, and its alphas over that rival."""
    theirs = rival.history.sel(model="headline")
    own = result.history.sel(model="headline", time=theirs["time"])
    span = result.settings.span
    per_year = result.settings.periods_per_year
    # Two speeds of trading would differ by an alpha, so the blind portfolios are compared.
    gross = "blind_gross" if result.is_cost_aware else "gross"
    turns = []
    for turn in range(span):
        gains, net, before, market = (
            own[name].to_numpy()[turn::span] for name in (gross, "net", "gross", "market")
        )
        rivals = [theirs[name].to_numpy()[turn::span] for name in (gross, "proportional")]
        found = {
            "sharpe": float(sharpe_ratio(before, per_year / span)),
            "net_sharpe": float(sharpe_ratio(net, per_year / span)),
        }
        for name, benchmarks in (("alpha_linear", rivals), ("alpha_both", [*rivals, market])):
            found |= dict.fromkeys((name, f"{name}_t"), np.nan)
            if len(gains) >= _FEWEST_SHARED:
                found |= guarded_alpha(name, gains, benchmarks, per_year)
        turns.append(found)
    names = [name for name in turns[0] if not name.endswith("left_out")]
    return {name: float(np.mean([each[name] for each in turns])) for name in names}
