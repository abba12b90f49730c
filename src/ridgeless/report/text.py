"""Numbers and names as a reader sees them."""

import math
from collections.abc import Iterable
from typing import Any

import pandas as pd

from ridgeless.stats import statistics

MISSING = "–"
SIGNIFICANT_T = statistics.SIGNIFICANT_T

STATISTIC_NAMES = {
    "sharpe": "Sharpe ratio",
    "expected_return": "Expected return",
    "volatility": "Volatility",
    "alpha": "Alpha",
    "information_ratio": "Information ratio",
    "alpha_t": "t-statistic of alpha",
    "alpha_t_hac": "Newey-West t-statistic of alpha",
    "r2": "R² against a zero forecast",
    "r2_paper": "R², as the paper defines it",
    "beta_norm_sq": "Squared norm of the coefficients",
    "max_loss": "Largest loss",
    "skew": "Skewness",
}


def number(value: Any, spec: str = ".2f") -> str:
    """A number with a true minus sign, no negative zero, and a dash if it is undefined."""
    if pd.isna(value):
        return MISSING
    return format(float(value), f"z{spec}").replace("-", "−")


def percent(value: Any, digits: int = 0) -> str:
    """A fraction as a percentage."""
    return number(value, f",.{digits}%")


def p_value(value: float) -> str:
    """A p-value with enough digits to be told from zero and from 0.05."""
    if value < 1e-4:
        return "< 0.0001"
    return number(value, ".2f" if value >= 0.1 else ".3f" if value >= 0.001 else ".4f")


def p_statement(value: float) -> str:
    """A p-value for a sentence: "p = 0.012", or "p < 0.0001"."""
    shown = p_value(value)
    return f"p {shown}" if shown.startswith("<") else f"p = {shown}"


def penalty(ridge: float) -> str:
    """A ridge penalty without trailing zeros."""
    return number(ridge, ",.6g")


def gammas(gamma: float | tuple[float, ...] | None, digits: int = 6) -> str:
    """A bandwidth or a mixture; nothing for a model without one."""
    values = gamma if isinstance(gamma, tuple) else [gamma] if gamma else []
    return "; ".join(f"{value:.{digits}g}" for value in values)


def model_size(size: float) -> str:
    """A number of features; the kernel has infinitely many."""
    return "infinite" if math.isinf(size) else f"{size:,.0f}"


def listed(items: Iterable[object]) -> str:
    """`a`, `a and b`, `a, b and c`."""
    words = [str(item) for item in items]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def spread(count: int, most: int) -> list[int]:
    """At most `most` evenly spaced places out of `count`, the first and last among them."""
    return sorted({round(i * (count - 1) / (most - 1)) for i in range(most)})


def compared(value: float, other: float, above: str, level: str, below: str) -> str:
    """The words for how two numbers compare once printed, so that text and digits agree."""
    if number(value) == number(other) or pd.isna(value) or pd.isna(other):
        return level
    return above if value > other else below


def counted(count: int, noun: str) -> str:
    """`1 draw`, `2 draws`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def date(label: object) -> str:
    """A period as it prints, a timestamp without its time of day."""
    return f"{label:%Y-%m-%d}" if isinstance(label, pd.Timestamp) else str(label)
