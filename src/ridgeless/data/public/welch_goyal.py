"""The paper's 15 predictors, from Amit Goyal's spreadsheet."""

import os
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ridgeless.data.public.dataset import Dataset
from ridgeless.data.public.download import fetch
from ridgeless.errors import FileError, OptionError, blaming, warn
from ridgeless.files import read_bytes
from ridgeless.tables.dated import read_columns

SOURCE = "Welch and Goyal (2008), updated by Amit Goyal"
URL_VARIABLE = "RIDGELESS_WELCH_GOYAL_URL"

_EXPORT = "https://docs.google.com/spreadsheets/d/{}/export?format=xlsx"
VINTAGES = {
    2024: _EXPORT.format("10_nkOkJPvq4eZgNl-1ys63PzhbnM3S2y"),
    2025: _EXPORT.format("17mw_IpaiLFDrGnrPRQ2o1ugV5nJsZuD1"),
}
_BY_HAND = (
    "Get the predictor data by hand from https://sites.google.com/view/agoyal145 and pass the "
    "file's path (--data on the command line)."
)

# The new layout's ready-made ratios are not used: they are not logs, and old files lack them.
_SAME_IN_BOTH_LAYOUTS = (
    *("D12", "E12", "b/m", "tbl", "AAA", "BAA", "lty"),
    *("ntis", "Rfree", "infl", "ltr", "corpr", "svar"),
)
_PRICE = "Index (price)"
_RETURN = "CRSP_SPvw (ret)"
_HEADINGS = {
    _PRICE: ("Index", "price"),
    _RETURN: ("CRSP_SPvw", "ret"),
    **{name: (name,) for name in _SAME_IN_BOTH_LAYOUTS},
}

# Well outside anything since 1871, yet narrow enough to catch percentages, zeros that stand for
# missing values, and a decimal point that a spreadsheet took for a thousands mark.
_PLAUSIBLE = {
    _PRICE: (1, 1e6),
    **dict.fromkeys([f"D12 / {_PRICE}", f"E12 / {_PRICE}"], (0.001, 0.6)),
    **dict.fromkeys(["AAA", "BAA", "lty"], (0.001, 0.4)),
    **dict.fromkeys([_RETURN, "ltr", "corpr", "ntis"], (-0.7, 0.7)),
    "tbl": (-0.05, 0.4),
    "Rfree": (-0.01, 0.04),
    "infl": (-0.15, 0.15),
    "svar": (0, 0.5),
    "b/m": (0.01, 5),
}
_FIRST_PUBLISHED_MONTH = pd.Period("1926-12", "M")  # Net equity issuance starts last.


def welch_goyal(
    path: str | os.PathLike[str] | None = None,
    lag_inflation: bool = True,
    *,
    vintage: int | None = None,
    url: str | None = None,
) -> Dataset:
    """The S&P 500's monthly excess return and the 15 predictors of Kelly, Malamud and Zhou.

    Give at most one of `path`, `vintage` and `url`. With none, the newest known vintage is
    downloaded, or the address in the environment variable ``RIDGELESS_WELCH_GOYAL_URL``.
    Downloads are cached; ``RIDGELESS_CACHE`` names another folder for them.

    Parameters
    ----------
    path : str or path, optional
        Goyal's file of any vintage, in the old or the new layout, as xlsx, xls or CSV.
    lag_inflation : bool, default True
        Put each month's inflation in the next month's row, when it is published. The paper does
        not, so its forecasts use the figure before it was known.
    vintage : int, optional
        Download the edition that ends in this year: 2024 or 2025. Editions revise past values.
    url : str, optional
        Download the file from this address.

    Returns
    -------
    Dataset
        From the first month with every predictor, 1926-12 in a whole file, to the last. The
        predictors are dfy, infl, svar, de, lty, tms, tbl, dfr, dp, dy, ltr, ep, bm, ntis and mkt.

    Raises
    ------
    InputError
        If the file is not such a table, or has a hole or an impossible value.
    RidgelessError
        If the download fails.

    Warns
    -----
    RidgelessWarning
        If a series that starts late or ends early shortens the sample.

    References
    ----------
    Welch and Goyal (2008), "A Comprehensive Look at the Empirical Performance of Equity Premium
    Prediction", Review of Financial Studies 21(4).

    Predictors
    ----------
    dfy, dfr
        The default yield spread, `BAA - AAA`, and the default return spread, `corpr - ltr`.
    lty, ltr, tbl, tms
        The long government yield and return, the bill rate, and the term spread `lty - tbl`.
    dp, dy
        The log of dividends over this month's price, and over last month's.
    ep, de, bm
        The log earnings-price ratio, the log payout ratio, and the book-to-market ratio.
    infl, svar, ntis
        Inflation, stock variance and net equity issuance.
    mkt
        The month's excess return, `CRSP_SPvw - Rfree`, which is also the target.
    """
    choices = {"path": path, "vintage": vintage, "url": url}
    if len(given := [name for name, value in choices.items() if value is not None]) > 1:
        raise OptionError(f"Got {' and '.join(given)}, which each choose a file. Pass only one.")
    return in_timings([lag_inflation], path, url or _address(vintage))[0]


