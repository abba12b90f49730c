"""The panel that a request names."""

from ridgeless.data.stocks.assembly import with_timing
from ridgeless.data.stocks.options import PanelOptions
from ridgeless.data.stocks.panel import FactorReturns, StockPanel
from ridgeless.errors import OptionError
from ridgeless.studies.cross_section.options import CrossSectionRequest


def requested_panel(request: CrossSectionRequest) -> StockPanel | FactorReturns:
    """The panel, which is read unless it has been already."""
    data = _read(request)
    if isinstance(data, FactorReturns):
        return data
    return with_timing(data, request.horizon, request.execution_lag)


def _read(request: CrossSectionRequest) -> StockPanel | FactorReturns:
    options = request.values(PanelOptions)
    if not isinstance(request.panel, StockPanel | FactorReturns):
        from ridgeless.data.stocks.reading import read_panel

        return read_panel(
            request.panel,
            threads=request.threads,
            carry=request.columns,
            horizon=request.horizon,
            **options,
        )
    scores = options.pop("scores")
    defaults = PanelOptions().values()
    given = [name for name, value in options.items() if value != defaults[name]]
    if given:
        raise OptionError(
            f"{min(given)!r} is not an option for a panel that is already read. Leave it out."
        )
    if scores is None or isinstance(request.panel, FactorReturns):
        return request.panel
    from ridgeless.data.stocks.given_scores import with_scores

    return with_scores(request.panel, scores, request.panel.origin.options)
