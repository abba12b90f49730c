"""The `ridgeless` command. It loads no numerical library until a study runs."""

import argparse
import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from functools import partial

from ridgeless import __version__
from ridgeless.cli import interrupts, running
from ridgeless.cli.commands import load_commands
from ridgeless.cli.notes import warnings_as_notes
from ridgeless.cli.parsing import BAD_INPUT, CommandParser, Parser, hint
from ridgeless.errors import RidgelessError

_BROKEN_PIPE = 141
_OBJECTS_BETWEEN_SWEEPS = 50_000


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status. Without `argv`, it has the process to itself."""
    if argv is not None:
        return _run(_parse(argv))
    # Importing and drawing make many small objects that stay, and sweeping them is wasted time.
    gc.set_threshold(_OBJECTS_BETWEEN_SWEEPS)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Redirected on Windows, it has a code page that may lack the letters of a column's name.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        interrupts.watch()
        return _run(_parse(sys.argv[1:]))
    finally:
        # Libraries turn an interrupt into errors of their own, such as a failed import.
        if interrupts.pressed.is_set():
            interrupts.leave()
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        gc.freeze()  # Spares the last sweep, at exit.


def _run(arguments: argparse.Namespace) -> int:
    try:
        with warnings_as_notes():
            arguments.run(arguments)
        sys.stdout.flush()
    except RidgelessError as error:
        if not interrupts.pressed.is_set():
            print(f"Error: {error}", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        if not interrupts.pressed.is_set():
            print(interrupts.MESSAGE, file=sys.stderr)
        return interrupts.STATUS
    except BrokenPipeError:
        # The reader has left, as `head` does. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _BROKEN_PIPE
    return 0


def _parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = Parser(
        prog="ridgeless",
        description="Return prediction by ridge regression on random features, out of sample.",
    )
    parser.add_argument("--version", action="version", version=f"ridgeless {__version__}")
    commands = parser.add_subparsers(
        title="commands", metavar="COMMAND", required=True, parser_class=CommandParser
    )
    for command in (running.variant_for(each, argv) for each in load_commands(argv)):
        own = commands.add_parser(
            command.name, help=command.summary, description=command.description
        )
        running.add_arguments(own, command)
        own.set_defaults(run=partial(running.run, command, own))
    names = list(commands.choices)
    if not argv:
        parser.error(f"Name a command: {', '.join(names)}")
    if argv[0] not in names and not argv[0].startswith("-"):
        advice = hint(argv[0], names) or f" Choose from: {', '.join(names)}"
        parser.error(f"There is no command {argv[0]!r}.{advice}")
    return parser.parse_args(argv)
