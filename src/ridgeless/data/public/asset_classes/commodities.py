"""Commodity prices from the World Bank's Pink Sheet, which are monthly averages."""

from functools import partial

from ridgeless.data.public.asset_classes.common import AssetClass, month_ends
from ridgeless.data.public.sources import Publication, Sources

_FILE = "CMO-Historical-Data-Monthly.xlsx"
_PINK_SHEET = Publication(
    _FILE,
    "https://www.worldbank.org/en/research/commodity-markets",
    f"https://thedocs.worldbank.org/en/doc/74e8be41ceb20fa0da750cda2f6b9e4e-0050012026/related/{_FILE}",
    "RIDGELESS_PINK_SHEET_URL",
)
# Those with a liquid futures market. Most of the rest are contract prices or customs values.
_TRADED = (
    *("Crude oil, Brent", "Crude oil, WTI", "Natural gas, US"),
    *("Cocoa", "Coffee, Arabica", "Coffee, Robusta", "Sugar, world", "Cotton, A Index"),
    *("Maize", "Soybeans", "Soybean oil", "Soybean meal", "Wheat, US HRW", "Wheat, US SRW"),
    *("Aluminum", "Copper", "Lead", "Nickel", "Tin", "Zinc", "Gold", "Platinum", "Silver"),
)
# Consecutive changes of an averaged random walk correlate by 0.25; those further apart do not.
_SKIPPED_MONTHS = 1
_FEWEST_MOVES_A_YEAR = 6


def commodities(sources: Sources) -> AssetClass:
    """Changes in the spot prices of the commodities that have liquid futures."""
    parse = partial(month_ends, columns={name: name for name in _TRADED}, sheet="Monthly Prices")
    prices = sources.read(_PINK_SHEET, parse)
    prices = prices.where(prices > 0)
    returns = prices / prices.shift(1) - 1
    # A price that seldom moves is administered. Only what a trader had seen may decide that.
    moves = (returns.abs() > 0).rolling(12, min_periods=1).sum().shift(1 + _SKIPPED_MONTHS)
    return AssetClass(
        returns.where(moves >= _FEWEST_MOVES_A_YEAR),
        "Changes in monthly average spot prices, without storage, interest or roll, so not what "
        "futures earned. A month is skipped between signal and return. Source: World Bank.",
        execution_lag=_SKIPPED_MONTHS,
    )
