"""The options that commands share, and the resources that they stand for."""

import argparse
import os
import shlex
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import Any

from ridgeless.errors import InputError

_SWITCH = argparse.BooleanOptionalAction
# The arguments, of any command, that name files to read.
_INPUTS = ("file", "files", "data", "test_assets", "welch_goyal", "paper")
# What a command is sure to write, so that it can refuse a folder before its work.
_WRITES = {
    "backtest": ("report.html", "studies/study.nc", "tables/trades.csv"),
    "cross-section": ("report.html", "studies/study.nc", "next_weights.csv"),
    "deep": ("report.html", "model.npz", "tables/predictions.csv"),
    "forecast": ("forecast.json",),
}
# The options that leave the result as it is, and how many words follow each.
_INCIDENTAL = {"--out": 1, "--json": 0, "--threads": 1, "--scheduler": 1}


def add_output_options(parser: argparse.ArgumentParser, command: str | None) -> None:
    """`--out` and `--json`. Without a command's name, nothing is written by default."""
    group = parser.add_argument_group("output")
    group.add_argument(
        "--out",
        metavar="DIR",
        type=_folder,
        default=command and Path("out", command),
        help="folder for the report, figures, tables and saved studies; the same command resumes "
        "from it (default: %(default)s)"
        if command
        else "also write the JSON in this folder",
    )
    group.add_argument("--json", action="store_true", help="print one JSON object and nothing else")


def add_text_options(add: Callable[..., object], date_column: bool = True) -> None:
    """How a file's text and dates are read. `add` is a group's `add_argument`."""
    add("--encoding", metavar="NAME", help="of text files, as cp1252 or utf-16 (default: utf-8)")
    if date_column:
        add("--date-column", metavar="COLUMN", help="the heading of the dates")
    add("--day-first", action=_SWITCH, help="02/01/2020 is in January (default: from the dates)")


def add_period_options(add: Callable[..., object]) -> None:
    """Which of a file's periods are used."""
    add("--start", metavar="DATE", help="the first period to use, as 1990 or 1990-01")
    add("--end", metavar="DATE", help="the last period to use")
    add("--last-complete", action=_SWITCH, help="the last period is over: it ended on a holiday")


def add_engine_options(parser: argparse.ArgumentParser, default_draws: str) -> None:
    """The draws, and where to compute them."""
    group = parser.add_argument_group("computing")
    group.add_argument(
        "--draws",
        metavar="N",
        type=int,
        help=f"draws of the random features (default: {default_draws})",
    )
    add_machine_options(group)
    group.add_argument(
        "--scheduler", metavar="ADDRESS", help="run on this Dask scheduler's workers"
    )


def add_machine_options(
    group: Any, takes_gpu: str = "where there is one and the job repays starting it"
) -> None:
    """The seed, and which of this machine's processors to use."""
    group.add_argument("--seed", metavar="N", type=int, default=0, help="of the draws (default: 0)")
    group.add_argument("--threads", metavar="N", type=int, help="CPU cores (default: all)")
    group.add_argument(
        "--device",
        choices=("auto", "cpu", "cuda"),
        default="auto",
        help=f"auto takes a GPU {takes_gpu} (default: auto)",
    )


def held_folder(
    arguments: argparse.Namespace, inputs: Iterable[str | Path] = (), writes: Iterable[str] = ()
) -> AbstractContextManager[Path]:
    """The output folder, held for this command. Its files appear when the block ends.

    `inputs` and `writes` add to the files that the arguments name and the command always writes.
    """
    from ridgeless.folders import output_folder

    command, files = arguments.words[0], list(inputs)
    for name in _INPUTS:
        value = getattr(arguments, name, None)
        if isinstance(value, str):
            files.append(value)
        elif isinstance(value, list):
            files += value
    expected = (*_WRITES.get(command, ("report.html",)), *writes)
    return output_folder(arguments.out, command, inputs=files, writes=expected)


def command_line(arguments: argparse.Namespace) -> str:
    """The command as it was typed, less the options that cannot change its result."""
    kept, words = [], list(arguments.words)
    while words:
        option, equals, _ = words[0].partition("=")
        length = 1 if equals else 1 + _INCIDENTAL.get(option, 0)
        # An option that stands before a file may be what ends an earlier list of values.
        is_before_file = len(words) > length and not words[length].startswith("-")
        if option not in _INCIDENTAL or is_before_file:
            kept += words[:length]
        del words[:length]
    return shlex.join(["ridgeless", *kept])


@contextmanager
def engine_options(
    arguments: argparse.Namespace, inputs: Iterable[str | Path] = (), writes: Iterable[str] = ()
) -> Iterator[dict[str, Any]]:
    """Enter `held_folder`, join any cluster, and yield the keywords that a study takes."""
    with ExitStack() as stack:
        if arguments.out is not None:
            stack.enter_context(held_folder(arguments, inputs, writes))
        client = None
        if arguments.scheduler is not None:
            from ridgeless.machine.cluster import connect

            client = stack.enter_context(connect(arguments.scheduler))
        yield {
            **given(arguments, ("seed",)),  # Left out, a settings file or the study supplies it.
            "threads": arguments.threads,
            "device": arguments.device,
            "client": client,
            "checkpoint": arguments.out and arguments.out / "checkpoints",
        }


def given(arguments: argparse.Namespace, names: tuple[str, ...]) -> dict[str, Any]:
    """Those of these options that have a value."""
    return {name: value for name in names if (value := getattr(arguments, name)) is not None}


def refuse(arguments: argparse.Namespace, names: tuple[str, ...], reason: str) -> None:
    """Stop at the first of these options that has a value, since it would have no effect."""
    for name in given(arguments, names):
        raise InputError(f"--{name.replace('_', '-')} {reason}")


def typed_again(arguments: argparse.Namespace, names: tuple[str, ...]) -> list[str]:
    """The words that give these options their values."""
    words = []
    for name, value in given(arguments, names).items():
        words.append(f"--{'no-' * (value is False)}{name.replace('_', '-')}")
        if not isinstance(value, bool):
            words += map(str, value if isinstance(value, list) else [value])
    return words


def _folder(name: str) -> Path:
    # A shell leaves the tilde of `--out=~/results` alone.
    return Path(os.path.expanduser(name))  # noqa: PTH111 (Path's version raises on unknown users)
