"""Zero-coupon Treasuries, long and short, from Liu and Wu's yield curve."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ridgeless.data.public.asset_classes.common import AssetClass, month_ends
from ridgeless.data.public.sources import Publication, Sources

_CURVE = Publication(
    "LW_monthly.xlsx",
    "https://sites.google.com/view/jingcynthiawu/yield-data",
    "https://docs.google.com/spreadsheets/d/1-wmStGZHLx55dSYi3gQK2vb3F8dMw_Nb/export?format=xlsx",
    "RIDGELESS_LIU_WU_URL",
)
_BONDS = {f"{years}-year": 12 * years for years in (2, 3, 5, 7, 10, 20, 30)}
_SHORT = {f"{months}-month": months for months in (3, 6, 9, 12, 18)}
_FORWARD_YEARS = range(1, 6)
_BOUGHT = {*_BONDS.values(), *_SHORT.values(), *(12 * year for year in _FORWARD_YEARS)}
_MONTHS_TO_RUN = sorted({1, *_BOUGHT, *(n - 1 for n in _BOUGHT)})


def bonds(sources: Sources) -> AssetClass:
    prices = sources.read(_CURVE, _log_prices)
    forwards = {f"forward_{n}y": prices[12 * n - 12] - prices[12 * n] for n in _FORWARD_YEARS}
    return replace(_held_a_month(prices, _BONDS, "2 to 30 years"), shared=pd.DataFrame(forwards))


def interest_rates(sources: Sources) -> AssetClass:
    return _held_a_month(sources.read(_CURVE, _log_prices), _SHORT, "3 to 18 months")


def _log_prices(content: bytes) -> dict[int, pd.Series]:
    """By months to run: those bought, one month less, one and zero."""
    yields = month_ends(content, {str(n): f"{n} m" for n in _MONTHS_TO_RUN})
    prices = {n: -n * yields[str(n)] / 1200 for n in _MONTHS_TO_RUN}
    return {0: pd.Series(0.0, yields.index)} | prices


def _held_a_month(
    prices: dict[int, pd.Series], maturities: dict[str, int], span: str
) -> AssetClass:
    bought, sold = (
        pd.DataFrame({name: prices[n - age] for name, n in maturities.items()}) for age in (0, 1)
    )
    bill = np.exp(-prices[1])
    return AssetClass(
        np.exp(sold - bought.shift(1)).sub(bill.shift(1), axis=0),
        f"Zero-coupon Treasuries of {span}, priced off a fitted curve and held for a month, less "
        "the one-month bill. Nobody borrows at that rate, which flatters leverage and the "
        "shortest maturities. Source: Liu and Wu (2021).",
        carry=np.exp(sold - bought).sub(bill, axis=0),
    )
