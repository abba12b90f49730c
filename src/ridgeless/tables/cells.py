"""Parsing of a whole column as numbers: its decimal mark, its values and its bad cells."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import NamedTuple, TypeGuard

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ridgeless.tables import numerals
from ridgeless.tables.columns import CELLS_EXAMINED, as_list
from ridgeless.tables.missing_codes import CODES
from ridgeless.tables.sheets import Cell, Cells

_NUMBERS = (float, int, Decimal)
_MISSING = pa.array([*numerals.MISSING, None], pa.string())
_TO_FLOAT = pc.CastOptions(pa.float64())
_TRUTH_VALUES = {"true": 1.0, "false": 0.0}

# Words in lower case that stand for a number, or for NaN.
Spellings = Mapping[str, float]


class Faults(NamedTuple):
    """The rows of a column's unreadable cells, and the end of a sentence about each."""

    rows: np.ndarray
    reasons: np.ndarray

    def at(self, places: np.ndarray | slice) -> "Faults":
        return Faults(self.rows[places], self.reasons[places])


NO_FAULTS = Faults(np.empty(0, int), np.empty(0, object))


def plain_numbers(cells: Cells, rows: int) -> np.ndarray | None:
    """The values in the first rows, if they are all missing or written as plainly as -1.5."""
    if isinstance(cells, pd.Series):
        return None
    is_whole = len(cells) <= rows
    if len(cells) > 1000 and _converted(cells[:CELLS_EXAMINED]) is None:
        return None  # Arrow is slow to fail on a long column of words.
    numbers = _converted(cells if is_whole else cells[:rows])
    if numbers is None or not (is_whole or len(numbers) - numbers.null_count >= CELLS_EXAMINED):
        return None
    values = numbers.to_numpy()
    return None if np.isinf(values).any() else values


def _converted(text: pa.ChunkedArray) -> pa.ChunkedArray | None:
    try:
        return pc.call_function("cast", [text], _TO_FLOAT)
    except pa.ArrowInvalid:
        is_missing = pc.is_in(text, _MISSING)
    with suppress(pa.ArrowInvalid):
        return pc.if_else(is_missing, None, text).cast(pa.float64())
    return None


def spellings_for(sample: Sequence[Cell]) -> Spellings:
    """True and false as numbers, if the column holds nothing else."""
    others = [cell for cell in sample if _word(cell) not in _TRUTH_VALUES]
    is_filled = (numerals.is_number(cell) or numerals.is_text(cell) for cell in others)
    return _TRUTH_VALUES if len(others) < len(sample) and not any(is_filled) else {}


def _holds_text(sample: Sequence[Cell], spellings: Spellings) -> bool:
    """Whether these first cells are more words than numbers. `spellings` count only if alone."""
    cells = [cell for cell in sample if _word(cell) not in spellings] or sample
    words = sum(map(numerals.is_text, cells))
    is_mostly_text = words > 0 and words > sum(map(numerals.is_number, cells))
    return is_mostly_text and not spellings_for(sample)


def has_percent_signs(sample: Sequence[Cell]) -> bool:
    return any("%" in str(cell) for cell in sample)


def decimal_marks(
    samples: Mapping[str, Sequence[Cell]], spellings: Spellings | None = None
) -> dict[str, str | None]:
    """The decimal mark of each column of numbers, or None where the first cells leave it open."""
    shown = {
        name: list(map(numerals.readings, sample))
        for name, sample in samples.items()
        if not _holds_text(sample, spellings or {})
    }
    table_mark = numerals.decimal_mark(cell for sample in shown.values() for cell in sample)
    has_commas = any("," in str(cell) for name in shown for cell in samples[name])
    return {
        name: table_mark or numerals.decimal_mark(sample) or (None if has_commas else ".")
        for name, sample in shown.items()
    }


