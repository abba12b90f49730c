"""The public function of the cross section: read the panel, fit scores, and trade them."""

from dataclasses import replace
from pathlib import Path

from ridgeless.data.stocks.assets import read_test_assets
from ridgeless.data.stocks.panel import FactorReturns, StockPanel
from ridgeless.machine.cores import available_cores
from ridgeless.machine.options import Machine
from ridgeless.options import takes
from ridgeless.studies.cross_section.completeness import why_no_weights
from ridgeless.studies.cross_section.fitting import fit_models
from ridgeless.studies.cross_section.monthly.state import Checksums, State
from ridgeless.studies.cross_section.options import CrossSectionRequest
from ridgeless.studies.cross_section.outside.judging import judge_outside, stocks_only, with_rivals
from ridgeless.studies.cross_section.planning import check_memory, plan_job
from ridgeless.studies.cross_section.portfolio.options import PortfolioOptions
from ridgeless.studies.cross_section.portfolio.terms import Terms
from ridgeless.studies.cross_section.reading import requested_panel
from ridgeless.studies.cross_section.result import CrossSection
from ridgeless.studies.cross_section.settings import CrossSectionSettings, with_defaults
from ridgeless.studies.cross_section.sleeves import traded_study


@takes(CrossSectionRequest)
def cross_section(request: CrossSectionRequest) -> CrossSection:
    """Choose among stocks by ridge regression on random features of their characteristics.

    A row holds the return earned during its period and the characteristics known at that
    period's end. Do not lag them yourself: they are paired with the stock's next return.
    With `scores` or `model`, it trades and judges yours in the same way.

    Parameters
    ----------
    panel : DataFrame or path
        A row for each date and stock, in any order, whose columns `date`, `id` and `target` name.
        See `layout` for a table with a column for each stock or factor.

    Returns
    -------
    CrossSection

    Raises
    ------
    InputError
        For duplicate keys, too few periods, bad settings, or a job too large for memory.

    References
    ----------
    Didisheim, Ke, Kelly and Malamud, "APT or AIPT? The Surprising Dominance of Large Factor
    Models". Gu, Kelly and Xiu (2020), "Empirical Asset Pricing via Machine Learning".
    """
    data = requested_panel(request)
    settings = with_defaults(request, data)
    if request.is_outside:
        result = judge_outside(request, data, settings)
        return replace(result, _state=State.without_fit(Checksums.of(stocks_only(data))))
    return with_rivals(_own_model(request, data, settings), request, data)


def _own_model(
    request: CrossSectionRequest, data: StockPanel | FactorReturns, settings: CrossSectionSettings
) -> CrossSection:
    job = plan_job(data, settings)
    portfolio = request.part(PortfolioOptions)
    Terms.of(job.panel, job.first, portfolio)  # A mistake in them is found before the fits.
    check_memory(job, settings, request.threads or available_cores(), request.return_weights)
    test_assets = None
    if request.test_assets is not None:
        periods = job.panel.return_periods[job.first : job.panel.realised]
        test_assets = read_test_assets(request.test_assets, periods)
        settings = replace(settings, test_assets=tuple(test_assets))

    fits = fit_models(job, settings, request.part(Machine), test_assets)
    result = traded_study(fits, settings, portfolio, request.return_weights)
    if isinstance(request.test_assets, str):
        file = Path(request.test_assets).expanduser().absolute()
        result = replace(result, test_assets_file=str(file))
    state = State.of(fits.headline.learnt or fits.headline, settings, Checksums.of(job.panel))
    incomplete = why_no_weights(data, request)
    return replace(result, origin=data.origin, incomplete=incomplete, _state=state)
