"""Headings as keys, and the one rule for a heading that announces dates."""

import re
from collections.abc import Sequence

from ridgeless.tables.sheets import Cell, Row

# The headings of a table's own dates, the likeliest first.
DATE_HEADINGS = (
    *("yyyymm", "yyyymmdd", "date", "observationdate", "timeperiod", "datetime", "timestamp"),
    *("month", "period", "quarter", "week", "day", "time", "yyyyq", "yyyy", "eom", "mthcaldt"),
    *("dlycaldt", "datum", "fecha", "日期", "日付"),
)
_NAMES_A_DATE = re.compile(r".*(date|caldt).*|.+(dt|time)")
_NOT_LETTERS = re.compile(r"[\W_]")
_PARTS = (("year", "yyyy", "yr"), ("month", "mm", "mon", "mth", "mo"), ("day", "dd"))


def key(heading: Cell) -> str:
    """A heading without its letter case, spaces and punctuation."""
    return _NOT_LETTERS.sub("", str(heading)).lower()


def spaced_words(heading: str) -> str:
    """A heading's words in lower case: ``retExc_lead1m`` gives ``ret exc lead 1 m``."""
    return " ".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|\+", heading)).lower()


def typed_keys(names: Sequence[str]) -> set[str]:
    """The keys that typed names may stand for: ``a,b`` is one heading or two."""
    return {key(part) for name in names for part in (name, *name.split(","))}


def is_date_heading(heading: Cell) -> bool:
    """Whether it is one of `DATE_HEADINGS`, or names some other date, as ``release_date`` does."""
    name = key(heading)
    return name in DATE_HEADINGS or bool(_NAMES_A_DATE.fullmatch(name))


def date_parts(header: Row, position: int) -> tuple[int, ...]:
    """The places of the months and any days, if this column holds the years that go with them."""
    years, months, days = _PARTS
    if position >= len(header) or key(header[position]) not in years:
        return ()
    keys = [key(cell) for cell in header]
    month, day = (
        [at for at, name in enumerate(keys) if name in part][:1] for part in (months, days)
    )
    return (*month, *day) if month else ()
