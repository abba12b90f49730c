"""Options as the flags of a command line, in both directions."""

import argparse
from collections.abc import Iterable, Mapping
from pathlib import Path

from ridgeless.errors import OptionError
from ridgeless.options.declaring import Option


def add_flags(parser: argparse.ArgumentParser, options: Iterable[Option]) -> None:
    """Add a flag for each option, under its group's title. A flag that is not typed gives None."""
    groups: dict[str, argparse._ArgumentGroup] = {}
    for option in options:
        if option.title not in groups:
            groups[option.title] = parser.add_argument_group(option.title)
        _add_flag(groups[option.title], option)


def _add_flag(group: argparse._ArgumentGroup, option: Option) -> None:
    kind = option.kind
    text = option.help
    if option.shown_default:
        text += f" (default: {option.shown_default})"
    text = text.replace("%", "%%")
    if kind.words == "none":
        switch = argparse.BooleanOptionalAction
        group.add_argument(option.flag, dest=option.name, action=switch, help=text)
    elif kind.words == "optional":
        group.add_argument(
            option.flag, dest=option.name, nargs="?", const=True, metavar=kind.metavar, help=text
        )
        group.add_argument(
            _negated(option),
            dest=option.name,
            action="store_const",
            const=False,
            help=f"turn {option.flag} off",
        )
    else:
        is_several = kind.words == "several"
        group.add_argument(
            option.flag,
            dest=option.name,
            action="extend" if is_several and kind.accumulates else "store",
            nargs="+" if is_several else None,
            metavar=kind.metavar,
            help=text,
        )


def take_back_files(arguments: argparse.Namespace, options: Iterable[Option]) -> list[str]:
    """Remove and return the files that a flag swallowed, as in `--target ret data.csv`."""
    files = []
    for option in options:
        words = getattr(arguments, option.name)
        if isinstance(words, list):
            found = [word for word in words[1:] if _is_data(word)]
            setattr(arguments, option.name, [word for word in words if word not in found])
            files += found
        elif _may_stand_alone(option) and isinstance(words, str) and _is_data(words):
            setattr(arguments, option.name, True)
            files.append(words)
    return files


def _may_stand_alone(option: Option) -> bool:
    return option.kind.words == "optional" and not option.kind.is_path


def _is_data(word: str) -> bool:
    """A folder counts only with a suffix, since a column may be named as a folder is."""
    path = Path(word)
    return path.is_file() or (bool(path.suffix) and path.is_dir())


def typed_values(arguments: argparse.Namespace, options: Iterable[Option]) -> dict[str, object]:
    """The values of the flags that were typed."""
    values: dict[str, object] = {}
    for option in options:
        typed = getattr(arguments, option.name)
        if isinstance(typed, bool):
            values[option.name] = typed
        elif typed is not None:
            values[option.name] = _parsed(option, [typed] if isinstance(typed, str) else typed)
    return values


def _parsed(option: Option, words: list[str]) -> object:
    try:
        return option.kind.from_words(words)
    except ValueError as form:
        typed = " ".join(words)
        advice = f"write {form}"
        if "," in typed:
            advice += ", with spaces between several"
        raise OptionError(f"argument {option.flag}: got {typed!r}; {advice}") from None


def flag_words(options: Mapping[str, Option], values: Mapping[str, object]) -> list[str]:
    """The flags that give these values, without those that only repeat a default."""
    words = []
    for name, value in values.items():
        option = options[name]
        if value == option.checked(option.default):
            continue
        if isinstance(value, bool):
            words.append(option.flag if value else _negated(option))
            continue
        for_value = option.kind.to_words(value)
        if any(word.startswith("-") for word in for_value):
            # On its own, such a word would be taken for a flag.
            words += [f"{option.flag}={word}" for word in for_value]
        else:
            words += [option.flag, *for_value]
    return words


def _negated(option: Option) -> str:
    return f"--no-{option.flag.removeprefix('--')}"
