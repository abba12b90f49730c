"""One table, written as cells for a page or terminal, as CSV and as LaTeX."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from ridgeless.report.text import MISSING, number, percent

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # After the end of a row, either of these would be read as an option of that command.
        "[": "{[}",
        "*": "{*}",
        "−": "$-$",
        "–": "--",
        "²": "$^2$",
        "\n": " ",
        "\r": " ",
    }
)
# As `to_text` counts them, on a line of 16 cm in 12-point type.
_LATEX_PAGE_CHARACTERS = 72
_ASCII = str.maketrans({"−": "-", "–": "-", "²": "2"})


@dataclass(frozen=True)
class Column:
    """A column to show. `label` marks one that names its row and is set flush left."""

    key: str
    heading: str
    show: Callable[[Any], str] = number
    label: bool = False


def label(key: str, heading: str, names: Mapping[Any, str] | None = None) -> Column:
    """A column of text, optionally translated by `names`."""
    return Column(key, heading, lambda value: (names or {}).get(value, str(value)), label=True)


def percentage(key: str, heading: str, digits: int = 0) -> Column:
    """A column of fractions."""
    return Column(key, heading, partial(percent, digits=digits))


SHARPE = Column("sharpe", "Sharpe")
ALPHA_COLUMNS = (
    Column("information_ratio", "IR"),
    Column("alpha_t", "t(alpha)"),
    Column("alpha_t_hac", "Newey-West t"),
)


@dataclass(frozen=True)
class Row:
    """Formatted cells. `kind` is "published", "group" for the first row of a group, or ""."""

    cells: list[str]
    kind: str = ""


@dataclass(frozen=True, eq=False)
class Table:
    """`data` goes to CSV whole and unrounded; `columns` are the part that readers see.

    With `published_rows`, values in `published_<key>` columns get a row under ours. A change in
    the `group` column starts a new block of rows.
    """

    name: str
    title: str
    note: str
    data: pd.DataFrame
    columns: Sequence[Column]
    published_rows: bool = False
    group: str | None = None

    def rows(self) -> list[Row]:
        """The cells, top to bottom."""
        rows: list[Row] = []
        previous = None
        for record in self.data.to_dict("records"):
            starts = self.group is not None and record[self.group] != previous
            previous = record.get(self.group)
            cells = [
                column.show(record[column.key]) if starts or column.key != self.group else ""
                for column in self.columns
            ]
            rows.append(Row(cells, "group" if starts and rows else ""))
            if self.published_rows:
                rows += self._published_row(record)
        return rows

    def _published_row(self, record: dict[Any, Any]) -> list[Row]:
        values = [record.get(f"published_{column.key}") for column in self.columns]
        cells = ["" if pd.isna(v) else c.show(v) for c, v in zip(self.columns, values, strict=True)]
        if not any(cells):
            return []
        cells[max(i for i, column in enumerate(self.columns) if column.label)] = "published"
        return [Row(cells, "published")]

    def to_text(self) -> str:
        """Aligned ASCII for a terminal."""
        rows = [Row([column.heading for column in self.columns]), *self.rows()]
        widths = [max(len(row.cells[i]) for row in rows) for i in range(len(self.columns))]
        lines = []
        for row in rows:
            cells = (
                cell.ljust(width) if column.label else cell.rjust(width)
                for cell, width, column in zip(row.cells, widths, self.columns, strict=True)
            )
            lines.append(("\n" if row.kind == "group" else "") + "  ".join(cells).rstrip())
        return plain("\n".join(lines))

    def to_latex(self) -> str:
        """A `tabular` for the booktabs package, with published rows in italics.

        One that would run off a page gets headings of two lines, and smaller type.
        """
        headings = [column.heading for column in self.columns]
        is_wide = max(map(len, self.to_text().split("\n"))) > _LATEX_PAGE_CHARACTERS
        alignment = "".join("l" if column.label else "r" for column in self.columns)
        lines = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule"]
        cells = (
            _two_lines(heading, side) if is_wide else heading.translate(_LATEX)
            for heading, side in zip(headings, alignment, strict=True)
        )
        lines += [" & ".join(cells) + r" \\", r"\midrule"]
        for row in self.rows():
            if row.kind == "group":
                lines.append(r"\addlinespace")
            lines.append(_latex_row(row))
        lines += [r"\bottomrule", r"\end{tabular}"]
        if is_wide:
            lines = [r"{\footnotesize\setlength{\tabcolsep}{4pt}%", *lines[:-1], lines[-1] + "}"]
        return "\n".join([*lines, ""])


def blank_if_missing(show: Callable[[Any], str]) -> Callable[[Any], str]:
    """A format for columns in which most rows have no value by design."""
    return lambda value: "" if (shown := show(value)) == MISSING else shown


def to_csv(data: pd.DataFrame) -> str:
    """CSV in which no text is taken for a formula by a spreadsheet."""
    safe = data.rename(columns=_inert)
    for name, column in safe.select_dtypes(exclude=["number", "datetime", "datetimetz"]).items():
        if not isinstance(column.dtype, pd.PeriodDtype):  # Dates are slow to visit, and harmless.
            safe[name] = column.map(_inert)
    # With both characters as the terminator, the writer quotes cells that hold either.
    return safe.to_csv(index=False, lineterminator="\r\n")


def plain(text: str) -> str:
    """Text without the typographic characters that some terminals lack."""
    return text.translate(_ASCII)


def _inert(value: object) -> object:
    """The value, with an apostrophe before text that a spreadsheet would run."""
    risky = isinstance(value, str) and value.lstrip(" ").startswith(_FORMULA_STARTS)
    return f"'{value}" if risky else value


def _two_lines(heading: str, side: str) -> str:
    spaces = [place for place, character in enumerate(heading) if character == " "]
    if not spaces:
        return heading.translate(_LATEX)
    middle = min(spaces[::-1], key=lambda place: abs(2 * place + 1 - len(heading)))
    top, bottom = heading[:middle].translate(_LATEX), heading[middle + 1 :].translate(_LATEX)
    return rf"\begin{{tabular}}[b]{{@{{}}{side}@{{}}}}{top}\\{bottom}\end{{tabular}}"


def _latex_row(row: Row) -> str:
    cells = [cell.translate(_LATEX) for cell in row.cells]
    if row.kind == "published":
        cells = [rf"\textit{{{cell}}}" if cell else "" for cell in cells]
    return " & ".join(cells) + r" \\"
