"""Rules that tell from a column's name whether it holds later returns or log returns.

The rules are narrow, since "Lead" is also a metal and "future" a contract, and a target that is
moved by mistake would be forecast from its own period.
"""

import re
from collections.abc import Hashable, Iterable

from ridgeless.tables.headings import spaced_words
from ridgeless.words import listing

_RETURN = r"(r|ret|rets|return|returns|retx|exret|logret|lret)"
_FILLER = r"(log|ln|exc|excess|total|1|one|d|w|m|q|day|week|month|quarter|period)"
_LATER = r"(next|nxt|ahead|fwd|forward|future|lead|t \+ \d+|tp \d+)"
_SURELY_LATER = r"\b(next (day|week|month|quarter|period|ret|returns?)|ahead|t \+ \d+|lead \d+)\b"
_ENDS_LATER = rf"\b{_RETURN}( {_FILLER}| \d+)* (next|nxt|fwd|forward)\b"
# `ridgeless.read` adds these words to the name of a target that it has converted.
REALISED = "realised"
SIMPLE = "simple"


def is_next_return(name: Hashable) -> bool:
    """Whether the name says that a row holds a later period's return, as ``ret_next`` does."""
    words = _words(name)
    if REALISED in words or not re.search(rf"\b{_RETURN}\b", words):
        return False
    says_no_more = re.fullmatch(rf"(({_RETURN}|{_FILLER}|{_LATER}|\d+) )+", f"{words} ")
    if says_no_more:
        return bool(re.search(rf"\b{_LATER}\b", words))
    return bool(re.search(f"{_SURELY_LATER}|{_ENDS_LATER}", words))


def is_later_return(name: Hashable) -> bool:
    """Whether a predictor of this name is a return that was not yet known at its date."""
    words = _words(name)
    if REALISED in words or re.search(r"\b(expected|exp|forecast|predicted|pred|lag)", words):
        return False
    return is_next_return(name) or bool(re.search(rf"\b(fwd|forward) {_RETURN}\b", words))


def is_log_return(name: Hashable) -> bool:
    """Whether the name says that a column holds log returns."""
    words = _words(name)
    says_log = re.search(rf"\b(d?log|d?ln|logarithmic)\b|\b(log|ln|l){_RETURN}\b(?<!\blr)", words)
    # LOG and LN are also a ticker and an exchange's code, as in "VOD LN Equity".
    is_ticker = re.search(r"\b(LN|LOG)\b", str(name)) and not re.search(rf"\b{_RETURN}\b", words)
    return bool(says_log) and not is_ticker and SIMPLE not in words


def later_returns_note(names: Iterable[str]) -> str:
    """The message that these predictors are left out."""
    return (
        f"Left out for being named as later returns: {listing(names)}. Rename any that was known "
        "at its date."
    )


def _words(name: Hashable) -> str:
    """The name's words, with run-together ones such as ``nextret`` taken apart."""
    words = spaced_words(str(name))
    words = re.sub(r"\b(next|fwd|forward|lead)(ret|returns?)\b", r"\1 \2", words)
    return re.sub(r"\b(ret|return)(next|fwd|lead|log)\b", r"\1 \2", words)
