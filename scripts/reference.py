"""Writes docs/api.md from the docstrings, and docs/options.md from the declared options."""

import dataclasses
import importlib
import inspect
import re
import textwrap
from functools import cached_property
from pathlib import Path

import ridgeless as rl
from ridgeless.cli.commands import load_commands
from ridgeless.options.reference import markdown_tables
from ridgeless.studies.any_model.result import ModelStudy
from ridgeless.studies.demo.result import Demo
from ridgeless.studies.many_assets.shared_result import SharedEvaluation
from ridgeless.studies.result import Output, Result

DOCS = Path(__file__).parents[1] / "docs"
NOTICE = "<!-- `make reference` writes this page. Edit the source instead. -->"
MODULES = {"rl": rl, "rl.datasets": rl.datasets, "rl.theory": rl.theory}
OPTION_NAMES = {option.name for command in load_commands() for option in command.declarations}
# Results that have no public name, each with the class whose entry has their other members.
UNNAMED_RESULTS = {
    SharedEvaluation: rl.PanelEvaluation,
    ModelStudy: rl.AdaptiveStudy,
    Demo: rl.Evaluation,
}
# Modules whose docstrings define something that users see, by heading.
TOPICS = {
    "Statistics": "stats.statistics",
    "The audit's tests": "studies.audit",
    "What the reader accepts": "tables",
    "How files are joined": "data.sampling",
    "The checks": "data.checks",
    "Asset classes": "data.public.asset_classes",
    "The formulas of the theory": "studies.theory.formulas",
    "The format of a saved result": "studies.storage",
    "The format of a saved model": "estimators.saving",
    "The format of a checkpoint": "engine.checkpoint",
    "The state of a trade list": "studies.cross_section.monthly.state",
    "The weights of a seed": "engine.weights",
}
# In NumPy's style of docstring, a line of dashes marks a heading, and most sections are lists.
HEADING = re.compile(r"^(.+)\n-{3,}$", re.MULTILINE)
PROSE_SECTIONS = {"Notes", "References"}
# A function with more parameters than this has declared options, which have their own page.
MOST_PARAMETERS_SHOWN = 20


def sections(thing):
    """A docstring's text by heading. Its opening has the heading ""."""
    parts = HEADING.split(inspect.getdoc(thing) or "")
    return dict(zip(["", *parts[1::2]], (part.strip() for part in parts[::2]), strict=True))


def entries(section):
    """The name, type and description of each unindented line and the lines under it."""
    for entry in re.split(r"\n+(?=\S)", section):
        heading, _, description = entry.partition("\n")
        name, _, kind = heading.partition(" : ")
        yield name, kind, " ".join(description.split())


def bullet(name, kind, description):
    kind = f" (*{kind}*)" if kind else ""
    description = f": {description}" if description else ""
    names = ", ".join(f"`{each}`" for each in name.split(", "))
    return f"- {names}{kind}{description}"


def options_named(section):
    """Options that have their own page are only named here."""
    described = [entry for entry in entries(section) if entry[0] not in OPTION_NAMES]
    named = [f"`{name}`" for name, _, _ in entries(section) if name in OPTION_NAMES]
    lines = ["#### Options", "", f"See [the options](options.md) for {', '.join(named)}.", ""]
    return [*lines, *(bullet(name, "", description) for name, _, description in described), ""]


def docstring(thing, without=()):
    lines = []
    for heading, text in sections(thing).items():
        if heading in without:
            continue
        if heading == "":
            lines += [text, ""]
        elif heading == "Other Parameters":
            lines += options_named(text)
        elif heading == "Examples":
            lines += ["```pycon", text, "```", ""]
        elif heading in PROSE_SECTIONS:
            lines += [f"#### {heading}", "", text, ""]
        else:
            lines += [f"#### {heading}", "", *(bullet(*entry) for entry in entries(text)), ""]
    return lines


def call(name, function, is_method=False):
    """A call with its defaults, but without types."""
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(function).parameters.values()
    ][is_method:]
    if len(parameters) > MOST_PARAMETERS_SHOWN:
        leading = [each.name for each in parameters[:2] if each.kind is not each.KEYWORD_ONLY]
        return f"{name}({', '.join([*leading, '...'])})"
    return name + str(inspect.Signature(parameters)).replace("'", '"').replace("<factory>", "{}")


def own_classes(kind, described):
    """A class and its bases in this package, other than those described elsewhere."""
    ours = (base for base in kind.__mro__ if base.__module__.startswith("ridgeless."))
    return [base for base in ours if base not in described]


def attributes(kind, described):
    sources = [sections(base).get("Attributes") for base in own_classes(kind, described)]
    lines = [bullet(*entry) for text in dict.fromkeys(sources) if text for entry in entries(text)]
    return ["#### Attributes", "", *lines, ""] if lines else []


