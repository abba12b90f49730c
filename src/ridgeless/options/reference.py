"""Options as the tables of the manual's reference."""

from collections.abc import Iterable
from itertools import groupby

from ridgeless.options.declaring import Option
from ridgeless.options.signatures import description


def markdown_tables(options: Iterable[Option]) -> str:
    """A heading and a table for each group of options."""
    lines = []
    for title, group in groupby(options, lambda option: option.title):
        lines += [f"### {title.capitalize()}", "", "| In Python | In a shell | Meaning |"]
        lines.append("|---|---|---|")
        lines += [_row(option) for option in group]
        lines.append("")
    return "\n".join(lines)


def _row(option: Option) -> str:
    flag = ""
    if option.kind.in_shell:
        value = "" if option.kind.words == "none" else f" {option.kind.metavar}"
        flag = f"`{option.flag}{value}`"
    meaning = description(option)
    if option.shown_default and not option.default_text:
        meaning += f" Default: {option.shown_default}."
    cells = [f"`{option.name}`", flag, meaning]
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"
