"""Publishers' files, from a folder or else by cached download."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import cast

from ridgeless.data.public.download import Parsed, fetch
from ridgeless.errors import FileError, InputError
from ridgeless.files import read_bytes


@dataclass(frozen=True)
class Publication:
    """A file. The environment's `variable` overrides `url`, in which `{}` stands for `key`."""

    file: str
    publisher: str
    url: str
    variable: str
    key: str = ""

    def address(self, url: str | None = None) -> str:
        return (url or os.environ.get(self.variable) or self.url).replace("{}", self.key)


class Sources:
    """With a folder, files are found in it by name, at any depth, and nothing is downloaded."""

    def __init__(self, folder: str | os.PathLike[str] | None) -> None:
        self._parsed: dict[tuple[Publication, object], object] = {}
        self.folder = None if folder is None else Path(folder).expanduser()
        if self.folder is not None and not self.folder.is_dir():
            raise FileError(
                f"{folder} is not a folder. Name the folder that holds the publishers' files, or "
                "leave it out to download them."
            )

    def find(self, file: str) -> Path | None:
        """The file of this name, in any letter case, that lies nearest the top of the folder."""
        return self._paths.get(file.lower())

    def read(self, publication: Publication, parse: Callable[[bytes], Parsed]) -> Parsed:
        """Parse a file, once for each `parse`. Any failure says where to get it by hand."""
        if (publication, parse) not in self._parsed:
            self._parsed[publication, parse] = self._read(publication, parse)
        return cast(Parsed, self._parsed[publication, parse])

    def _read(self, publication: Publication, parse: Callable[[bytes], Parsed]) -> Parsed:
        file = publication.file
        by_hand = f"Get {file} from {publication.publisher} and put it in the folder for --data."
        if self.folder is None:
            by_hand += f" If it has moved, set {publication.variable} to its address."
            return fetch(publication.address(), parse, name=file, by_hand=by_hand, grows=True)
        if (path := self.find(file)) is None:
            raise FileError(f"There is no {file} in {self.folder}. {by_hand}")
        try:
            return parse(read_bytes(path))
        except InputError as error:
            raise FileError(f"Could not use {path}. {error} {by_hand}") from None

    @cached_property
    def _paths(self) -> dict[str, Path]:
        walk = os.walk(self.folder, followlinks=True) if self.folder else ()
        paths = [Path(folder, name) for folder, _, names in walk for name in names]
        paths.sort(key=lambda path: (len(path.parts), path), reverse=True)
        return {path.name.lower(): path for path in paths}
