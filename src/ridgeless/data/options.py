"""How to read a user's files. It imports nothing heavy, so that a parser can be built from it."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral

from ridgeless.errors import InputError
from ridgeless.words import option

TARGET_FREQUENCIES = ("daily", "weekly", "monthly", "quarterly")
RISK_FREE_UNITS = ("decimal", "percent", "annual-decimal", "annual-percent")
# "fred-md" stands for the code in the file's own Transform row; 1 to 7 are FRED-MD's codes.
TRANSFORMS = (
    *("none", "difference", "log", "log-change", "year-change", "year-log-change", "fred-md"),
    *"1234567",
)


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """The options of `ridgeless.read`, as plain values that a TOML file can hold.

    Attributes
    ----------
    target : str or sequence of str
        The column to forecast. Write a name that two files share as ``file:column``. Several
        names, or a pattern with ``*`` or ``?``, give many targets, which may have gaps.
    percent : bool, optional
        The target's returns are in percent. By default they must look like decimals; False says
        that they are decimals, however wild.
    prices : bool, default False
        The target holds prices, from which returns are computed.
    log_returns : bool, optional
        The target holds log returns, which are turned into simple ones. By default its name
        decides, as in ``log_return``.
    id : str, optional
        The column that names the asset or series in each row of a long table. By default it is
        the only column of text that tells the rows of one date apart.
    frequency : {"daily", "weekly", "monthly", "quarterly"}, optional
        Compound the target to this slower frequency. By default it keeps its own.
    risk_free : str, optional
        A column to subtract from the target's returns.
    risk_free_unit : {"decimal", "percent", "annual-decimal", "annual-percent"}
        Required with `risk_free`. The first two are returns over one period of the target.
    predictors : sequence of str, optional
        Use these columns, in this order, even if one starts late. By default every column of
        numbers is used but the risk-free rate and those that start over a year late. In a name
        such as ``carry_{}``, the braces stand for each target, which then has its own column.
    exclude : sequence of str, optional
        Leave these columns out.
    past_return : bool, optional
        Add each target's own return as the last predictor. By default one target gets it and
        several do not, so that they share their predictors and one solve.
    own_past : bool, default False
        Add each target's momentum, as `ridgeless.own_past` makes it, in place of `past_return`.
        Several targets get it anyway if there is no other predictor.
    lags : mapping of str to int, optional
        A predictor's publication delay, in periods of its own frequency.
    transforms : mapping of str to str, optional
        What to do with a predictor, or with each that a pattern matches, at its own frequency:
        "difference", "log", "log-change", "year-change", "year-log-change", "none", one of
        FRED-MD's codes from 1 to 7, or "fred-md" for the code in the file's ``Transform:`` row.
    sheet : str or sequence of str, optional
        The sheets of a workbook, or the member of a zip archive.
    encoding : str, optional
        That of the text files, such as ``cp1252`` or ``utf-16``. Default: UTF-8.
    date_column : str, optional
        The heading of the dates, in the files that have it.
    day_first : bool, optional
        Whether 02/01/2020 is in January. Needed only where the dates do not settle it.
    start, end : str, optional
        The first and last period to keep, as ``1990``, ``1990-01`` or ``1990-01-31``.
    last_complete : bool, default False
        The last period is over, and any days that it still lacks are holidays.
    welch_goyal : bool or str, default False
        Add the Welch-Goyal predictors, by download or from this path. Their market return,
        ``mkt``, is then the default target.
    """

    target: str | Sequence[str] | None = None
    percent: bool | None = None
    prices: bool = False
    log_returns: bool | None = None
    id: str | None = None
    frequency: str | None = None
    risk_free: str | None = None
    risk_free_unit: str | None = None
    predictors: Sequence[str] = ()
    exclude: Sequence[str] = ()
    past_return: bool | None = None
    own_past: bool = False
    lags: Mapping[str, int] = field(default_factory=dict)
    transforms: Mapping[str, str | int] = field(default_factory=dict)
    sheet: str | Sequence[str] | None = None
    encoding: str | None = None
    date_column: str | None = None
    day_first: bool | None = None
    start: str | None = None
    end: str | None = None
    last_complete: bool = False
    welch_goyal: bool | str = False

    def __post_init__(self) -> None:
        for name in ("target", "sheet"):
            if (value := getattr(self, name)) is not None:
                is_one = isinstance(value, str) or not isinstance(value, Iterable)
                names = tuple(map(str, [value] if is_one else value))
                object.__setattr__(self, name, names[0] if len(names) == 1 else names or None)
        for name in ("risk_free", "id", "encoding", "date_column", "start", "end"):
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, str(value))  # TOML has its own years and dates.
        for name in ("predictors", "exclude"):
            value = getattr(self, name)
            listed = () if value is None else [value] if isinstance(value, str | int) else value
            object.__setattr__(self, name, tuple(map(str, listed)))
        if isinstance(self.welch_goyal, os.PathLike):
            object.__setattr__(self, "welch_goyal", os.fspath(self.welch_goyal))
        object.__setattr__(self, "lags", _checked_lags(self.lags))
        object.__setattr__(self, "transforms", _checked_transforms(self.transforms))
        for name, allowed in (
            *((s, (True, False)) for s in ("prices", "own_past", "last_complete")),
            *((s, (True, False, None)) for s in ("percent", "past_return", "day_first")),
            ("log_returns", (True, False, None)),
            ("frequency", (*TARGET_FREQUENCIES, None)),
            ("risk_free_unit", (*RISK_FREE_UNITS, None)),
        ):
            check_choice(name, getattr(self, name), allowed)
        if self.percent and self.prices:
            raise InputError(
                f"The target cannot hold both returns in {option('percent')} and "
                f"{option('prices')}. Pass only one."
            )
        if self.log_returns and self.prices:
            raise InputError(
                f"The target cannot hold both {option('log_returns')} and {option('prices')}. "
                "Pass only one."
            )
        if (self.risk_free is None) != (self.risk_free_unit is None):
            raise InputError(
                f"Pass {option('risk_free')} and {option('risk_free_unit')} together, since a "
                "rate's values do not show its unit. 3% a year is 0.0025 a month in 'decimal', "
                "0.25 in 'percent' (French's RF), 0.03 in 'annual-decimal' and 3 in "
                "'annual-percent' (FRED's yields)."
            )

    @property
    def targets(self) -> tuple[str, ...]:
        """`target` as a tuple."""
        return (self.target,) if isinstance(self.target, str) else tuple(self.target or ())

    @property
    def sheets(self) -> tuple[str, ...]:
        """`sheet` as a tuple."""
        return (self.sheet,) if isinstance(self.sheet, str) else tuple(self.sheet or ())


def check_choice(name: str, value: object, allowed: Sequence[object]) -> None:
    """Refuse any other value. None, which asks for a default, is not named as a choice."""
    if value not in allowed:
        choices = " or ".join(repr(choice) for choice in allowed if choice is not None)
        raise InputError(f"{name} must be {choices}; got {value!r}.")


def _checked_lags(lags: object) -> dict[str, int]:
    if not isinstance(lags, Mapping) or not all(
        isinstance(lag, Integral) and 0 <= int(lag) <= 1000 for lag in lags.values()
    ):
        raise InputError(
            "lags must map predictors to whole numbers of periods from 0 to 1000, as "
            f"{{'cpi': 1}} or --lags cpi=1; got {lags!r}."
        )
    return {str(name): int(lag) for name, lag in lags.items()}


def _checked_transforms(transforms: object) -> dict[str, str]:
    if not isinstance(transforms, Mapping):
        raise InputError(
            "transforms must map predictors to what is done with them, as {'cpi': 'log-change'} "
            f"or --transforms cpi=log-change; got {transforms!r}."
        )
    checked = {}
    for name, transform in transforms.items():
        spelt = str(transform).lower().replace("_", "-").replace(" ", "-")
        check_choice(f"The transform of {name!r}", spelt, TRANSFORMS)
        checked[str(name)] = spelt
    return checked
