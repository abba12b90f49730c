"""Detection of a table's header row and its column of dates, from the sheet's first rows."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice, zip_longest
from statistics import median_low

from ridgeless.errors import FileError
from ridgeless.tables.dates import could_be_date
from ridgeless.tables.headings import DATE_HEADINGS, date_parts, key
from ridgeless.tables.numerals import cell_text, is_number, is_text
from ridgeless.tables.options import TableOptions
from ridgeless.tables.sheets import Cell, Row, Sheet, is_blank
from ridgeless.words import option


@dataclass(frozen=True)
class Layout:
    """A table's header, and the place of each column under it."""

    header: Row
    number: int  # Of the header's last row, as a spreadsheet shows it.
    positions: dict[str, int]
    date_position: int = -1  # If the dates were looked for. They are not among the `positions`.
    notes: tuple[str, ...] = ()
    levels: Mapping[int, tuple[str, ...]] = field(default_factory=dict)  # Of a header of rows.
    is_typed: bool = False

    @property
    def date_parts(self) -> tuple[int, ...]:
        """The columns of months and days, beside one of years."""
        return date_parts(self.header, self.date_position)


def find_layout(sheet: Sheet, named: Sequence[str]) -> Layout | None:
    """The layout of a table that need have no dates, or None if the sheet has no table.

    Its header is the row with the most `named` headings, or else the first full row.
    """
    top = _filled_rows(sheet)
    wanted = _keys(named)
    found = Layout(sheet.top[0], 1, {}) if sheet.is_typed else _layout_by_names(top, set(wanted))
    if found is None:
        return None
    return _with_columns(found, sheet, top, (), wanted)


def find_dated_layout(sheet: Sheet, options: TableOptions) -> Layout | None:
    """The layout of a table whose header stands above the first run of dates, or None."""
    top = _filled_rows(sheet)
    wanted = _keys([options.date_column or ""])
    date_keys = [*wanted, *DATE_HEADINGS]
    start = _first_date(top, date_keys)
    if start is None:
        return None
    first, position = start
    above = {number: row for number, row in top.items() if number < first}
    header_rows = _header(above, top[first], position, date_keys, sheet.is_spaced)
    if not header_rows:
        raise FileError(
            "No row above its first date names the columns. Add a header or, if its names are "
            f"numbers, pass the heading of the dates as {option(options.date_option)}."
        )
    found = _joined_header(header_rows, position)
    return _with_columns(found, sheet, top, (position, *found.date_parts), wanted)


def cell_at(row: Row, position: int) -> Cell:
    """The cell at this position, or "" beyond the end of the row."""
    return row[position] if position < len(row) else ""


def filled_cells(row: Row, position: int) -> list[Cell]:
    """The cells of a row that are not blank, but for the one at this place."""
    return [cell for at, cell in enumerate(row) if at != position and str(cell).strip()]


def headed_like_dates(rows: Sequence[Row], date_keys: Sequence[str] = DATE_HEADINGS) -> list[int]:
    """The columns in which these rows have a heading of dates, the likeliest first."""
    headed: dict[str, int] = {}
    for row in rows:
        for at, cell in enumerate(row):
            # Digits and signs sort before letters.
            if isinstance(cell, str) and (cell >= "A" or cell < "$"):
                headed.setdefault(key(cell) if cell else "", at)
    return [headed[heading] for heading in date_keys if heading in headed]


def _filled_rows(sheet: Sheet) -> dict[int, Row]:
    """The sheet's first rows that are not blank, by their numbers."""
    return {number: row for number, row in enumerate(sheet.top, 1) if not is_blank(*row)}


def _keys(names: Sequence[str]) -> list[str]:
    return [key(name) for name in names if key(name)]


def _with_columns(
    layout: Layout, sheet: Sheet, top: dict[int, Row], taken: Sequence[int], wanted: Sequence[str]
) -> Layout:
    """The layout with the position of each named column that is not `taken` by the dates."""
    rows = [row for number, row in top.items() if number > layout.number]
    positions, notes = _named_columns(layout.header, rows, taken, wanted)
    levels = layout.levels or sheet.levels
    return replace(layout, positions=positions, notes=notes, levels=levels, is_typed=sheet.is_typed)


def _first_date(top: dict[int, Row], date_keys: Sequence[str]) -> tuple[int, int] | None:
    """The row number and the position of the cell at which the table's dates start."""
    for position in _date_candidates(top, date_keys):
        if first := _first_dated_row(top, position):
            return first, position
    return None


def _joined_header(rows: dict[int, Row], date_position: int) -> Layout:
    """The layout of a header of one row or several, whose cells are joined down each column."""
    last = max(rows)
    if len(rows) == 1:
        return Layout(rows[last], last, {}, date_position)
    stacked = zip_longest(*rows.values(), fillvalue="")
    levels = {at: tuple(cell_text(c).strip() for c in cells) for at, cells in enumerate(stacked)}
    header = [" ".join(cells) for cells in levels.values()]
    return Layout(header, last, {}, date_position, levels=levels)


