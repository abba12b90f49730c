"""The role of each column of a long table: a key, the target, a characteristic and so on."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from ridgeless.data.checks import headings
from ridgeless.data.stocks.options import PanelOptions
from ridgeless.data.stocks.past import PAST_NAMES
from ridgeless.errors import InputError
from ridgeless.tables.headings import key, typed_keys
from ridgeless.tables.records import Records
from ridgeless.words import listing, option


@dataclass(frozen=True)
class Roles:
    """The heading of the column in each role, as the table spells it."""

    date: str
    id: str
    target: str
    is_lead: bool
    risk_free: str | None
    market_value: str | None
    price: str | None
    shares: str | None
    delisting_return: str | None
    delisting_code: str | None


def find_keys(records: Records, options: PanelOptions, source: object) -> tuple[str, str]:
    """The headings of the dates and the identifiers."""
    levels = []
    if isinstance(source, pd.DataFrame) and source.index.nlevels == 2:
        levels = [f"level_{at}" if n is None else str(n) for at, n in enumerate(source.index.names)]
    date = records.date_heading()
    if date is None:
        raise InputError(
            f"Name the column of dates with {option('date')}: {listing(records.names)}."
        )
    others = [level for level in levels if level != date]
    if options.id is None and len(others) != 1:
        raise InputError(f"Name the stocks' column with {option('id')}: {listing(records.names)}.")
    return date, records.find(others[0] if options.id is None else options.id)


def find_roles(records: Records, options: PanelOptions, date: str, identifier: str) -> Roles:
    """The columns that the options name, and those whose headings are well known."""
    if options.target is None:
        names = listing(name for name in records.names if name not in (date, identifier))
        raise InputError(f"Name the column of returns with {option('target')}: one of {names}.")
    target = records.find(options.target)
    if len({date, identifier, target}) < 3:
        raise InputError(
            f"The dates ({date!r}), the identifiers ({identifier!r}) and the target ({target!r}) "
            "must be three different columns."
        )
    is_lead = options.lead
    if is_lead is None:
        is_lead = headings.says_lead(target) and not options.prices
    if is_lead and (options.delisting_return or options.delisting_code):
        raise InputError(
            "A target that is next period's return must have any delisting return in it already. "
            f"Leave out {option('delisting_return')} and {option('delisting_code')}."
        )
    is_asked = bool(options.delistings or options.delisting_return or options.delisting_code)
    lacks_delistings = is_asked or key(target) in headings.BEFORE_DELISTING
    lacks_delistings &= not is_lead and options.delistings is not False
    # Beside a lead target, a price may be excluded for dating from the end of that return.
    excluded = headings.matching([*records.names, *PAST_NAMES], options.exclude) if is_lead else []
    found: dict[str, str | None] = {}
    for role in headings.ROLES:
        name = getattr(options, role)
        if name:
            found[role] = records.find(name)
        elif role.startswith("delisting") and not lacks_delistings:
            found[role] = None
        else:
            name = headings.default_for(role, records.names)
            # A price shows who can be held only in CRSP's own layout: elsewhere it may be a rank.
            is_crsp = any(key(heading) in ("shrout", "mthret") for heading in records.names)
            is_usable = name and not records.is_text(name) and (role != "price" or is_crsp)
            is_excluded = role in ("price", "shares") and name in excluded
            found[role] = name if is_usable and not is_excluded else None
    if options.shares and not found["price"]:
        raise InputError(f"{option('shares')} needs a {option('price')} to give a market value.")
    risk_free = records.find(options.risk_free) if options.risk_free else None
    return Roles(date, identifier, target, is_lead, risk_free, **found)


def own_characteristics(
    records: Records, roles: Roles, options: PanelOptions
) -> tuple[list[str], list[str]]:
    """The columns that are characteristics unless others are named, and notes on the rest."""
    taken = [roles.date, roles.id, roles.target, roles.risk_free]
    taken += [roles.delisting_return, roles.delisting_code]
    taken += records.date_parts(roles.date)
    reasons: dict[str, list[str]] = {}
    usable = []
    for name in (name for name in records.names if name not in taken):
        if headings.holds_future(name):
            reasons.setdefault("holding what was known only later", []).append(name)
        elif headings.is_label(name) or headings.is_rate(name):
            reasons.setdefault("being identifiers, codes, dates or rates", []).append(name)
        elif records.is_text(name):
            reasons.setdefault("holding text", []).append(name)
        else:
            usable.append(name)
    notes = [f"Left out for {reason}: {listing(names)}." for reason, names in reasons.items()]
    return usable, [] if options.characteristics else notes


def wants_past(usable: Sequence[str], roles: Roles, options: PanelOptions) -> bool:
    """Whether to add the characteristics of past returns."""
    if options.past_returns is not None:
        return options.past_returns
    basic = (roles.market_value, roles.price, roles.shares)
    is_basic = (n in basic or key(n) in (*headings.BEFORE_DELISTING, "mthretx") for n in usable)
    return all(is_basic) and not options.characteristics and options.scores is None


def choose_characteristics(
    usable: Sequence[str], others: Sequence[str], added: Sequence[str], options: PanelOptions
) -> list[str]:
    """The characteristics that the options leave.

    A pattern matches only `usable` columns; the `others` must be named in full. The `added` ones
    are in unless they are excluded, or some of them are named.
    """
    every = list(dict.fromkeys([*usable, *others, *added]))
    # Each gets its random weights by place, so the order of the columns must not decide that.
    chosen = sorted(usable, key=_natural_order)
    if options.characteristics:
        exact = typed_keys(options.characteristics)
        matches = headings.matching(sorted(every, key=_natural_order), options.characteristics)
        chosen = [name for name in matches if name not in others or key(name) in exact]
    if not set(chosen) & set(added) - set(usable):
        chosen += [name for name in added if name not in chosen]
    excluded = headings.matching(every, options.exclude)
    chosen = [name for name in chosen if name not in excluded]
    if not chosen and options.scores is None:
        raise InputError(f"No characteristic is left. Add one, or pass {option('past_returns')}.")
    return chosen


def _natural_order(name: str) -> str:
    """A key that puts x2 before x10, in any letter case."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold())
