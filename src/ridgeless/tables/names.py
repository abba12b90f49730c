"""Matching of the names that a user types to the columns of a table."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches

from ridgeless.errors import OptionError
from ridgeless.tables.headings import key
from ridgeless.tables.sheets import ENCODING_ADVICE, UNDECODED
from ridgeless.words import listing


def find_place(spellings: Sequence[Sequence[str]], name: str) -> int:
    """The index of the column that `name` means. Each has its name first, then other spellings."""
    names = [each[0] for each in spellings]
    for same in (str, str.casefold, key):
        found = [at for at, each in enumerate(spellings) if same(name) in map(same, each)]
        if found:
            break
    found = found or [
        at for at, each in enumerate(spellings) if any(s.startswith(f"{name}#") for s in each)
    ]
    if len(found) == 1:
        return found[0]
    if found:
        raise OptionError(
            f"{len(found)} columns are named {name!r}. Write "
            f"{' or '.join(repr(names[at]) for at in found)}."
        )
    nearest = get_close_matches(name, names, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    if any(UNDECODED in name for name in names):
        hint += f" Some headings have undecodable characters. {ENCODING_ADVICE}."
    raise OptionError(f"No column is named {name!r}.{hint} The columns are: {listing(names)}.")


def split_names(names: Iterable[str], headings: Iterable[str]) -> list[str]:
    """The names, with ``a,b`` split in two unless a heading is spelt that way."""
    known = set(map(key, headings))
    parts = (part for name in names for part in ([name] if key(name) in known else name.split(",")))
    return [part.strip() for part in parts]
