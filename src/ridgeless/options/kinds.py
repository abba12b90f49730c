"""The kinds of value that an option can take: how each is checked, typed and stored."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from ridgeless.errors import OptionError
from ridgeless.options.checks import (
    at_least_one,
    is_finite,
    listed,
    one_of,
    switch,
    whole_number,
)

# How many words follow a flag: none, exactly one, at most one, or at least one.
Words = Literal["none", "one", "optional", "several"]


class Kind:
    """A kind of value. A new kind needs `check`, and `parse` unless its word is its value."""

    metavar = "VALUE"
    in_shell: ClassVar[bool] = True
    accumulates = True  # A repeated flag adds its words to the earlier ones, if it takes several.

    @property
    def words(self) -> Words:
        """How many words follow the flag."""
        return "one"

    @property
    def is_path(self) -> bool:
        """Whether text names a file, which a settings file stores relative to itself."""
        return False

    def names_path(self, value: object) -> bool:
        """Whether this value names a file."""
        return self.is_path and isinstance(value, str)

    def stored(self, value: object) -> object:
        """A checked value as a settings file keeps it."""
        return value

    def check(self, name: str, value: object) -> object:
        """The value as it will be used, or an `OptionError` that calls the option `name`."""
        return value

    def parse(self, word: str) -> object:
        """The value of one typed word, or a `ValueError` that says how to write it."""
        return word

    def from_words(self, words: Sequence[str]) -> object:
        """The value of the words that followed the flag."""
        return self.parse(words[0])

    def to_words(self, value: Any) -> list[str]:
        """The words that give this value back."""
        return [str(value)]


class PythonOnly(Kind):
    """An object such as an array or a function, which has no flag and is not stored."""

    in_shell = False


class Switch(Kind):
    """True or False, typed as `--name` or `--no-name`."""

    @property
    def words(self) -> Words:
        return "none"

    def check(self, name: str, value: object) -> bool:
        return switch(name, value)


class SwitchInPython(Switch):
    """True or False, for something that only a Python caller could use."""

    in_shell = False


@dataclass(frozen=True)
class Whole(Kind):
    """A whole number."""

    least: int
    metavar: str = "N"

    def check(self, name: str, value: object) -> int:
        return whole_number(name, value, self.least)

    def parse(self, word: str) -> int:
        try:
            return int(word)
        except ValueError:
            raise ValueError("a whole number in digits, as 1000") from None


@dataclass(frozen=True)
class Number(Kind):
    """A number within limits. The `example` shows its unit, as "0.1 is 10% a year"."""

    least: float = 0.0
    most: float = math.inf
    example: str = ""
    excludes_least: bool = False
    allows_infinity: bool = False
    metavar: str = "X"

    def check(self, name: str, value: object) -> float:
        if self.allows_infinity and isinstance(value, float) and value == math.inf:
            return value
        is_excluded = self.excludes_least and is_finite(value) and value == self.least
        if is_finite(value) and self.least <= value <= self.most and not is_excluded:
            return float(value)
        limits = f"above {self.least:g}" if self.excludes_least else f"from {self.least:g}"
        if math.isfinite(self.most):
            limits += f" to {self.most:g}"
        if self.example:
            limits += f" ({self.example})"
        raise OptionError(f"{name} must be a number {limits}; got {value!r}.")

    def parse(self, word: str) -> float:
        try:
            return float(word)
        except ValueError:
            raise ValueError("a plain decimal, as 0.05 for 5%") from None


@dataclass(frozen=True)
class NumberOrColumn(Kind):
    """One number for all rows, or the name of the column that holds a number for each."""

    number: Number
    metavar: str = "X|COLUMN"

    def check(self, name: str, value: object) -> object:
        if isinstance(value, str) and is_name(value):
            return value
        return self.number.check(name, value)

    def parse(self, word: str) -> object:
        return word if is_name(word) else self.number.parse(word)


def is_name(word: str) -> bool:
    """Whether a word is a name, and not a number or an attempt at one such as `10bp`."""
    return word.strip()[:1] not in "0123456789+-.,"


class Choice(Kind):
    """One of a few words."""

    def __init__(self, *choices: str) -> None:
        self.choices = choices
        self.metavar = "{" + ",".join(choices) + "}"

    def check(self, name: str, value: object) -> object:
        return one_of(name, value, *self.choices)

    def parse(self, word: str) -> str:
        if word not in self.choices:
            raise ValueError(f"one of {', '.join(self.choices)}")
        return word


@dataclass(frozen=True)
class Text(Kind):
    """A name or a date. Any value is taken as its text, since TOML has its own years and dates."""

    metavar: str = "NAME"

    def check(self, name: str, value: object) -> str:
        return str(value)


@dataclass(frozen=True)
class File(Kind):
    """The path of a file or a folder. With `or_data`, Python may pass its content instead."""

    metavar: str = "FILE"
    or_data: bool = False
    expected: ClassVar[str] = "a path"

    @property
    def is_path(self) -> bool:
        return True

    def check(self, name: str, value: object) -> object:
        if isinstance(value, str | os.PathLike):
            return os.fspath(value)
        if self.or_data:
            return value
        raise OptionError(f"{name} must be {self.expected}; got {value!r}.")


class FolderInPython(File):
    """A folder that Python names, and that a command chooses by itself."""

    in_shell = False
    expected = "the path of a folder"


class Several(Kind):
    """One or more values of a kind, as a tuple.

    With `rising` they are sorted and distinct. With `keeps_single`, one value stays on its own.
    `rule` completes a refusal that starts with the option's name, in place of the kind's own.
    """

    def __init__(
        self,
        each: Kind,
        *,
        rising: bool = False,
        may_be_empty: bool = False,
        keeps_single: bool = False,
        accumulates: bool = True,
        rule: str = "",
    ) -> None:
        self.rule = rule
        self.each = each
        self.rising = rising
        self.may_be_empty = may_be_empty
        self.keeps_single = keeps_single
        self.accumulates = accumulates
        self.metavar = each.metavar

    @property
    def words(self) -> Words:
        return "several"

    def check(self, name: str, value: object) -> object:
        if self.may_be_empty:
            items = [] if value is None else listed(value)
        else:
            items = at_least_one(name, value)
        checked: list[Any] = [self._check_item(name, item) for item in items]
        if self.rising:
            checked = sorted(set(checked))
        return checked[0] if self.keeps_single and len(checked) == 1 else tuple(checked)

    def _check_item(self, name: str, item: object) -> object:
        try:
            return self.each.check(f"Each of {name}", item)
        except OptionError:
            if not self.rule:
                raise
            raise OptionError(f"{name} {self.rule}; got {item!r}.") from None

    def parse(self, word: str) -> object:
        return self.each.parse(word)

    def from_words(self, words: Sequence[str]) -> object:
        values = [self.parse(word) for word in words]
        return values[0] if self.keeps_single and len(values) == 1 else values

    def to_words(self, value: Any) -> list[str]:
        return [word for item in listed(value) for word in self.each.to_words(item)]


class ByName(Kind):
    """A value of a kind for each of some columns, typed as `cpi=1`."""

    def __init__(self, each: Kind, example: str) -> None:
        self.each = each
        self.example = example
        self.metavar = f"COLUMN={each.metavar}"

    @property
    def words(self) -> Words:
        return "several"

    def check(self, name: str, value: object) -> dict[str, object]:
        if not isinstance(value, Mapping):
            raise OptionError(
                f"{name} must map columns to values, as in {self.example}; got {value!r}."
            )
        return {str(key): self.each.check(f"{name}[{key!r}]", item) for key, item in value.items()}

    def parse(self, word: str) -> tuple[str, object]:
        column, _, value = word.rpartition("=")
        if not column:
            raise ValueError(f"a column and its value, as {self.example}")
        return column, self.each.parse(value)

    def from_words(self, words: Sequence[str]) -> dict[str, object]:
        return dict(map(self.parse, words))

    def to_words(self, value: Any) -> list[str]:
        return [f"{column}={self.each.to_words(item)[0]}" for column, item in value.items()]


class WordOr(Kind):
    """A special word such as "auto", or else a value of another kind."""

    def __init__(self, word: str, other: Kind) -> None:
        self.word = word
        self.accumulates = other.accumulates
        self.other = other
        self.metavar = other.metavar

    @property
    def words(self) -> Words:
        return self.other.words

    def check(self, name: str, value: object) -> object:
        if isinstance(value, str) and value == self.word:
            return value
        return self.other.check(name, value)

    def parse(self, word: str) -> object:
        return self.from_words([word])

    def from_words(self, words: Sequence[str]) -> object:
        if list(words) == [self.word]:
            return self.word
        try:
            return self.other.from_words(words)
        except ValueError as error:
            raise ValueError(f"{error}, or {self.word}") from None

    def to_words(self, value: Any) -> list[str]:
        return [value] if isinstance(value, str) else self.other.to_words(value)


class SwitchOr(Kind):
    """True, False or a value of another kind, typed as `--name`, `--no-name` or `--name VALUE`."""

    def __init__(self, other: Kind) -> None:
        self.other = other
        self.metavar = other.metavar

    @property
    def words(self) -> Words:
        return "optional"

    @property
    def is_path(self) -> bool:
        return self.other.is_path

    def check(self, name: str, value: object) -> object:
        if not isinstance(value, str | os.PathLike):
            return switch(name, value)
        try:
            return self.other.check(name, value)
        except OptionError as error:
            raise OptionError(f"{error} It may also be True or False.") from None

    def parse(self, word: str) -> object:
        return self.other.parse(word)
