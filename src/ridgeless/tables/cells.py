"""A column of cells: whether it holds numbers, with which decimal mark, and their values."""

import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ridgeless.errors import InputError
from ridgeless.tables import numerals
from ridgeless.tables.missing_codes import CODES
from ridgeless.tables.sheets import Cell

# Only a column's first cells show its kind, so that appending rows cannot change it.
CELLS_THAT_SHOW_KIND = 40
EMPTY = ("", "NA")
_TRUTH_VALUES = {"true": 1.0, "false": 0.0}

# Words in lower case that stand for a number, or for NaN.
Spellings = Mapping[str, float]
# The place of a column's first unreadable cell, and the end of a sentence about it.
Fault = tuple[int, str]


def first_cells(column: Iterable[Cell]) -> list[Cell]:
    """The cells that show a column's kind."""
    return list(islice((cell for cell in column if cell not in EMPTY), CELLS_THAT_SHOW_KIND))


def spellings_for(sample: Sequence[Cell]) -> Spellings:
    """True and false as numbers, if the column holds nothing else."""
    others = [cell for cell in sample if _word(cell) not in _TRUTH_VALUES]
    is_filled = (numerals.is_number(cell) or numerals.is_text(cell) for cell in others)
    return _TRUTH_VALUES if len(others) < len(sample) and not any(is_filled) else {}


def _holds_text(sample: Sequence[Cell], spellings: Spellings) -> bool:
    """Whether these first cells are more words than numbers. `spellings` count only if alone."""
    cells = [cell for cell in sample if _word(cell) not in spellings] or sample
    words = sum(map(numerals.is_text, cells))
    is_wordy = words > 0 and words > sum(map(numerals.is_number, cells))
    return is_wordy and not spellings_for(sample)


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
    cells: np.ndarray | pa.ChunkedArray, mark: str | None, spellings: Spellings
) -> tuple[np.ndarray, Fault | None]:
    """The values of cells of any type, or of Arrow's text, and the first that is unreadable."""
    if isinstance(cells, np.ndarray) and set(map(type, cells)) == {float}:
        values = cells.astype(float)
        if not np.isinf(values).any():
            return values, None
    text, stored = _text_and_stored(cells)
    values, is_other = _plain_numbers(text, mark)
    if stored is not None:
        values = np.where(np.isnan(stored), values, stored)
    if not len(others := np.flatnonzero(is_other)):
        return values, None
    # Each distinct spelling is read once, in the order of the rows.
    encoded = text.filter(is_other).combine_chunks().dictionary_encode()
    distinct, places = encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
    read = [
        dict.fromkeys(".,", spellings[word])
        if (word := _word(cell)) in spellings
        else numerals.readings(cell)
        for cell in distinct
    ]
    mark = mark or numerals.decimal_mark(read)
    chosen, fault = np.full(len(read), np.nan), None
    for place, readings in enumerate(read):
        try:
            chosen[place] = numerals.choose(readings, mark)
        except InputError as error:
            fault = fault or (int(others[np.argmax(places == place)]), str(error))
    values[others] = chosen[places]
    if not fault and has_percent_signs(distinct):
        fault = _mixed_percent_signs(text, values)
    return values, fault


def _word(cell: Cell) -> str:
    return str(cell).strip().lower()


def _text_and_stored(
    cells: np.ndarray | pa.ChunkedArray,
) -> tuple[pa.ChunkedArray, np.ndarray | None]:
    """A number that a workbook stored is final, whatever the text cells around it look like."""
    if not isinstance(cells, np.ndarray):
        return cells, None
    with suppress(pa.ArrowTypeError, pa.ArrowInvalid):
        return pa.chunked_array([pa.array(cells, pa.string())]), None
    pairs = [(c, type(c) in (float, int, Decimal) and not math.isinf(c)) for c in cells]
    stored = np.array([float(cell) if is_stored else math.nan for cell, is_stored in pairs])
    text = ["" if is_stored else str(cell) for cell, is_stored in pairs]
    return pa.chunked_array([text], pa.string()), stored


def _plain_numbers(text: pa.ChunkedArray, mark: str | None) -> tuple[np.ndarray, np.ndarray]:
    """Convert the ordinary cells in bulk, and mark the others, which need `numerals.readings`."""
    is_empty = pc.is_in(text, pa.array([*EMPTY, None], text.type))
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


def _mixed_percent_signs(text: pa.ChunkedArray, values: np.ndarray) -> Fault | None:
    """The first written number whose unit is not the column's. Zero is the same in both."""
    text = text.fill_null("")
    has_unit = ~np.isnan(values) & ~np.isin(values, [0, *CODES]) & pc.not_equal(text, "").to_numpy()
    has_sign = pc.match_substring(text, "%").to_numpy()
    is_usual = 2 * has_sign[has_unit].sum() >= has_unit.sum()
    kind = "has no percent sign" if is_usual else "has a percent sign"
    reason = f"{kind}, unlike the other cells. Write the whole column in one unit."
    return next(
        ((int(at), reason) for at in np.flatnonzero(has_unit & (has_sign != is_usual))), None
    )
