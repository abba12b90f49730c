"""The `ridgeless` command.

Each command is a module with `add_parser` and `run`. They import the numerical libraries only
inside `run`, so that `--help` and usage errors are instant.
"""

import argparse
import gc
import io
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from typing import Any, NoReturn

from ridgeless import __version__
from ridgeless.cli import (
    audit,
    backtest,
    cross_section,
    deep,
    demo,
    everywhere,
    forecast,
    interrupts,
    replicate,
    theory,
)
from ridgeless.errors import RidgelessError

_COMMANDS = (demo, replicate, backtest, forecast, audit, everywhere, cross_section, deep, theory)
_BAD_INPUT, _BROKEN_PIPE = 2, 141
_OBJECTS_BETWEEN_SWEEPS = 50_000


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(_BAD_INPUT, f"Error: {message}. See '{self.prog} --help'.\n")


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status. Without `argv`, it has the process to itself."""
    if argv is not None:
        return _run(argv)
    # Importing and drawing make many small objects that stay, and sweeping them is wasted time.
    gc.set_threshold(_OBJECTS_BETWEEN_SWEEPS)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Redirected on Windows, it has a code page that may lack the letters of a column's name.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        interrupts.watch()
        return _run(sys.argv[1:])
    finally:
        # Libraries turn an interrupt into errors of their own, such as a failed import.
        if interrupts.pressed.is_set():
            interrupts.leave()
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        gc.freeze()  # Spares the last sweep, at exit.


def _run(argv: Sequence[str]) -> int:
    arguments = _parser().parse_args(argv)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _note_once()
            arguments.run(arguments)
        sys.stdout.flush()
    except RidgelessError as error:
        if not interrupts.pressed.is_set():
            print(f"Error: {error}", file=sys.stderr)
        return _BAD_INPUT
    except KeyboardInterrupt:
        if not interrupts.pressed.is_set():
            print(interrupts.MESSAGE, file=sys.stderr)
        return interrupts.STATUS
    except BrokenPipeError:
        # The reader has left, as `head` does. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _BROKEN_PIPE
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="ridgeless",
        description="Return prediction by ridge regression on random features, out of sample.",
    )
    parser.add_argument("--version", action="version", version=f"ridgeless {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for command in _COMMANDS:
        command.add_parser(commands).set_defaults(run=command.run)
    return parser


def _note_once() -> Any:
    """Show each distinct warning once, without the source line that raised it."""
    seen: set[str] = set()

    def show(message: Warning | str, *_where: Any, **_options: Any) -> None:
        if str(message) not in seen:
            seen.add(str(message))
            print(f"Note: {message}", file=sys.stderr)

    return show
