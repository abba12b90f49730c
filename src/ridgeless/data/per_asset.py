"""Several targets among a user's columns, and the predictors that each has to itself."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase

import pandas as pd

from ridgeless.data.columns import WELCH_GOYAL, Column, find, find_all
from ridgeless.data.options import ReadOptions
from ridgeless.data.own_past import own_past, while_live
from ridgeless.data.sampling import Calendar, sample
from ridgeless.errors import InputError
from ridgeless.words import listing

# In a predictor's name, this stands for each target's heading.
SLOT = "{}"


def find_targets(columns: Sequence[Column], options: ReadOptions) -> list[Column]:
    """The columns named. A pattern passes over those that the options give another role."""
    found = []
    for name in options.targets:
        if not _is_pattern(name) or any(name in (c.name, c.heading) for c in columns):
            found += find_all(columns, [name])
            continue
        roles = [*options.exclude, *options.predictors, *filter(None, [options.risk_free])]
        taken = find_all(columns, [role for role in roles if SLOT not in role])
        taken += [
            c for c in columns for r in roles if SLOT in r and _matches(c, r.replace(SLOT, "*"))
        ]
        free = [c for c in columns if c.is_data and c not in taken and c.file != WELCH_GOYAL]
        if not (matches := [column for column in free if _matches(column, name)]):
            raise InputError(
                f"No column matches {name!r}. The columns that could be targets: "
                f"{listing(column.name for column in free)}."
            )
        found += matches
    return list(dict.fromkeys(found))


def blank_matches(targets: Sequence[Column], options: ReadOptions) -> list[Column]:
    """The targets without a value that a pattern brought in, unless no other target is left."""
    patterns = list(filter(_is_pattern, options.targets))
    blank = [c for c in targets if any(_matches(c, p) for p in patterns) and c.values().empty]
    return blank if len(blank) < len(targets) else []


def slot_columns(
    columns: Sequence[Column], targets: Sequence[Column], options: ReadOptions
) -> dict[str, dict[str, Column]]:
    """By target, the column behind each predictor whose name has a slot."""
    slotted = [name for name in options.predictors if SLOT in name]
    return {
        target.name: {name: find(columns, name.replace(SLOT, target.heading)) for name in slotted}
        for target in targets
    }


def own_predictors(
    returns: pd.DataFrame,
    shared: pd.DataFrame,
    slots: Mapping[str, Mapping[str, Column]],
    calendar: Calendar,
    options: ReadOptions,
    add_return: bool,
) -> dict[str, pd.DataFrame]:
    """Each target's momentum if asked for, its own columns, the shared ones, and its return."""
    momentum = own_past(returns) if options.own_past else {}
    tables = {}
    for target, own in slots.items():
        values = {
            name: sample(column.values(), calendar, options.lags.get(name, 0)).values
            for name, column in own.items()
        }
        parts = [momentum.get(target), pd.DataFrame(values, shared.index), shared]
        parts += [returns[target].rename("past_return")] * add_return
        tables[target] = while_live(pd.concat(parts, axis=1), returns[target])
    return tables


def _is_pattern(name: str) -> bool:
    return "*" in name or "?" in name


def _matches(column: Column, pattern: str) -> bool:
    # Brackets are common in headings, so they stand for themselves.
    pattern = pattern.casefold().replace("[", "[[]")
    return any(fnmatchcase(name.casefold(), pattern) for name in column.spellings)
