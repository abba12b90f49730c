"""Usage errors that say what was probably meant."""

import argparse
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NoReturn

BAD_INPUT = 2
_FILES_AFTER_VALUES = "files_after_values"


class Parser(argparse.ArgumentParser):
    """Fails with one line, as any other bad input does."""

    def error(self, message: str) -> NoReturn:
        self.exit(BAD_INPUT, f"Error: {message.removesuffix('.')}. See '{self.prog} --help'.\n")


class CommandParser(Parser):
    """Refuses its own stray words, which argparse would leave to the parser of all commands."""

    def parse_known_args(self, *words: Any, **options: Any) -> Any:
        arguments, strays = super().parse_known_args(*words, **options)
        if strays:
            self.error(self._advice(strays[0]))
        if after_values := vars(arguments).pop(_FILES_AFTER_VALUES, None):
            arguments.files = [*arguments.files, *after_values]
        return arguments, strays

    def _advice(self, word: str) -> str:
        known = [flag for action in self._actions for flag in action.option_strings]
        if word.startswith("-"):
            option = word.partition("=")[0]
            return f"There is no option {option}.{hint(option, known)}"
        if "--data" in known and Path(word).exists():
            return f"Pass {word!r} after --data"
        return (
            f"{word!r} belongs to no option. Put any files together, straight after the command, "
            "and quote a name that has spaces"
        )


class ValuesBeforeFiles(argparse.Action):
    """An option that takes a varying number of words, and hands back the files that follow them."""

    def split(self, words: list[str]) -> tuple[object, list[str]]:
        """The option's value, and the words that are left."""
        raise NotImplementedError

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        values: str | Sequence[str] | None,
        option_string: str | None = None,
    ) -> None:
        try:
            value, files = self.split(list(values or ()))
        except argparse.ArgumentTypeError as error:
            raise argparse.ArgumentError(self, str(error)) from None
        setattr(namespace, self.dest, value)
        vars(namespace).setdefault(_FILES_AFTER_VALUES, []).extend(files)


def hint(word: str, known: Sequence[str]) -> str:
    """A sentence that names the nearest known word, if one is near."""
    nearest = get_close_matches(word.lower(), known, n=1, cutoff=0.75)
    return f" Perhaps you meant {nearest[0]}." if nearest else ""