def column_numbers(
    cells: Cells, mark: str | None, spellings: Spellings
) -> tuple[np.ndarray, Faults]:
    """The values of cells of any type, with NaN for those that are unreadable, and those cells."""
    text, stored = _text_and_stored(cells)
    values, is_other = _ordinary_numbers(text, mark)
    if stored is not None:
        values = np.where(np.isnan(stored), values, stored)
    others = np.flatnonzero(is_other)
    if not len(others):
        return values, NO_FAULTS
    # Each distinct spelling is read once, in the order of the rows.
    encoded = text.filter(is_other).combine_chunks().dictionary_encode()
    distinct = encoded.dictionary.to_pylist()
    places = encoded.indices.to_numpy()
    is_abbreviated = any(map(numerals.is_abbreviation, distinct[:1000]))
    read = [
        dict.fromkeys(".,", spellings[word])
        if (word := _word(cell)) in spellings
        else numerals.readings(cell, is_abbreviated)
        for cell in distinct
    ]
    mark = mark or numerals.decimal_mark(read)
    chosen, reasons = np.full(len(read), np.nan), np.full(len(read), "", object)
    for place, readings in enumerate(read):
        chosen[place], reasons[place] = numerals.choose(readings, mark)
    values[others] = chosen[places]
    is_bad = reasons.astype(bool)[places]
    faults = Faults(others[is_bad], reasons[places[is_bad]])
    if has_percent_signs(distinct):
        odd = _mixed_percent_signs(text, values)
        values[odd.rows] = np.nan
        faults = Faults(np.r_[faults.rows, odd.rows], np.r_[faults.reasons, odd.reasons])
    return values, faults.at(np.argsort(faults.rows))


def _word(cell: Cell) -> str:
    return str(cell).strip().lower()


def _text_and_stored(cells: Cells) -> tuple[pa.ChunkedArray, np.ndarray | None]:
    """The text cells, and the numbers that a workbook stored as such, which need no parsing."""
    if not isinstance(cells, pd.Series):
        return cells, None
    if isinstance(cells.dtype, pd.StringDtype):
        return pa.chunked_array([pa.array(cells)]).cast(pa.string()), None
    listed = as_list(cells)
    stored = np.array([float(cell) if _is_stored(cell) else math.nan for cell in listed])
    text = [""] * len(listed)
    for row in np.flatnonzero(np.isnan(stored)):
        text[row] = str(listed[row])
    return pa.chunked_array([text], pa.string()), stored


def _is_stored(cell: Cell) -> TypeGuard[float]:
    return isinstance(cell, _NUMBERS) and type(cell) is not bool and not math.isinf(cell)


def _ordinary_numbers(text: pa.ChunkedArray, mark: str | None) -> tuple[np.ndarray, np.ndarray]:
    """Convert the ordinary cells in bulk, and mark the others, which need `numerals.readings`."""
    is_empty = pc.is_in(text, _MISSING)
    numbers = None
    if mark == ".":
        with suppress(pa.ArrowInvalid):  # Most columns have nothing else, and need no search.
            numbers = pc.if_else(is_empty, None, text).cast(pa.float64())
    if numbers is None:
        fraction = f"([{mark}][0-9]+([eE][-+]?[0-9]+)?)?" if mark else ""
        text = pc.ascii_trim_whitespace(text)
        is_plain = pc.match_substring_regex(text, f"^-?[0-9]+{fraction}$")
        numbers = pc.replace_substring(pc.if_else(is_plain, text, None), ",", ".")
    values = np.require(numbers.cast(pa.float64()).to_numpy(), requirements="W")
    return values, ~np.isfinite(values) & ~is_empty.to_numpy()


def _mixed_percent_signs(text: pa.ChunkedArray, values: np.ndarray) -> Faults:
    """The written numbers whose unit is not the column's. Zero is the same in both."""
    text = text.fill_null("")
    has_unit = ~np.isnan(values) & ~np.isin(values, [0, *CODES]) & pc.not_equal(text, "").to_numpy()
    has_sign = pc.match_substring(text, "%").to_numpy()
    is_usual = 2 * has_sign[has_unit].sum() >= has_unit.sum()
    kind = "has no percent sign" if is_usual else "has a percent sign"
    reason = f"{kind}, unlike the other cells. Write the whole column in one unit."
    rows = np.flatnonzero(has_unit & (has_sign != is_usual))
    return Faults(rows, np.full(len(rows), reason, object))
