"""Options as the tables of the manual's reference."""

from collections.abc import Iterable

from ridgeless.options.declaring import Option
from ridgeless.options.signatures import description


def markdown_tables(options: Iterable[Option]) -> dict[str, str]:
    """A table for each group of options, by the group's title."""
    heading = "| In Python | In a shell | Meaning |\n|---|---|---|"
    tables: dict[str, str] = {}
    for option in options:
        tables[option.title] = f"{tables.get(option.title, heading)}\n{_row(option)}"
    return tables


def _row(option: Option) -> str:
    flag = ""
    if option.kind.in_shell:
        value = "" if option.kind.words == "none" else f" {option.kind.metavar}"
        # MkDocs and GitHub escape a bar inside code differently.
        flag = f"`{option.flag}{value.replace('|', ' or ')}`"
    meaning = description(option)
    if option.shown_default and not option.default_text:
        meaning += f" Default: {option.shown_default}."
    cells = [f"`{option.name}`", flag, meaning]
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"
