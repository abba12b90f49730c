"""Writes docs/api.md from the docstrings, and docs/options.md from the declared options."""

import dataclasses
import inspect
from functools import cached_property
from pathlib import Path

import ridgeless as rl
from ridgeless.cli.commands import COMMANDS
from ridgeless.options.reference import markdown_tables
from ridgeless.studies.result import Output

DOCS = Path(__file__).parents[1] / "docs"
NOTICE = "<!-- `make reference` writes this page. Edit the source instead. -->"
# A function with more parameters than this has declared options, which have their own page.
MOST_PARAMETERS_SHOWN = 20


def first_line(thing):
    return (inspect.getdoc(thing) or "").split("\n\n")[0].replace("\n", " ").replace("|", r"\|")


def call(name, function):
    """A call with its defaults, but without types."""
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name != "self"
    ]
    if len(parameters) > MOST_PARAMETERS_SHOWN:
        leading = [each.name for each in parameters[:2] if each.kind is not each.KEYWORD_ONLY]
        return f"{name}({', '.join([*leading, '...'])})"
    return name + str(inspect.Signature(parameters)).replace("'", '"').replace("<factory>", "{}")


def table(heading, rows):
    return [f"| {heading} | What it is |", "|---|---|", *(f"| `{a}` | {b} |" for a, b in rows), ""]


def is_result(thing):
    """Whether users get it from a function, and do not build it themselves."""
    if not inspect.isclass(thing):
        return False
    return issubclass(thing, Output) or thing.__name__ == "Reading"


def result_section(name, result):
    fields = [f"`{field.name}`" for field in dataclasses.fields(result) if field.name[0] != "_"]
    members = []
    for member in dir(result):
        value = inspect.getattr_static(result, member)
        if member[0] == "_":
            continue
        if isinstance(value, property | cached_property):
            members.append((member, first_line(value)))
        elif inspect.isfunction(value):
            members.append((call(member, value), first_line(getattr(result, member))))
    opening = f"{first_line(result)} Its fields are {', '.join(fields)}."
    return [f"### `{name}`", "", opening, "", *table("Member", members)]


def api_page():
    lines = [
        "# API reference",
        "",
        NOTICE,
        "",
        "These are all the public names after `import ridgeless as rl`. `help(rl.backtest)` and",
        "the like describe each in full, and [the options](options.md) have their own page.",
        "",
    ]
    results = []
    for prefix, module in (("rl", rl), ("rl.datasets", rl.datasets), ("rl.theory", rl.theory)):
        rows = []
        for name in sorted(module.__all__, key=lambda name: (name[0].isupper(), name)):
            thing = getattr(module, name)
            full_name = f"{prefix}.{name}"
            if is_result(thing):
                results += result_section(full_name, thing)
            elif inspect.isclass(thing) and issubclass(thing, BaseException):
                rows.append((full_name, first_line(thing)))
            elif not inspect.ismodule(thing):
                rows.append((call(full_name, thing), first_line(thing)))
        lines += [f"## `{prefix}`", "", *table("Name", rows)]
    return "\n".join([*lines, "## Results", "", *results])


def options_page():
    lines = [
        "# Options",
        "",
        NOTICE,
        "",
        "An option has the same name in Python, in a shell and in a settings file. The options for",
        "reading files belong to `rl.read` in Python, unless the study reads its own file.",
        "",
    ]
    first_shown = {}
    for command in COMMANDS:
        lines += [f"## {command.name}", "", command.description, ""]
        for title, options in markdown_tables(command.declarations).items():
            first = first_shown.setdefault(options, command.name)
            same = f"These are the same as for [`{first}`](#{first})."
            body = options if first == command.name else same
            lines += [f"### {title.capitalize()}", "", body, ""]
    return "\n".join(lines)


PAGES = {"api.md": api_page, "options.md": options_page}

if __name__ == "__main__":
    for file, page in PAGES.items():
        (DOCS / file).write_text(page(), encoding="utf-8")
