"""What a heading says about its column.

The rules for dated tables are narrower than those for panels of stocks, since "Lead" is also a
metal and "future" a contract, and a target that is moved by mistake would be forecast from its own
period.
"""

import re
from collections.abc import Hashable, Iterable, Sequence
from fnmatch import fnmatchcase

from ridgeless.errors import OptionError
from ridgeless.tables.headings import key, spaced_words
from ridgeless.tables.names import find_place, split_names
from ridgeless.words import listing

# The headings that each role has by default, the likeliest first.
ROLES = {
    "market_value": (
        *("me", "mthcap", "dlycap", "marketequity", "marketcap", "mktcap", "marketvalue"),
        *("mcap", "mvel1", "marketcapitalization", "marketcapitalisation"),
    ),
    "price": ("prc", "mthprc", "dlyprc"),
    "shares": ("shrout",),
    "delisting_return": ("dlret",),
    "delisting_code": ("dlstcd",),
}
# CRSP's newer MthRet has the delisting return in it already.
BEFORE_DELISTING = ("ret", "retx")
# Negative where CRSP gives the mean of bid and ask.
SIGNED_PRICES = (*ROLES["price"], "altprc", "bidlo", "askhi", "openprc")

_RETURN = r"(r|ret|rets|return|returns|retx|exret|logret|lret)"
_FILLER = r"(log|ln|exc|excess|total|1|one|d|w|m|q|day|week|month|quarter|period)"
_LATER = r"(next|nxt|ahead|fwd|forward|future|lead|t \+ \d+|tp \d+)"
_SURELY_LATER = r"\b(next (day|week|month|quarter|period|ret|returns?)|ahead|t \+ \d+|lead \d+)\b"
_ENDS_LATER = rf"\b{_RETURN}( {_FILLER}| \d+)* (next|nxt|fwd|forward)\b"
# `ridgeless.read` adds these words to the name of a target that it has converted.
REALISED = "realised"
SIMPLE = "simple"
_LEAD = re.compile(
    rf"\b{_LATER}\b(?! (p ?e|eps|earnings|yield|rate)\b)|\bt ?\+ ?\d|\btp \d|^r \d+ m usd$"
    r"|^(\d+ d|period \d+)$"  # Alphalens' forward returns.
)
# What CRSP and Jensen, Kelly and Pedersen record later: delistings, and factors for later splits.
_HINDSIGHT = re.compile(
    r"dl(ret|retx|prc|amt|stcd|pdt|stdt)|del(ret|dtprc|nextprc|divamt)|nw(perm|comp)|acperm|accomp"
    r"|cfac(pr|shr)|(mth|dly)cumfac(pr|shr)|adjfct|adj(usted)?close|hexcd|hsiccd|hsicmg|hsicig"
)
_LABELS = re.compile(
    r"l?perm(no|co)|gvkey|l?iid|(n|hdr)?cusip\d?|cik|sedol|isin|figi|ticker|issuno|compno|secid"
    r"|index|level\d|row(num(ber)?)?|n?sic(cd|h|\d)?|naics|gics|gsector|ggroup|gind|gsubind|ff\d\d"
    r"|sector|industry|(crsp)?(exchcd|shrcd)|comp(exchg|tpci)|exchg|distcd|trtscd|nmsind|nsdinx"
    r"|obsmain|exchmain|primarysec|common|source(crsp)?|bidask|retlagdif|fx|sizegrp"
    r"|eom|f?year|yyyy(mm(dd)?)?|ym|month|quarter|day|period|time|.*date|(mth|dly).*(dt|flg)"
    r"|(alt)?prcdt|(name|namee|nameen|nameend|next|dclr|pay|rcrd|ex|shrs|shrend|link|linkend)dt"
    r"|shrflg|[ve]wret[dx]|sprtrn"
)
_LABEL_WORD = re.compile(r"\b(id|identifier|code|key|dt|date)$|^id\b")
_YIELD = re.compile(
    r"^(dgs|gs|dtb|tb|dfii) \d+( mo| ms| wk)?$|^(riflgfc|irltlt|ir \d tib|sveny|t \d+ y)"
    r"|^(d?fedfunds|dff|effr|tbl|lty|d?aaa|d?baa|tnx|tyx|fvx|irx)$|^(us|de|gb|jp)? ?\d+ (y|yr)$"
    r"|(?<!high )\b(yields?|yld|ytm)\b|\b(sofr|sonia|libor|euribor)\b"
    r"|\b(interest|policy|funds|bill|swap|treasury) rates?\b"
)
_CONTRACT = re.compile(r"\b(contract|expiry|expiration|delivery|maturity|symbol|ticker)\b")
_RATE = re.compile(r"rf|rfree|riskfree(rate)?")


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


def says_lead(heading: str) -> bool:
    """Whether a column of a panel, of any kind, belongs to a later period by its heading."""
    return is_next_return(heading) or bool(_LEAD.search(_words(heading)))


def says_yield(heading: str) -> bool:
    """Whether the heading names a yield or an interest rate."""
    return bool(_YIELD.search(spaced_words(heading)))


def says_contract(heading: str) -> bool:
    """Whether the heading names a contract or its expiry."""
    return bool(_CONTRACT.search(spaced_words(heading)))


def holds_future(heading: str) -> bool:
    """Whether the heading names something that was not known at its date."""
    return says_lead(heading) or bool(_HINDSIGHT.fullmatch(key(heading)))


def is_label(heading: str) -> bool:
    """Whether it names an identifier, a code, a flag or a date, which are not quantities."""
    return bool(_LABELS.fullmatch(key(heading)) or _LABEL_WORD.search(spaced_words(heading)))


def is_rate(heading: str) -> bool:
    """Whether the heading names the risk-free rate."""
    return bool(_RATE.fullmatch(key(heading)))


def default_for(role: str, headings: Iterable[str]) -> str | None:
    """The heading that has this role by default, if there is one."""
    by_key = {key(heading): heading for heading in headings}
    return next((by_key[name] for name in ROLES[role] if name in by_key), None)


def matches(pattern: str, heading: str) -> bool:
    """Whether the heading fits, in any case. Only ``*`` and ``?`` are wild cards."""
    return fnmatchcase(heading.casefold(), pattern.casefold().replace("[", "[[]"))


def matching(headings: Sequence[str], names: Iterable[str]) -> list[str]:
    """The headings that these names or patterns mean, once each. ``a,b`` is two names."""
    found = []
    for name in split_names(names, headings):
        if name in headings or not re.search(r"[*?]", name):
            found.append(headings[find_place([[heading] for heading in headings], name)])
        elif fitting := [heading for heading in headings if matches(name, heading)]:
            found += fitting
        else:
            raise OptionError(f"No column matches {name!r}. The columns are: {listing(headings)}.")
    return list(dict.fromkeys(found))


def _words(name: Hashable) -> str:
    """The name's words, with run-together ones such as ``nextret`` taken apart."""
    words = spaced_words(str(name))
    words = re.sub(r"\b(next|fwd|forward|lead)(ret|returns?)\b", r"\1 \2", words)
    return re.sub(r"\b(ret|return)(next|fwd|lead|log)\b", r"\1 \2", words)