def member(kind, name):
    """A property or a method as an item of a list, or nothing for any other attribute."""
    value = inspect.getattr_static(kind, name)
    if isinstance(value, property | cached_property):
        label = name
    elif inspect.isfunction(value) or isinstance(value, classmethod):
        label = call(name, getattr(kind, name), is_method=inspect.isfunction(value))
    else:
        return []
    inherited = (vars(base).get(name) for base in kind.__mro__)
    documented = next((each for each in inherited if each and each.__doc__), None)
    if documented is None:
        raise ValueError(f"{kind.__name__}.{name} needs a docstring.")
    text = "\n".join(docstring(documented, without=["Other Parameters"])).strip()
    text = re.sub(r"^#### (.*)", r"\1:", text, flags=re.MULTILINE)
    return [f"- `{label}`: {textwrap.indent(text, '    ').lstrip()}", ""]


def members(kind, described):
    names = {name for base in own_classes(kind, described) for name in vars(base) if name[0] != "_"}
    # scikit-learn adds these to every estimator, and describes them itself.
    names = {name for name in names if not re.fullmatch(r"set_\w+_request", name)}
    if dataclasses.is_dataclass(kind):
        names -= {field.name for field in dataclasses.fields(kind)}
    lines = [line for name in sorted(names) for line in member(kind, name)]
    return ["#### Members", "", *lines] if lines else []


def is_result(thing):
    """Whether users get it from a function, and do not build it themselves."""
    return inspect.isclass(thing) and issubclass(thing, Output | rl.Reading)


def entry(name, thing, described=(Result, Output)):
    lines = [f"### `{name}`", ""]
    is_error = inspect.isclass(thing) and issubclass(thing, BaseException)
    if not is_result(thing) and not is_error:
        lines += [f"`{call(name, thing)}`", ""]
    lines += docstring(thing, without=["Attributes"])
    if inspect.isclass(thing):
        lines += [*attributes(thing, described), *members(thing, described)]
    return lines


def public_names():
    for prefix, module in MODULES.items():
        for name in sorted(module.__all__, key=lambda name: (name[0].isupper(), name)):
            if not inspect.ismodule(thing := getattr(module, name)):
                yield prefix, f"{prefix}.{name}", thing


def api_page():
    parts = {f"Functions and classes in `{prefix}`": [] for prefix in MODULES}
    parts["Results"] = ["### Every result", "", *docstring(Result), *members(Result, ())]
    for prefix, name, thing in public_names():
        heading = "Results" if is_result(thing) else f"Functions and classes in `{prefix}`"
        parts[heading] += entry(name, thing)
    for result, relative in UNNAMED_RESULTS.items():
        parts["Results"] += entry(result.__name__, result, relative.__mro__)
        parts["Results"] += [f"Its other members are as in `rl.{relative.__name__}`.", ""]
    parts["Definitions and formats"] = [
        line
        for heading, module in TOPICS.items()
        for line in (
            f"### {heading}",
            "",
            *docstring(importlib.import_module(f"ridgeless.{module}")),
        )
    ]
    lines = [
        "# API reference",
        "",
        NOTICE,
        "",
        "These are all the public names after `import ridgeless as rl`.",
        "[The options](options.md) have their own page.",
        "",
    ]
    for heading, part in parts.items():
        lines += [f"## {heading}", "", *part]
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines))


def option_group(options, command, first_shown):
    """A table of the options that no earlier command has, and links for the others."""
    new = []
    repeated = {}
    for option in options:
        row = markdown_tables([option])[option.title]
        first = first_shown.setdefault(row, command.name)
        if first == command.name:
            new.append(option)
        else:
            repeated.setdefault(first, []).append(f"`{option.name}`")
    tables = [*markdown_tables(new).values()]
    links = [f"As for [`{to}`](#{to}): {', '.join(names)}." for to, names in repeated.items()]
    return "\n\n".join([*tables, *links])


def options_page():
    lines = [
        "# Options",
        "",
        NOTICE,
        "",
        "An option has the same name in Python, in a shell and in a settings file. The options for",
        "reading files belong to `rl.read` in Python, unless the study reads its own file. The",
        "command `backtest` is `rl.evaluate` in Python. Every command also takes",
        "[the shared flags](command-line.md#shared-flags).",
        "",
    ]
    first_shown = {}
    # An option is described under the first command that has it, so the main command leads.
    for command in sorted(load_commands(), key=lambda command: command.name != "backtest"):
        lines += [f"## {command.name}", "", command.description, ""]
        for title in dict.fromkeys(option.title for option in command.declarations):
            options = [option for option in command.declarations if option.title == title]
            lines += [
                f"### {title.capitalize()}",
                "",
                option_group(options, command, first_shown),
                "",
            ]
    return "\n".join(lines)


PAGES = {"api.md": api_page, "options.md": options_page}

if __name__ == "__main__":
    for file, page in PAGES.items():
        (DOCS / file).write_text(page(), encoding="utf-8")
