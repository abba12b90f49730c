"""Where a table stands in its sheet: its header, its column of dates and its rows."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest
from statistics import median_low

from ridgeless.errors import InputError
from ridgeless.tables.dates import could_be_date
from ridgeless.tables.numerals import is_number, is_text
from ridgeless.tables.sheets import Cell, Row, Sheet
from ridgeless.words import option

# For each column wanted, the headings it may have in a file.
Headings = Mapping[str, Sequence[str]]

_DATE_HEADINGS = (
    *("yyyymm", "yyyymmdd", "date", "observationdate", "timeperiod", "datetime", "timestamp"),
    *("month", "period", "quarter", "week", "day", "time", "yyyyq", "yyyy", "eom", "mthcaldt"),
)
_ROWS_SEARCHED = 100


@dataclass(frozen=True)
class Layout:
    header: Row
    body: dict[int, Row]  # By the row number that a spreadsheet shows.
    date_position: int
    positions: dict[str, int]
    notes: tuple[str, ...] = ()
    date_parts: tuple[int, ...] = ()  # The columns of months and days, beside one of years.

    def date_label(self, row: Row) -> Cell:
        label = cell_at(row, self.date_position)
        parts = [cell_text(cell_at(row, at)) for at in self.date_parts]
        return "-".join([cell_text(label), *parts]) if any(parts) else label


def key(heading: Cell) -> str:
    """A heading without its letter case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", str(heading)).lower()


def typed_keys(names: Sequence[str]) -> set[str]:
    """The keys that typed names may stand for: ``a,b`` is one heading or two."""
    return {key(part) for name in names for part in (name, *name.split(","))}


def cell_at(row: Row, position: int) -> Cell:
    return row[position] if position < len(row) else ""


def is_blank(*cells: Cell) -> bool:
    return not any(str(cell).strip() for cell in cells)


def find_by_shape(sheet: Sheet, date_column: str | None) -> Layout | None:
    """The first run of dated rows and the names above it, or None if the sheet has no such run."""
    top = {n: row for n, row in enumerate(sheet.rows[:_ROWS_SEARCHED], 1) if not is_blank(*row)}
    date_keys = [key(date_column), *_DATE_HEADINGS] if date_column else _DATE_HEADINGS
    for position in _date_candidates(top, date_keys):
        if first := _first_dated_row(top, position):
            break
    else:
        return None
    above = {number: row for number, row in top.items() if number < first}
    number, header = _header(above, top[first], position, date_keys, sheet.is_spaced)
    body, notes = _first_block(sheet.rows, number, first, position)
    parts = date_parts(header, position)
    positions, unused = _named_columns(header, body, (position, *parts))
    return Layout(header, body, position, positions, (*notes, *unused), parts)


def find_records(sheet: Sheet, named: Sequence[str]) -> tuple[int, Layout] | None:
    """The number of the header's row, and the table under it, which need have no dates.

    The header is the row with the most of the `named` headings, or else the first full row.
    """
    top = {n: row for n, row in enumerate(sheet.rows[:_ROWS_SEARCHED], 1) if not is_blank(*row)}
    filled = {number: len(_others(row, -1)) for number, row in top.items()}
    if len(top) < 2:
        return None
    usual, wanted = median_low(filled.values()), set(map(key, named)) - {""}
    number = max(
        top, key=lambda n: (len(wanted & set(map(key, top[n]))), 4 * filled[n] >= 3 * usual)
    )
    header, body = top[number], dict(enumerate(sheet.rows[number:], number + 1))
    rows = [row for n, row in top.items() if n > number and len(row) > 1]
    if not rows or not (wanted & set(map(key, header)) or any(map(is_text, header))):
        return None
    if (width := median_low(map(len, rows))) == len(header) + 1:
        ends_blank = is_blank(*(cell_at(row, width - 1) for row in rows))
        header = [*header, ""] if ends_blank else ["", *header]  # R leaves row names unheaded.
    positions, notes = _named_columns(header, body, ())
    kept = {at for at, cell in enumerate(header) if key(cell) in wanted} - {*positions.values()}
    positions = {cell_text(header[at]).strip(): at for at in kept} | positions
    return number, Layout(header, body, -1, positions, () if kept else tuple(notes))


