"""The kind of an option that takes one number for all assets, or one for each."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from ridgeless.options.kinds import Kind, Number, is_name

_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".parquet", ".pq", ".gz", ".zip")


@dataclass(frozen=True, eq=False, repr=False)
class AssetValues:
    """An option's numbers as a table of dates by assets, and the `source` that a user named.

    `assets_so_far` counts, by date, the assets that have had a return. It is None until the table
    has been matched with the returns.
    """

    source: object
    table: Any
    assets_so_far: Any = None

    def __repr__(self) -> str:
        if isinstance(self.source, str):
            return PurePath(self.source).name
        return str(self.source) if isinstance(self.source, float) else "by asset"


@dataclass(frozen=True)
class NumberByAsset(Kind):
    """A number, a number for each asset, a file of those, a column's name, or a dated table."""

    number: Number
    metavar: str = "X|FILE|COLUMN"

    def names_path(self, value: object) -> bool:
        return isinstance(value, str) and value.lower().endswith(_TABLE_SUFFIXES)

    def check(self, name: str, value: Any) -> object:
        if isinstance(value, os.PathLike):
            value = os.fspath(value)
        if isinstance(value, AssetValues) or self._is_name(value):
            return value
        if hasattr(getattr(value, "index", None), "year") or hasattr(value, "columns"):
            return AssetValues(None, value)
        if hasattr(value, "items"):
            return {str(k): self.number.check(f"{name}[{k!r}]", v) for k, v in value.items()}
        return self.number.check(name, value)

    def stored(self, value: object) -> object:
        return (value.source or value) if isinstance(value, AssetValues) else value

    def parse(self, word: str) -> object:
        if "=" in word and not self.names_path(word):
            pairs = (pair.rpartition("=") for pair in word.split(","))
            return {asset: self.number.parse(number) for asset, _, number in pairs}
        return word if self._is_name(word) else self.number.parse(word)

    def to_words(self, value: Any) -> list[str]:
        if isinstance(value, Mapping):
            return [",".join(f"{asset}={number}" for asset, number in value.items())]
        return [str(value)]

    def _is_name(self, value: object) -> bool:
        return self.names_path(value) or (isinstance(value, str) and is_name(value))
