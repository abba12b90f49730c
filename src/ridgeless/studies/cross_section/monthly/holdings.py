"""Reading a table of what is held, as a broker exports it or a person types it."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ridgeless.errors import InputError
from ridgeless.tables.frames import to_pandas
from ridgeless.tables.headings import DATE_HEADINGS, key
from ridgeless.tables.records import Records, read_records
from ridgeless.words import listing

_NAMES = (
    *("asset", "stock", "ticker", "symbol", "id", "permno", "code", "identifier", "security"),
    *("instrument", "factor", "isin", "cusip", "sedol", "securityid", "stockcode", "name"),
)
_HEADINGS = {
    "weight": (
        *("weight", "weights", "wt", "w", "currentweight", "portfolioweight", "allocation"),
        *("weightpct", "weightpercent", "weightheld", "heldweight", "pct", "percent", "ofnav"),
        *("ofportfolio", "ofaccount", "ofnetassets", "percentofaccount", "percentofportfolio"),
    ),
    "shares": ("shares", "quantity", "qty", "units", "sharesheld", "heldshares", "numberofshares"),
    "amount": (
        *("amount", "marketvalue", "mktvalue", "mktval", "mv", "currentvalue", "positionvalue"),
        *("value", "notional", "dollars"),
    ),
    "price": ("price", "lastprice", "currentprice", "marketprice", "close", "last", "px", "prc"),
}
# These may hold weights or shares.
_VAGUE = ("held", "holding", "holdings", "position", "positions")
_SIDES = ("side", "direction", "longshort", "ls", "position")
_SIGNS = {"long": 1, "l": 1, "buy": 1, "short": -1, "s": -1, "sell": -1}
_CASH = re.compile(
    r"(usd|eur|gbp|jpy|cny|chf|cad|aud|hkd|cash)+((and)?(cash)?equivalents|balance)?"
)
_TOTAL = re.compile(r"(grand|account|portfolio|sub)?totals?|sum|nav")
# Weights are not shares of capital if their sizes add up to more than this, or one is above that.
_MOST_GROSS, _MOST_WEIGHT = 8.0, 2.0
_FEWEST_STRANGERS = 3


@dataclass(frozen=True, eq=False)
class Holdings:
    """What is held.

    `table` has a row for each stock, named as the panel names it. Its columns are those of
    `weight`, `shares`, `amount` and `price` that were given. `cash` is an amount.
    """

    table: pd.DataFrame
    cash: float | None = None
    notes: tuple[str, ...] = ()


def read_holdings(source: object, stocks: np.ndarray, id_column: str | None) -> Holdings:
    """Read a file, a table, or weights by stock. `stocks` are the names that the panel knows."""
    source = _as_table(source)
    if isinstance(source, pd.DataFrame) and source.empty:
        return Holdings(pd.DataFrame({"weight": []}, pd.Index([], object)))
    records = read_records(source)
    records.check_widths()
    names = _names_heading(records, stocks, id_column)
    codes, labels = records.labels(names)
    table, notes = _numbers(records, names)
    table.index = pd.Index(np.append(_matched(labels, stocks), "")[codes], object)

    is_stock = table.index.isin(stocks)
    words = [key(name) for name in table.index]
    is_cash = ~is_stock & np.array([bool(_CASH.fullmatch(word)) for word in words])
    is_total = ~is_stock & np.array([bool(_TOTAL.fullmatch(word)) for word in words])
    # A broker may leave the ticker of cash blank, and name it in a column of descriptions.
    for name in filter(records.is_text, records.names):
        own, texts = records.labels(name)
        says_cash = [bool(_CASH.fullmatch(key(text))) and "cash" in key(text) for text in texts]
        is_cash |= (codes < 0) & np.array([*says_cash, False])[own]
    is_total[-1] |= codes[-1] < 0
    sizes = table.drop(columns="price", errors="ignore")
    is_blank = sizes.isna().all(axis=1).to_numpy()
    is_position = ~is_cash & ~is_total & ~(is_blank & (codes < 0))
    for lacks, what in ((codes < 0, names), (is_blank, sizes.columns[0])):
        if (lacks & is_position).any():
            number = records.row_number(int((lacks & is_position).argmax()))
            raise InputError(f"Row {number} of the holdings has no {what}. Fill it in.")
    if "weight" in table:
        table["weight"] /= _weight_unit(table["weight"][~is_total], notes)

    cash = None
    money = table[is_cash].reindex(columns=["amount", "shares"])
    if money.notna().any(axis=None):
        cash = float(money["amount"].fillna(money["shares"]).sum())
    table = _merged(table[is_position], records, notes)
    if len(table) >= _FEWEST_STRANGERS and not table.index.isin(stocks).any():
        raise InputError(
            f"No stock of the holdings is in the data. They are named like {table.index[0]!r}, and "
            f"those of the data like {stocks[0]!r}. Use the same identifiers in both."
        )
    return Holdings(table, cash, tuple(notes))


def _as_table(source: object) -> object:
    source = to_pandas(source)
    if isinstance(source, Mapping):
        source = pd.Series(source, dtype=float)
    if isinstance(source, pd.Series):
        is_named = key(source.name) in (*_HEADINGS["shares"], *_HEADINGS["amount"])
        source = source.rename_axis("asset").to_frame(source.name if is_named else "weight")
    if isinstance(source, pd.DataFrame):
        has_labels = source.index.name or not pd.api.types.is_integer_dtype(source.index)
        return source.reset_index() if has_labels else source
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            f"holdings is a {type(source).__name__}. Pass a file, a table, or weights by stock."
        )
    return source


def _heading(records: Records, wanted: Sequence[str]) -> str | None:
    """The likeliest of these headings. A unit in brackets does not count."""
    by_key = {key(re.sub(r"[(\[].*[)\]]", "", name)): name for name in reversed(records.names)}
    return next((by_key[name] for name in wanted if name in by_key), None)


def _names_heading(records: Records, stocks: np.ndarray, id_column: str | None) -> str:
    """The column that names the most stocks of the panel."""
    usual = [key(id_column), *_NAMES] if id_column else _NAMES
    named = [name for word in usual if (name := _heading(records, [word]))]
    candidates = [*named, *filter(records.is_text, records.names)]
    if not candidates:
        raise InputError(
            f"The holdings have no column of stocks among {listing(records.names)}. Head it "
            "'asset', in a row of names above the data."
        )
    known = set(stocks)
    return max(
        candidates,
        key=lambda name: len(known.intersection(_matched(records.labels(name)[1], stocks))),
    )


def _matched(labels: np.ndarray, stocks: np.ndarray) -> np.ndarray:
    """The labels as the panel spells them, whatever their letter case and leading zeros."""

    def bare(name: str) -> str:
        return re.sub(r"^'?0*(?=.)|(?<=\d)\.0$", "", name).casefold()

    known = set(stocks)
    spellings: dict[str, list[str]] = {}
    for name in stocks:
        spellings.setdefault(bare(name), []).append(name)
    names = []
    for label in labels:
        alike = [label] if label in known else spellings.get(bare(label), [label])
        if len(alike) > 1:
            raise InputError(
                f"{label!r} in the holdings may be {' or '.join(map(repr, alike))}. Write it as "
                "the data do."
            )
        names.append(alike[0])
    return np.array(names, object)


def _numbers(records: Records, names: str) -> tuple[pd.DataFrame, list[str]]:
    """The columns of numbers under their usual names, with short positions negative."""
    found = {role: _heading(records, words) for role, words in _HEADINGS.items()}
    headings = {role: name for role, name in found.items() if name not in (None, names) and name}
    notes = []
    if _heading(records, ["held"]) and _heading(records, ["trade"]) and "weight" in headings:
        # Its shares and amounts are those of the trades.
        headings = {"weight": headings["weight"]}
        notes.append("The holdings are a trade list. Its weights are taken as held, with no drift.")
    if not headings.keys() - {"price"}:
        headings["weight"] = _vague_weights(records)
    table = pd.DataFrame({role: records.numbers(name) for role, name in headings.items()})
    if np.isinf(table.to_numpy()).any():
        raise InputError("The holdings have an infinite number. Correct it.")
    weight = headings.get("weight")
    if (
        weight
        and re.search("%|pct|percent", weight, re.I)
        and not records.has_percent_signs(weight)
    ):
        # A spreadsheet keeps a cell that it shows as 5% as 0.05.
        is_decimal = records.layout.is_typed and _are_decimal(table["weight"])
        table["weight"] /= 1 if is_decimal else 100
    side = _heading(records, _SIDES)
    if side and records.is_text(side):
        codes, labels = records.labels(side)
        is_short = np.array([_SIGNS.get(key(label), 1) < 0 for label in [*labels, ""]])[codes]
        sizes = table.columns.drop("price", errors="ignore")
        table.loc[is_short, sizes] = -table.loc[is_short, sizes].abs()
    used = listing(f"{name!r} as the {role}" for role, name in headings.items())
    return table, [f"Holdings: {names!r} names the stocks, with {used}.", *notes]


def _vague_weights(records: Records) -> str:
    """A heading such as `position`, if its numbers can only be weights."""
    name = _heading(records, _VAGUE)
    if name and (records.has_percent_signs(name) or np.nanmax(np.abs(records.numbers(name))) < 1):
        return name
    raise InputError(
        f"The holdings do not say how much is held in {listing(records.names)}. Head that column "
        "'weight', 'shares' or 'amount', in a row of names above the data."
    )


def _are_decimal(weights: pd.Series) -> bool:
    return bool(weights.abs().sum() <= _MOST_GROSS and not (weights.abs() > _MOST_WEIGHT).any())


def _weight_unit(weights: pd.Series, notes: list[str]) -> float:
    """1, or 100 for weights that add up to 100."""
    gross = weights.abs().sum()
    if _are_decimal(weights):
        return 1.0
    if abs(weights.sum() - 100) > 1:
        raise InputError(
            f"The weights in the holdings come to {gross:,.4g} times the capital. Write 5% as 0.05 "
            "or with its sign, or head the column 'weight %', 'shares' or 'amount'."
        )
    notes.append("The weights held add up to 100, so they are read as percent.")
    return 100.0


def _merged(table: pd.DataFrame, records: Records, notes: list[str]) -> pd.DataFrame:
    """One row for each stock, with its lots added up."""
    repeated = table.index[table.index.duplicated()].unique()
    if not len(repeated):
        return table
    dates = _heading(records, (*DATE_HEADINGS, "asof", "asofdate"))
    if dates and len(records.labels(dates)[1]) > 1:
        raise InputError(
            f"The holdings have {repeated[0]!r} more than once, and several dates in {dates!r}. "
            "Keep the rows of the latest date, or remove that column if the rows are lots."
        )
    notes.append(f"Rows of the same stock are added up: {listing(repeated, 10)}.")
    by_stock = table.groupby(level=0, sort=False)
    merged = by_stock.sum().where(by_stock.count().eq(by_stock.size(), axis=0))
    return merged.assign(price=by_stock["price"].last()) if "price" in table else merged
