"""Selection of several targets, and of the predictors that each target has to itself."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from ridgeless.data.checks import headings
from ridgeless.data.columns import BAR_FIELDS, WELCH_GOYAL, Column, find, find_all, matches
from ridgeless.data.options import ReadOptions
from ridgeless.data.own_past import own_past, while_live
from ridgeless.data.predictors import predictor_values
from ridgeless.data.sampling import for_one_asset, sample
from ridgeless.data.target import Target
from ridgeless.errors import OptionError
from ridgeless.tables.headings import key
from ridgeless.words import listing

# In a predictor's name, this stands for each target's heading.
PLACEHOLDER = "{}"
_CLOSES = BAR_FIELDS[:2]


@dataclass(frozen=True)
class Templates:
    """Predictors such as ``carry_{}``, of which each target has its own column."""

    names: list[str]
    by_target: dict[str, dict[str, Column]]
    spellings: dict[str, str]  # What an option may call a template, and the template's name.
    reserved: list[Column]  # Not shared unless named, since they belong to one asset.

    @property
    def columns(self) -> list[Column]:
        return [column for own in self.by_target.values() for column in own.values()]


def find_targets(columns: Sequence[Column], options: ReadOptions) -> list[Column]:
    """The target columns. A pattern skips the columns to which the options give another role."""
    found = []
    for name in options.targets:
        if any(name in (c.name, c.heading) for c in columns):
            found += find_all(columns, [name])
        elif _is_pattern(name):
            found += _pattern_targets(columns, name, options)
        elif assets := [c for c in columns if c.asset and key(c.field) == key(name.split(":")[-1])]:
            excluded = {key(part) for each in options.exclude for part in each.split(",")}
            found += [c for c in assets if excluded.isdisjoint(map(key, (c.name, c.asset or "")))]
        else:
            found += find_all(columns, [name])
    return list(dict.fromkeys(found))


def _pattern_targets(columns: Sequence[Column], pattern: str, options: ReadOptions) -> list[Column]:
    roles = [*options.exclude, *options.predictors, *filter(None, [options.risk_free])]
    templated = [role for role in roles if _is_template(role, columns)]
    measures = {column.measure for column in columns}
    taken = find_all(columns, [r for r in roles if r not in templated and r not in measures])
    taken += [
        c for c in columns for role in templated if matches(c, role.replace(PLACEHOLDER, "*"))
    ]
    taken += [column for column in columns if column.measure in roles]
    free = [c for c in columns if c.is_data and c not in taken and c.file != WELCH_GOYAL]
    found = [column for column in free if matches(column, pattern)]
    if not found:
        raise OptionError(
            f"No column matches {pattern!r}. The columns that could be targets: "
            f"{listing(column.name for column in free)}."
        )
    # Of a ticker's open, high, low, close and volume, only the close can be traded.
    fields = {key(column.field) for column in found}
    if close := next((name for name in _CLOSES if name in fields), None):
        return [c for c in found if key(c.field) == close or key(c.field) not in BAR_FIELDS]
    return found


def blank_matches(targets: Sequence[Column], options: ReadOptions) -> list[Column]:
    """The targets with under two values that were not named, unless no other target is left."""
    patterns = list(filter(_is_pattern, options.targets))
    unnamed = [c for c in targets if c.asset or any(matches(c, p) for p in patterns)]
    blank = [c for c in unnamed if not c.is_text and c.table.values[c.heading].count() < 2]
    return blank if len(blank) < len(targets) else []


def find_templates(
    columns: Sequence[Column], targets: Sequence[Column], options: ReadOptions
) -> Templates:
    """The templates that the options name, or else a long table's other columns."""
    assets = {target.name: target.asset or target.heading for target in targets}
    own_measures = {target.measure for target in targets}
    measured: dict[str, dict[str, Column]] = {}
    for column in columns:
        if column.measure and column.asset:
            measured.setdefault(column.measure, {})[column.asset] = column
    # One target is forecast from the other assets too, as it is in a wide table.
    is_panel = len(targets) > 1 or any(target.name == target.asset for target in targets)
    measured = {
        measure: by_asset
        for measure, by_asset in measured.items()
        if is_panel and not by_asset.keys().isdisjoint(assets.values())
    }
    reserved = [column for by_asset in measured.values() for column in by_asset.values()]
    if len(targets) == 1:
        reserved = [column for column in reserved if column.measure not in own_measures]
    measures = {
        f"{measure}_{PLACEHOLDER}": measure for measure in measured if measure not in own_measures
    }
    spellings = {measure: name for name, measure in measures.items()}
    spellings |= {name: name for name in measures}
    spellings |= {name: name for name in options.predictors if _is_template(name, columns)}
    if options.predictors:
        names = [spellings[name] for name in options.predictors if name in spellings]
        reserved = []
    else:
        names = [
            name
            for name, measure in measures.items()
            if key(measure) not in BAR_FIELDS and not headings.is_later_return(measure)
        ]
    excluded = {spellings.get(name) for name in options.exclude}
    names = [name for name in dict.fromkeys(names) if name not in excluded]
    by_target: dict[str, dict[str, Column]] = {target: {} for target in assets}
    for name in names:
        for target, asset in assets.items():
            if name not in measures:
                by_target[target][name] = find(columns, name.replace(PLACEHOLDER, asset))
            elif asset in measured[measures[name]]:
                by_target[target][name] = measured[measures[name]][asset]
    return Templates(names, by_target, spellings, reserved)


def own_predictors(
    returns: pd.DataFrame,
    shared: pd.DataFrame,
    templates: Templates,
    transforms: Mapping[Column, str],
    target: Target,
    options: ReadOptions,
    add_return: bool,
) -> dict[str, pd.DataFrame]:
    """Each target's momentum if asked for, its own columns, the shared ones, and its return."""
    momentum = own_past(returns) if options.own_past else {}
    lags = {
        templates.spellings[n]: lag for n, lag in options.lags.items() if n in templates.spellings
    }
    tables = {}
    for name in returns.columns:
        calendar = target.calendar_of(name)
        own = pd.DataFrame(index=shared.index, columns=templates.names, dtype=float)
        for template, column in templates.by_target[name].items():
            values = predictor_values(column, transforms.get(column), calendar, options)
            if len(values) > 1:
                found = sample(values, calendar, lags.get(template, 0), fill=True)
                own[template] = for_one_asset(found, target.returns[name].notna()).values
        parts = [momentum.get(name), own, shared]
        if add_return:
            parts.append(returns[name].rename("past_return"))
        table = while_live(pd.concat(parts, axis=1), returns[name])
        # An asset without any carry is still forecast from its other predictors.
        lacking = [template for template in templates.names if own[template].isna().all()]
        tables[name] = table.drop(columns=lacking) if len(lacking) < table.shape[1] else table
    return tables


def _is_pattern(name: str) -> bool:
    return "*" in name or "?" in name


def _is_template(name: str, columns: Sequence[Column]) -> bool:
    return PLACEHOLDER in name and not any(
        name in (column.name, column.heading) for column in columns
    )