def wrong_width(number: int, row: Row, expected: int) -> InputError:
    return InputError(
        f"Row {number} has {len(row)} cells where {expected} were expected. Look for a "
        "line that is cut short, or a number with a comma that is not in quotation marks."
    )


def _named_columns(
    header: Row, body: dict[int, Row], taken: Sequence[int]
) -> tuple[dict[str, int], list[str]]:
    """The place of each column that has a heading, and a note on those that have none."""
    headings, notes = {}, []
    for at, cell in enumerate(header):
        heading = " ".join(cell_text(cell).split())
        if at in taken:
            continue
        if heading and not re.fullmatch(r"Unnamed: \d+", heading) and not _counts_rows(body, at):
            headings[at] = heading
        elif any(is_number(cell_at(row, at)) for row in body.values()):
            notes.append(f"column {at + 1} has no heading or numbers the rows, and is not used")
    counts = Counter(headings.values())
    return {h if counts[h] == 1 else f"{h}#{at + 1}": at for at, h in headings.items()}, notes


def find_by_headings(sheets: Iterator[Sheet], columns: Headings) -> tuple[Sheet, Layout]:
    """The first sheet with a row that names every column, and the table under that row."""
    names = {key(heading): name for name, headings in columns.items() for heading in headings}
    most_found: set[str] = set()
    for sheet in sheets:
        for number, header in enumerate(sheet.rows[:_ROWS_SEARCHED], 1):
            found = {at: names[key(cell)] for at, cell in enumerate(header) if key(cell) in names}
            most_found = max(most_found, set(found.values()), key=len)
            if len(most_found) == len(columns):
                body = dict(enumerate(sheet.rows[number:], number + 1))
                positions = _positions(found, header)
                return sheet, Layout(header, body, _dates_under(header, body, positions), positions)
    missing = ", ".join(" or ".join(columns[name]) for name in columns if name not in most_found)
    if most_found:
        raise InputError(f"Its header lacks {missing}. Restore the columns under those names.")
    raise InputError(
        f"No row names the columns {missing}. Check that this is the right file, with its header, "
        "saved as xlsx, xls or UTF-8 CSV."
    )


def cell_text(cell: Cell) -> str:
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def date_parts(header: Row, position: int) -> tuple[int, ...]:
    keys = [key(cell) for cell in header]
    if keys[position] != "year" or "month" not in keys:
        return ()
    return tuple(keys.index(part) for part in ("month", "day") if part in keys)


def _counts_rows(body: dict[int, Row], position: int) -> bool:
    """Whether this is a first column that numbers the rows, under whatever heading."""
    cells = (cell_text(cell_at(row, position)) for row in body.values())
    first = list(islice(filter(None, cells), 20))
    return any(first == [str(n + start) for n in range(20)] for start in (0, 1)) and position == 0


def _headed_like_dates(rows: Sequence[Row], date_keys: Sequence[str]) -> list[int]:
    headed: dict[str, int] = {}
    for row in rows:
        for at, cell in enumerate(row):
            if isinstance(cell, str) and cell.strip()[:1].isalpha():
                headed.setdefault(key(cell), at)
    return [headed[heading] for heading in date_keys if heading in headed]