def in_timings(
    lag_inflation: Sequence[bool], path: str | os.PathLike[str] | None, url: str | None = None
) -> list[Dataset]:
    """`welch_goyal` for each of these timings of inflation, from one reading of the file."""

    def parse(content: bytes) -> list[tuple[pd.DataFrame, list[str]]]:
        series = _by_month(read_columns(content, _HEADINGS, sheet="Monthly"))
        _check_plausible(series)
        return [_sample(series, lagged) for lagged in lag_inflation]

    if path is None:
        address = url or _address(None)
        grows = address not in VINTAGES.values()  # Each vintage has an address of its own.
        samples = fetch(address, parse, name="welch-goyal", by_hand=_BY_HAND, grows=grows)
    else:
        content = read_bytes(path)
        with blaming(path):
            samples = parse(content)
    for note in dict.fromkeys(note for _, notes in samples for note in notes):
        warn("sample", note)
    return [Dataset(table["mkt"].rename("market"), table, SOURCE) for table, _ in samples]


def _address(vintage: int | None) -> str:
    if vintage is None:
        return os.environ.get(URL_VARIABLE) or VINTAGES[max(VINTAGES)]
    if vintage not in VINTAGES:
        raise OptionError(
            f"No address is known for vintage {vintage!r}, only for "
            f"{' and '.join(map(str, VINTAGES))}. {_BY_HAND}"
        )
    return VINTAGES[vintage]


def _sample(series: pd.DataFrame, lag_inflation: bool) -> tuple[pd.DataFrame, list[str]]:
    """The predictors, and a note for each end at which months were lost."""
    # What a month's predictors need, as (series, months back).
    needs = [(name, 1 if name == "infl" and lag_inflation else 0) for name in _HEADINGS]
    needs.append((_PRICE, 1))
    first, last, notes = _complete_span(series, needs)
    _check_no_holes(series, needs, first, last)
    if lag_inflation:
        series = series.assign(infl=series["infl"].shift(1))
    return _predictors(series).loc[first:last], notes


def _predictors(series: pd.DataFrame) -> pd.DataFrame:
    price = series[_PRICE]
    dividends = series["D12"]
    earnings = series["E12"]
    return pd.DataFrame(
        {
            "dfy": series["BAA"] - series["AAA"],
            "infl": series["infl"],
            "svar": series["svar"],
            "de": np.log(dividends / earnings),
            "lty": series["lty"],
            "tms": series["lty"] - series["tbl"],
            "tbl": series["tbl"],
            "dfr": series["corpr"] - series["ltr"],
            "dp": np.log(dividends / price),
            "dy": np.log(dividends / price.shift(1)),
            "ltr": series["ltr"],
            "ep": np.log(earnings / price),
            "bm": series["b/m"],
            "ntis": series["ntis"],
            "mkt": series[_RETURN] - series["Rfree"],
        }
    )


def _by_month(table: pd.DataFrame) -> pd.DataFrame:
    """One row for every month of the table's span, so that a shift of one row is one month."""
    if empty := [name for name in table if table[name].isna().all()]:
        raise FileError(f"It has no values for {', '.join(empty)}. Get a fresh copy.")
    months = table.index.to_period("M")
    if months.has_duplicates:
        raise FileError(
            f"It has more than one row for {months[months.duplicated()][0]}. Keep one row a month."
        )
    if len(months) > 1 and (step := np.diff(months.asi8).min()) > 1:
        raise FileError(f"Its rows are {step} months apart. Use the sheet named Monthly.")
    return table.set_axis(months).reindex(pd.period_range(months[0], months[-1], name="month"))


def _check_plausible(series: pd.DataFrame) -> None:
    ratios = {f"{name} / {_PRICE}": series[name] / series[_PRICE] for name in ("D12", "E12")}
    checked = series.assign(**ratios)
    for name, (low, high) in _PLAUSIBLE.items():
        wrong = checked[name][(checked[name] < low) | (checked[name] > high)]
        if len(wrong):
            raise FileError(
                f"{name} is {wrong.iloc[0]:g} in {wrong.index[0]}, outside the plausible {low:g} "
                f"to {high:g}. Correct the value: rates and returns are decimals (0.05 or 5%, "
                "not 5), and a missing value is an empty cell."
            )


def _complete_span(
    series: pd.DataFrame, needs: list[tuple[str, int]]
) -> tuple[pd.Period, pd.Period, list[str]]:
    first, late = max((series[name].first_valid_index() + lag, name) for name, lag in needs)
    last, early = min((series[name].last_valid_index() + lag, name) for name, lag in needs)
    starts = f"{late} starts in {series[late].first_valid_index()}"
    ends = f"{early} ends in {series[early].last_valid_index()}"
    if first > last:
        raise FileError(
            f"No month has every predictor: {starts} and {ends}, and dy needs the month before. "
            "Use a file with more months."
        )
    notes = []
    if first > max(_FIRST_PUBLISHED_MONTH, series.index[0] + 1):
        notes.append(f"The sample starts in {first}, later than the file, because {starts}.")
    if last < series.index[-1]:
        notes.append(f"The sample ends in {last}, earlier than the file, because {ends}.")
    return first, last, notes


def _check_no_holes(
    series: pd.DataFrame, needs: list[tuple[str, int]], first: pd.Period, last: pd.Period
) -> None:
    for name, lag in needs:
        needed = series.loc[first - lag : last - lag, name]
        holes = needed.index[needed.isna()]
        if len(holes):
            what = "any column" if series.loc[holes[0]].isna().all() else name
            others = f" (the first of {len(holes)} such months)" if len(holes) > 1 else ""
            raise FileError(
                f"It has no value for {what} in {holes[0]}{others}, inside the sample of {first} "
                f"to {last}. Restore what is missing, or get a fresh copy."
            )
