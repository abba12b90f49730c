"""Screening a long table for columns that hold identifiers, dates or the future."""

from dataclasses import replace

from ridgeless.data.checks.screening import future_columns
from ridgeless.data.stocks.assembly import PanelInputs, assemble
from ridgeless.data.stocks.panel import StockPanel
from ridgeless.errors import InputError, Note, warn
from ridgeless.tables.headings import key
from ridgeless.words import listing, option


def screened(
    inputs: PanelInputs, names: list[str], trusted: set[str | None]
) -> tuple[StockPanel, list[str]]:
    """The panel without such columns, unless the user named them, and notes on them."""
    named = {key(part) for name in inputs.options.characteristics for part in name.split(",")}
    unvetted = {name for name in names if key(name) not in named}
    panel, identifiers = assemble(inputs, names, unvetted - trusted)
    future, suspects, strong = future_columns(panel)
    # A size or a past return may foretell returns, but is not made of later ones.
    suspects |= {name: future.pop(name) for name in list(future) if name in trusted}
    dropped = [name for name in future if name in unvetted]
    notes: list[str] = []
    if identifiers:
        message = f"Left out for only dating or numbering the stocks: {listing(identifiers)}."
        notes.append(Note(message, "left_out"))
    if dropped:
        message = (
            f"Left out for containing next period's return: {listing(dropped)}. To use a column "
            f"all the same, name it in {option('characteristics')}."
        )
        notes.append(warn("leak", message))
    doubted = strong | suspects | {n: value for n, value in future.items() if n not in dropped}
    if doubted:
        shown = listing(f"{name} ({correlation:+.2f})" for name, correlation in doubted.items())
        message = (
            f"Suspiciously high rank correlation with next period's return: {shown}. Check that "
            "each was known at the end of its row's period."
        )
        notes.append(warn("leak", message))
    if identifiers or dropped:
        del panel  # They had a say in which rows are in, so start again, in the same memory.
        names = [name for name in names if name not in (*identifiers, *dropped)]
        if not names and inputs.options.scores is None:
            raise InputError(
                f"No characteristic is left. {' '.join(notes)} Or pass {option('past_returns')}."
            )
        panel = assemble(inputs, names)[0]
    counts = {"future_characteristics": len(future) - len(dropped), "suspects": len(suspects)}
    return replace(panel, counts=panel.counts | counts, suspects=doubted), notes