def _layout_by_names(top: dict[int, Row], wanted: set[str]) -> Layout | None:
    """The layout whose header is the row with the most wanted names, or the first full row."""
    if len(top) < 2:
        return None
    filled = {number: len(filled_cells(row, -1)) for number, row in top.items()}
    usual = median_low(filled.values())

    def score(number: int) -> tuple[int, bool]:
        found = wanted.intersection(map(key, top[number])) if wanted else ()
        return len(found), 4 * filled[number] >= 3 * usual

    best = (len(wanted), True)
    number = next((n for n in top if score(n) == best), None) or max(top, key=score)
    header = top[number]
    rows = [row for n, row in top.items() if n > number and len(row) > 1]
    if not rows or not (score(number)[0] or any(map(is_text, header))):
        return None
    if (width := median_low(map(len, rows))) == len(header) + 1:
        ends_blank = is_blank(*(cell_at(row, width - 1) for row in rows))
        if ends_blank:
            header = [*header, ""]
        elif not (key(header[0]) in DATE_HEADINGS and could_be_date(rows[0][0])):
            header = ["", *header]  # R leaves row names unheaded.
    return Layout(header, number, {})


def _named_columns(
    header: Row, rows: Sequence[Row], taken: Sequence[int], wanted: Sequence[str]
) -> tuple[dict[str, int], tuple[str, ...]]:
    """The place of each column that has a heading, and a note on those that have none."""
    headings = {}
    notes = []
    for at, cell in enumerate(header):
        if at in taken:
            continue
        heading = " ".join(cell_text(cell).split())
        is_count = at == 0 and _has_row_numbers(rows) and key(heading) not in wanted
        if heading and not heading.startswith("Unnamed: ") and not is_count:
            headings[at] = heading
        elif any(is_number(cell_at(row, at)) for row in rows):
            notes.append(f"column {at + 1} has no heading or numbers the rows, and is not used")
    counts = Counter(headings.values())
    positions = {h if counts[h] == 1 else f"{h}#{at + 1}": at for at, h in headings.items()}
    return positions, tuple(notes)


def _has_row_numbers(rows: Sequence[Row]) -> bool:
    """Whether the first column numbers the rows, under whatever heading."""
    first = list(islice(filter(None, (cell_text(row[0]) for row in rows)), 20))
    return any(first == [str(n + start) for n in range(20)] for start in (0, 1))


def _date_candidates(top: dict[int, Row], date_keys: Sequence[str]) -> Iterator[int]:
    """The columns that may hold the dates, the likeliest first.

    Prices can look like years or day counts, so a number is a date only in a likely place.
    """
    rows = list(top.values())
    yield from headed_like_dates(rows, date_keys)
    for row in rows:
        yield from (at for at in headed_like_dates([row], ("year", "yr")) if date_parts(row, at))
    sample = rows[len(rows) // 2 :][:10]
    columns = range(max(map(len, sample), default=0))
    used = [at for at in columns if not is_blank(*(cell_at(row, at) for row in sample))]
    for at in used:
        cells = [cell_at(row, at) for row in sample]
        if any(is_text(c) or re.fullmatch(r"(18|19|20)\d{4,6}", cell_text(c)) for c in cells):
            yield at
    yield from used[:1]


def _first_dated_row(top: dict[int, Row], position: int) -> int | None:
    """The number of the row at which a run of dates starts. A date in a title starts none."""
    numbers = [number for number, row in top.items() if len(row) > 1]
    dated = [could_be_date(cell_at(top[number], position)) for number in numbers]
    for at, number in enumerate(numbers):
        if dated[at] and (any(dated[at + 1 : at + 2]) or sum(dated) == 1):
            others = filled_cells(top[number], position)
            is_title = not any(map(is_number, others)) and not all(dated[at : at + 3])
            if not is_title and 2 * sum(dated[at:]) >= min(len(dated) - at, 20) - 4:
                return number
    return None


def _header(
    above: dict[int, Row], first: Row, position: int, date_keys: Sequence[str], is_spaced: bool
) -> dict[int, Row]:
    """The rows that name the columns, among the titles, units and codes above the data."""
    for number, row in reversed(above.items()):
        if key(cell_at(row, position)) in date_keys and filled_cells(row, position):
            return {number: row}
    if above and len(row := above[max(above)]) == len(first) - 1 and (is_spaced or position):
        return {max(above): ["", *row]}  # The first column has no heading, not even an empty one.
    width = max([len(filled_cells(row, position)) for row in above.values()][-4:], default=0)
    stack: dict[int, Row] = {}
    for number, row in reversed(above.items()):
        names = filled_cells(row, position)
        is_data = any(map(is_number, names)) and not is_blank(cell_at(row, position))
        if stack and (is_spaced or number + 1 not in above):
            break
        if names and 4 * len(names) >= 3 * width and not is_data and len(row) >= len(first) - 1:
            stack = {number: row, **stack}
    if not stack:
        return {}
    # "Source:" and the like begin a remark, whatever follows.
    stack = {n: row for n, row in stack.items() if not str(row[0]).endswith(":")} or stack
    names = filled_cells(stack[min(stack)], position)
    if len(set(names)) == len(names):
        return {min(stack): stack[min(stack)]}
    return stack
