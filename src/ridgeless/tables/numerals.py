"""Parsing of single cells as numbers, in any spreadsheet's or locale's spelling."""

import math
import re
from collections.abc import Iterable
from decimal import Decimal

from ridgeless.tables.sheets import Cell

# The one list of what stands for a missing value, in any letter case.
_MISSING_WORDS = {
    *("", ".", "..", "...", "…", "-", "--", "–", "—"),
    *("na", "n/a", "n.a.", "nan", "nd", "none", "null", "<na>", "nat", "missing", "\\n"),
    *("#n/a", "#div/0!", "#name?", "#null!", "#num!", "#ref!", "#value!"),
}
# Its usual spellings, to compare whole columns with.
MISSING = (*_MISSING_WORDS, *(word.upper() for word in _MISSING_WORDS), "NaN", "None", " ")
# East Asian keyboards type wide forms of the digits and signs.
_FULL_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F)}
_POWERS = {"k": 3, "m": 6, "mn": 6, "b": 9, "bn": 9, "t": 12, "万": 4, "亿": 8}
_ABBREVIATED = re.compile(rf"(.*\d) ?({'|'.join(_POWERS)})")


def _unsigned_number(decimal: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{thousands}\s'’]\d{{3}})+"
    return re.compile(
        rf"(?=[{decimal}]?\d)(?P<whole>{grouped}|\d*)"
        rf"(?:[{decimal}](?P<fraction>\d*))?(?P<exponent>e[-+]?\d{{1,3}})?"
    )


_PATTERN_BY_DECIMAL_MARK = {".": _unsigned_number(".", ","), ",": _unsigned_number(",", ".")}

# Three digits after the point could be a group of thousands.
_PLAIN_FRACTION = re.compile(r"-?\d+\.(\d{1,2}|\d{4,})")

# What a cell is worth under each decimal mark that it allows. Empty if it is not a number.
Readings = dict[str, float]


def readings(cell: Cell, is_abbreviated: bool = False) -> Readings:
    """Every way to read a cell: ``1,234`` has two values, ``1,23`` has one, a missing cell NaN.

    ``2.95M`` is a number, but ``3M`` is a maturity or a name unless its column `is_abbreviated`.
    """
    if isinstance(cell, str):
        text = cell.strip().lower()
        text = text if text.isascii() else text.translate(_FULL_WIDTH)
        is_missing = text in _MISSING_WORDS or text.startswith("#n/a ")  # Bloomberg adds a reason.
        found = (
            dict.fromkeys(".,", math.nan) if is_missing else _text_readings(text, is_abbreviated)
        )
    elif isinstance(cell, int | float | Decimal) and not isinstance(cell, bool):
        # A number that the workbook stored is final, whatever the text cells around it look like.
        found = dict.fromkeys(".,", float(cell))
    else:
        found = {}
    return {mark: value for mark, value in found.items() if not math.isinf(value)}


def is_abbreviation(cell: str) -> bool:
    """Whether this is a number such as ``2.95M``."""
    return bool(_ABBREVIATED.fullmatch(cell.strip().lower())) and is_number(cell)


def cell_text(cell: Cell) -> str:
    """The cell as text, with 5.0 written as 5."""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def is_number(cell: Cell) -> bool:
    """Whether the cell is a number, and not a missing value."""
    return any(not math.isnan(value) for value in readings(cell).values())


def is_text(cell: Cell) -> bool:
    """Whether the cell is neither a number nor a missing value."""
    return not readings(cell)


def decimal_mark(cells: Iterable[Readings]) -> str | None:
    """The mark shown by the cells that allow only one; None if there are none or they disagree."""
    marks = {mark for cell in cells if len(cell) == 1 for mark in cell}
    return marks.pop() if len(marks) == 1 else None


def choose(cell: Readings, mark: str | None) -> tuple[float, str]:
    """The cell's value under this decimal mark and "", or NaN and why it is unreadable.

    The reason completes a sentence that begins with the cell.
    """
    if not cell:
        return math.nan, "is not a number. Correct it, or leave it empty if the value is missing."
    if mark in cell:
        return cell[mark], ""
    value, *others = cell.values()
    if others and others[0] != value and not math.isnan(value):
        return math.nan, (
            f"could be {value:g} or {others[0]:g}, and the other cells do not settle whether the "
            "decimal mark is a point or a comma. Use one decimal mark throughout, and no "
            "thousands marks."
        )
    return value, ""


def _text_readings(text: str, is_abbreviated: bool) -> Readings:
    if _PLAIN_FRACTION.fullmatch(text):
        return {".": float(text)}
    # Each of these signs may stand on either side of another: -$5, $(5), (5%), 5%-.
    power = -2 if "%" in text else 0
    text = re.sub("[$€£¥%]", "", text, count=1).replace("−", "-").strip()
    sign, digits = _split_sign(text)
    short = _ABBREVIATED.fullmatch(digits)
    if short and not power and (is_abbreviated or re.search(r"[.,]\d", digits)):
        digits = short[1]
        power = _POWERS[short[2]]
    found = {}
    for mark, pattern in _PATTERN_BY_DECIMAL_MARK.items():
        if match := pattern.fullmatch(digits):
            whole = re.sub(r"\D", "", match["whole"])
            plain = f"{sign}{whole}.{match['fraction'] or 0}{match['exponent'] or ''}"
            # Decimal, so that 4.71% is the very float that 0.0471 is.
            found[mark] = float(Decimal(plain).scaleb(power) if power else plain)
    return found


def _split_sign(text: str) -> tuple[str, str]:
    if text.startswith("(") and text.endswith(")"):
        return "-", text[1:-1].strip()
    if text.startswith(("-", "+")):
        return text[0], text[1:].strip()
    if text.endswith("-"):
        return "-", text[:-1].strip()
    return "", text
