"""How to read a user's files. It imports nothing heavy, so that a parser can be built from it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import ClassVar

from ridgeless import words
from ridgeless.errors import OptionError
from ridgeless.options import (
    ByName,
    Choice,
    File,
    Kind,
    Options,
    Several,
    Switch,
    SwitchOr,
    Text,
    Whole,
    option,
)
from ridgeless.options.checks import one_of

TARGET_FREQUENCIES = ("daily", "weekly", "monthly", "quarterly")
RISK_FREE_UNITS = ("decimal", "percent", "annual-decimal", "annual-percent")
# "fred-md" stands for the code in the file's own Transform row; 1 to 7 are FRED-MD's codes.
TRANSFORMS = (
    *("none", "difference", "log", "log-change", "year-change", "year-log-change", "fred-md"),
    *"1234567",
)
COLUMN = Text("COLUMN")
COLUMNS = Several(COLUMN, may_be_empty=True)
_LONGEST_LAG = 1000


class _Names(Several):
    """One name as text, several as a tuple, and none as None."""

    def __init__(self, each: Text) -> None:
        super().__init__(each, may_be_empty=True, keeps_single=True)

    def check(self, name: str, value: object) -> object:
        names = super().check(name, value)
        return None if names == () else names


class _Lag(Whole):
    def check(self, name: str, value: object) -> int:
        if not isinstance(value, Integral) or not 0 <= int(value) <= _LONGEST_LAG:
            raise OptionError(
                f"lags must map predictors to whole numbers of periods from 0 to {_LONGEST_LAG}, "
                f"as {{'cpi': 1}} or --lags cpi=1; {name} is {value!r}."
            )
        return int(value)


class _Transform(Kind):
    metavar = "HOW"

    def check(self, name: str, value: object) -> str:
        spelling = str(value).lower().replace("_", "-").replace(" ", "-")
        return one_of(name, spelling, *TRANSFORMS)


@dataclass(frozen=True, kw_only=True)
class FileOptions(Options):
    """How to open a file of any kind."""

    title = "reading the files"
    section: ClassVar[str | None] = "read"

    sheet: str | Sequence[str] | None = option(
        None, _Names(Text()), "the sheets of a workbook, or the member of a zip archive, to read"
    )
    encoding: str | None = option(
        None,
        Text(),
        "the encoding of text files, such as cp1252 or utf-16",
        details="It is never guessed.",
        default_text="UTF-8",
    )
    day_first: bool | None = option(
        None,
        Switch(),
        "dates put the day first, so that 02/01/2020 is in January",
        default_text="as the dates themselves show",
    )


@dataclass(frozen=True, kw_only=True)
class ReturnOptions(FileOptions):
    """How to read returns, whether of a few assets or of a panel of stocks."""

    percent: bool | None = option(
        None,
        Switch(),
        "the target's returns are in percent",
        details="Cells written as `2.9%` need no option. False says that the returns are "
        "decimals, however large, and with `prices` that every jump is real.",
        default_text="they must look like decimals",
    )
    prices: bool = option(
        False,
        Switch(),
        "the target holds prices, not returns",
        details="Use adjusted prices, or dividends are missed.",
    )
    log_returns: bool | None = option(
        None,
        Switch(),
        "the target holds log returns, which are turned into simple ones",
        default_text="yes if its name says so, as log_return does",
    )
    frequency: str | None = option(
        None,
        Choice(*TARGET_FREQUENCIES),
        "compound the target's returns to this slower frequency",
        default_text="its own",
    )
    risk_free: str | None = option(
        None, COLUMN, "the column of a risk-free rate to subtract from the target's returns"
    )
    risk_free_unit: str | None = option(
        None,
        Choice(*RISK_FREE_UNITS),
        "the unit of the risk-free rate; the first two are per period of the target",
        details="It is required with `risk_free`.",
    )
    start: str | None = option(
        None,
        Text("DATE"),
        "the first period to use, as 1990, 1990-01 or 1990-01-31",
        details="Faults in other rows, or in unused columns, do not stop the reading.",
    )
    end: str | None = option(None, Text("DATE"), "the last period to use")
    last_complete: bool = option(
        False, Switch(), "the last period is over, and any days that it still lacks are holidays"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.percent and self.prices:
            raise OptionError(
                f"The target cannot hold both returns in {words.option('percent')} and "
                f"{words.option('prices')}. Pass only one."
            )
        if self.log_returns and self.prices:
            raise OptionError(
                f"The target cannot hold both {words.option('log_returns')} and "
                f"{words.option('prices')}. Pass only one."
            )
        if (self.risk_free is None) != (self.risk_free_unit is None):
            raise OptionError(
                f"Pass {words.option('risk_free')} and {words.option('risk_free_unit')} together, "
                "since a rate's values do not show its unit. 3% a year is 0.0025 a month in "
                "'decimal', 0.25 in 'percent' (French's RF), 0.03 in 'annual-decimal' and 3 in "
                "'annual-percent' (FRED's yields)."
            )


@dataclass(frozen=True, kw_only=True)
class ReadOptions(ReturnOptions):
    """The options of `ridgeless.read`, which describes each, as one value that can be stored."""

    # What messages call `date_column`, which a panel of stocks knows by another name.
    date_option: ClassVar[str] = "date_column"

    target: str | Sequence[str] | None = option(
        None,
        _Names(COLUMN),
        "the column to forecast, or several, or a pattern in quotes such as 'ret_*'",
        details="Write a name that two files share as `file:column`. Several targets may have "
        "gaps.",
    )
    id: str | None = option(
        None,
        COLUMN,
        "the column that names each row's asset or series in a long table",
        default_text="the only column of text that tells the rows of one date apart",
    )
    date_column: str | None = option(
        None, COLUMN, "the heading of the dates, in the files that have it"
    )
    predictors: Sequence[str] = option(
        (),
        COLUMNS,
        "the columns to forecast from, in this order",
        details="A column that is named is used even if it starts late or is a part of the date, "
        "such as `year`. In a name such as `carry_{}`, the braces stand for each target, which "
        "then has its own column.",
        default_text="all numbers but the risk-free rate and columns that start over a year late",
    )
    exclude: Sequence[str] = option((), COLUMNS, "columns to leave out")
    past_return: bool | None = option(
        None,
        Switch(),
        "add each target's own return as the last predictor",
        details="Without it, several targets share their predictors and one solve.",
        default_text="yes for one target, no for several",
    )
    own_past: bool = option(
        False,
        Switch(),
        "add each target's momentum over 1 to 12 months, in place of its own return",
        details="Several targets get it anyway if there is no other predictor.",
    )
    ragged: bool = option(
        False,
        Switch(),
        "keep predictors that start late or have gaps, without shortening the sample",
        details="Their missing values stay missing, which only the adaptive model can take.",
    )
    lags: Mapping[str, int] = option(
        {}, ByName(_Lag(0), "cpi=1"), "a predictor is published N of its own periods late"
    )
    transforms: Mapping[str, str | int] = option(
        {},
        ByName(_Transform(), "cpi=log-change"),
        "transform a predictor: difference, log, log-change, year-change, year-log-change, none, "
        "or a FRED-MD code from 1 to 7; '*=fred-md' takes the codes in the file",
        details="The name may be a pattern. A predictor is transformed at its own frequency.",
    )
    welch_goyal: bool | str = option(
        False,
        SwitchOr(File()),
        "add the Welch-Goyal predictors, from this file or by download",
        details="Their market return, `mkt`, is then the default target.",
    )

    @property
    def targets(self) -> tuple[str, ...]:
        """`target` as a tuple."""
        return _as_tuple(self.target)

    @property
    def sheets(self) -> tuple[str, ...]:
        """`sheet` as a tuple."""
        return _as_tuple(self.sheet)


def _as_tuple(names: str | Sequence[str] | None) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names or ())