def _date_candidates(top: dict[int, Row], date_keys: Sequence[str]) -> Iterator[int]:
    """Prices can look like years or day counts, so a number is a date only in a likely place."""
    rows = list(top.values())
    yield from _headed_like_dates(rows, date_keys)
    sample = rows[len(rows) // 2 :][:10]
    columns = range(max(map(len, sample), default=0))
    used = [at for at in columns if not is_blank(*(cell_at(row, at) for row in sample))]
    for at in used:
        cells = [cell_at(row, at) for row in sample]
        if any(is_text(c) or re.fullmatch(r"(18|19|20)\d{4,6}", cell_text(c)) for c in cells):
            yield at
    yield from used[:1]


def _first_dated_row(top: dict[int, Row], position: int) -> int | None:
    """A date in a title does not count: what follows it is not dated."""
    numbers = [number for number, row in top.items() if len(row) > 1]
    dated = [could_be_date(cell_at(top[number], position)) for number in numbers]
    for at, number in enumerate(numbers):
        if dated[at] and (any(dated[at + 1 : at + 2]) or sum(dated) == 1):
            others = _others(top[number], position)
            is_title = not any(map(is_number, others)) and not all(dated[at : at + 3])
            if not is_title and 2 * sum(dated[at:]) >= min(len(dated) - at, 20) - 4:
                return number
    return None


def _others(row: Row, position: int) -> list[Cell]:
    return [cell for at, cell in enumerate(row) if at != position and not is_blank(cell)]


def _header(
    above: dict[int, Row], first: Row, position: int, date_keys: Sequence[str], is_spaced: bool
) -> tuple[int, Row]:
    """Of the rows of titles, names, units and codes, the one that names the columns."""
    for number, row in reversed(above.items()):
        if key(cell_at(row, position)) in date_keys and _others(row, position):
            return number, row
    if above and len(row := above[max(above)]) == len(first) - 1 and (is_spaced or position):
        return max(above), ["", *row]  # The first column has no heading, not even an empty one.
    width = max([len(_others(row, position)) for row in above.values()][-4:], default=0)
    stack: dict[int, Row] = {}
    for number, row in reversed(above.items()):
        names = _others(row, position)
        is_data = any(map(is_number, names)) and not is_blank(cell_at(row, position))
        if stack and (is_spaced or number + 1 not in above):
            break
        if names and 4 * len(names) >= 3 * width and not is_data and len(row) >= len(first) - 1:
            stack = {number: row, **stack}
    if not stack:
        raise InputError(
            "No row above its first date names the columns. Add a header or, if its names are "
            f"numbers, pass the heading of the dates as {option('date_column')}."
        )
    # "Source:" and the like begin a remark, whatever follows.
    stack = {n: row for n, row in stack.items() if not str(row[0]).endswith(":")} or stack
    names = _others(stack[min(stack)], position)
    if len(set(names)) == len(names):
        return min(stack), stack[min(stack)]
    joined = [
        " ".join(map(cell_text, cells)) for cells in zip_longest(*stack.values(), fillvalue="")
    ]
    return max(stack), joined


def _first_block(
    rows: Sequence[Row], header: int, first: int, position: int
) -> tuple[dict[int, Row], list[str]]:
    """The rows under the header, as far as the header of another table."""
    body = dict(enumerate(rows[header:], header + 1))
    labels = [cell_text(cell_at(row, position)).strip() for row in rows]
    for at in range(first, len(rows)):
        if re.search(r"\d", labels[at]):
            continue
        names = _others(rows[at], position)
        if not names or 2 * sum(map(is_text, names)) <= len(names):
            continue
        resumes = next((label for label in labels[at:] if could_be_date(label)), None)
        if resumes is None:
            break
        is_year = len(resumes) == 4 < len(labels[first - 1])
        if is_year or resumes in labels[first - 1 : at]:
            note = f"only its first table is read, and another begins near row {at + 1}"
            return {number: row for number, row in body.items() if number <= at}, [note]
        if list(rows[at]) == list(rows[header - 1]):
            del body[at + 1]
        elif len(names) > 1 and len(names) >= len(_others(rows[header - 1], position)):
            raise InputError(
                f"Row {at + 1} is another header, with other names or in another order. Keep one "
                f"table in a file, or one in a sheet and choose it with {option('sheet')}."
            )
    return body, []


def _dates_under(header: Row, body: dict[int, Row], positions: dict[str, int]) -> int:
    """The column headed like a date, or else the first that is in use and not wanted as numbers."""
    for at in [*_headed_like_dates([header], _DATE_HEADINGS), *range(min(positions.values()))]:
        if not is_blank(cell_at(header, at), *(cell_at(row, at) for row in body.values())):
            return at
    raise InputError("It has no column of dates. Put the dates first, or head them 'date'.")


def _positions(found: dict[int, str], header: Row) -> dict[str, int]:
    positions: dict[str, int] = {}
    for at, name in found.items():
        if (first := positions.setdefault(name, at)) != at:
            raise InputError(
                f"Columns {first + 1} ({header[first]!r}) and {at + 1} ({header[at]!r}) name the "
                "same series. Delete or rename one."
            )
    return positions
