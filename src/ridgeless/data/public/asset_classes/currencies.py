"""Foreign deposits financed in dollars, from the ECB's reference rates and short interest rates."""

from functools import partial

import pandas as pd

from ridgeless.data.public.asset_classes.common import AssetClass, month_ends
from ridgeless.data.public.publishers import fred_file
from ridgeless.data.public.sources import Publication, Sources

_SPOT = Publication(
    "eurofxref-hist.zip",
    "the European Central Bank's euro reference rates",
    "https://www.ecb.europa.eu/stats/eurofxref/eurofxref-hist.zip",
    "RIDGELESS_ECB_URL",
)
# It has no address, so it is used only where the folder holds it.
_POLICY_RATES = Publication("bis_policy_rates_monthly_derived.csv", "BIS policy rates", "", "")
# A missing rate keeps its last value this long, since a gap would restart every warm-up.
_MONTHS_CARRIED = 2
_AREAS = {
    **{"USD": "US", "AUD": "AU", "CAD": "CA", "CHF": "CH", "EUR": "EZ"},
    **{"GBP": "GB", "JPY": "JP", "NOK": "NO", "NZD": "NZ", "SEK": "SE"},
}


def currencies(sources: Sources) -> AssetClass:
    """Nine currencies against the dollar, with their interest differentials as carry."""
    quoted = {code: code for code in _AREAS if code != "EUR"}
    per_euro = sources.read(_SPOT, partial(month_ends, columns=quoted)).assign(EUR=1.0)
    dollars = per_euro.drop(columns="USD").rdiv(per_euro["USD"], axis=0).sort_index(axis=1)
    percent, credit = _interest(sources)
    percent = percent.sort_index()
    # A rate that the last month lacks is still to be published.
    known = pd.concat([percent.iloc[:-1].ffill(limit=_MONTHS_CARRIED), percent.iloc[-1:]])
    growth = 1 + known.reindex(dollars.index) / 1200
    abroad, at_home = growth[dollars.columns], growth["USD"]
    return AssetClass(
        (dollars / dollars.shift(1) * abroad.shift(1)).sub(at_home.shift(1), axis=0),
        "A foreign deposit held from month end to month end and financed in dollars. Sources: "
        f"European Central Bank; {credit}.",
        carry=abroad.sub(at_home, axis=0),
    )


def _interest(sources: Sources) -> tuple[pd.DataFrame, str]:
    """Short rates in percent by currency, and the credit for their source."""
    if sources.find(_POLICY_RATES.file):
        parse = partial(month_ends, columns={code: code for code in _AREAS})
        return sources.read(_POLICY_RATES, parse), "BIS policy rates"
    series = {code: f"IR3TIB01{area}M156N" for code, area in _AREAS.items()}
    tables = [
        sources.read(fred_file(name), partial(month_ends, columns={code: name}))
        for code, name in series.items()
    ]
    return pd.concat(tables, axis=1), "OECD three-month interbank rates, from FRED"
