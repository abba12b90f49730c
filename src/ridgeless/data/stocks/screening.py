"""A long table's panel, without the columns whose values give them away."""

import warnings
from dataclasses import replace

from ridgeless.data.checks.screening import SUSPICION, future_columns
from ridgeless.data.stocks.assembly import Ingredients, assemble
from ridgeless.data.stocks.panel import StockPanel
from ridgeless.errors import InputError, RidgelessWarning
from ridgeless.tables.headings import key
from ridgeless.words import listing, option


def screened(
    parts: Ingredients, names: list[str], trusted: set[str | None]
) -> tuple[StockPanel, list[str]]:
    """The panel without the columns whose values give them away, unless the user named them."""
    named = {key(part) for name in parts.options.characteristics for part in name.split(",")}
    unvetted = {name for name in names if key(name) not in named}
    panel, identifiers = assemble(parts, names, unvetted - trusted)
    future, suspects = future_columns(panel)
    # A size or a past return may foretell returns, but is not made of later ones.
    suspects |= {name: future.pop(name) for name in list(future) if name in trusted}
    dropped = [name for name in future if name in unvetted]
    notes = []
    if identifiers:
        notes.append(f"Left out for only dating or numbering the stocks: {listing(identifiers)}.")
    if dropped:
        notes.append(
            f"Left out for containing next period's return: {listing(dropped)}. To use a column "
            f"all the same, name it in {option('characteristics')}."
        )
        warnings.warn(notes[-1], RidgelessWarning, stacklevel=4)
    if doubted := suspects | {name: r for name, r in future.items() if name not in dropped}:
        shown = listing(f"{name} ({correlation:+.2f})" for name, correlation in doubted.items())
        notes.append(
            f"{SUSPICION}: {shown}. Check that each was known at the end of its row's period."
        )
        warnings.warn(notes[-1], RidgelessWarning, stacklevel=4)
    if identifiers or dropped:
        del panel  # They had a say in which rows are in, so start again, in the same memory.
        if not (names := [name for name in names if name not in (*identifiers, *dropped)]):
            raise InputError(
                f"No characteristic is left. {' '.join(notes)} Or pass {option('past_returns')}."
            )
        panel = assemble(parts, names)[0]
    counts = {"future_characteristics": len(future) - len(dropped), "suspects": len(suspects)}
    return replace(panel, counts=panel.counts | counts), notes
