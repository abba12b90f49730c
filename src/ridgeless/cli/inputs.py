"""The arguments that say which files to read and how, shared by the commands that read files."""

import argparse
from dataclasses import fields, replace
from pathlib import Path

from ridgeless.cli.options import add_period_options, add_text_options
from ridgeless.data.options import RISK_FREE_UNITS, TARGET_FREQUENCIES, ReadOptions


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add `files` and one argument for each field of `ReadOptions`."""
    parser.add_argument(
        "files",
        nargs="*",
        metavar="FILE",
        help="dated tables: CSV or other text (also zipped or gzipped), xlsx, xls or Parquet",
    )
    add = parser.add_argument_group("reading the files").add_argument
    switch = argparse.BooleanOptionalAction
    several = "the column to forecast, or several, or a pattern in quotes such as 'ret_*'"
    add("--target", nargs="+", action="extend", metavar="COLUMN", help=several)
    add("--percent", action=switch, help="the target's returns are in percent, or (no) decimals")
    add("--prices", action=switch, help="the target holds prices, not returns")
    add("--log-returns", action=switch, help="the target holds log returns (default: by its name)")
    add("--id", metavar="COLUMN", help="the column that names each row's asset in a long table")
    add("--frequency", choices=TARGET_FREQUENCIES, help="compound the target to this frequency")
    add("--risk-free", metavar="COLUMN", help="subtract this rate from the target's returns")
    add("--risk-free-unit", choices=RISK_FREE_UNITS, help="the first two are per period")
    for flag, text in (
        ("--predictors", "use these (default: all), and the return that --past-return adds"),
        ("--exclude", "omit these"),
    ):
        add(flag, nargs="+", action="extend", metavar="COLUMN", help=text)
    own = "each target's own return is a predictor (default: yes for one target, no for several)"
    add("--past-return", action=switch, help=own)
    add("--own-past", action=switch, help="each target's momentum over 1 to 12 months instead")
    add(
        "--lags",
        nargs="+",
        action="extend",
        type=_lag,
        metavar="COLUMN=N",
        help="a predictor is published N of its own periods late",
    )
    add(
        "--transforms",
        nargs="+",
        action="extend",
        type=_transform,
        metavar="COLUMN=HOW",
        help="difference, log, log-change, year-change, year-log-change, or a FRED-MD code from "
        "1 to 7; '*=fred-md' takes the codes in the file",
    )
    sheet = "a workbook's sheet (repeat it for several) or a zip archive's member"
    add("--sheet", action="append", metavar="NAME", help=sheet)
    add_text_options(add)
    add_period_options(add)
    add(
        "--welch-goyal",
        nargs="?",
        const=True,
        metavar="FILE",
        help="add the Welch-Goyal predictors, from FILE or by download; the market is then the "
        "default target",
    )


def reclaim_files(arguments: argparse.Namespace) -> None:
    """`--target` takes every word after it. With no file elsewhere, those that exist are files."""
    if arguments.target and not arguments.files:
        arguments.files = [word for word in arguments.target[1:] if Path(word).is_file()]
        arguments.target = [word for word in arguments.target if word not in arguments.files]


def read_options(arguments: argparse.Namespace, stored: ReadOptions | None = None) -> ReadOptions:
    """The options typed on the command line, over those `stored` in a settings file."""
    values = {field.name: getattr(arguments, field.name) for field in fields(ReadOptions)}
    typed = {name: value for name, value in values.items() if value is not None}
    for name in typed.keys() & {"lags", "transforms"}:
        typed[name] = dict(typed[name])
    return replace(stored or ReadOptions(), **typed)


def _lag(text: str) -> tuple[str, int]:
    name, _, periods = text.rpartition("=")
    if not name or not periods.isdecimal():
        raise argparse.ArgumentTypeError(f"got {text!r}; write a column and its lag, as cpi=1")
    return name, int(periods)


def _transform(text: str) -> tuple[str, str]:
    name, _, transform = text.rpartition("=")
    if not name:
        raise argparse.ArgumentTypeError(
            f"got {text!r}; write a column and its transform, as cpi=log-change"
        )
    return name, transform
