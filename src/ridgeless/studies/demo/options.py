"""The options of `ridgeless.demo`, and the files that it leaves for the next commands."""

import shlex
from dataclasses import dataclass
from pathlib import Path

from ridgeless.machine.options import Machine
from ridgeless.options import inherited
from ridgeless.options.models import Seed
from ridgeless.studies.backtest.options import RollingOptions

DRAWS = 20
TARGET = "ret"
PLANTED_FILE = "planted.csv"
REAL_FILE = "real.csv"


@dataclass(frozen=True, kw_only=True)
class DemoRequest(Seed, Machine):
    """The arguments of `ridgeless.demo`."""

    window: int = inherited(RollingOptions, "window", 12)
    draws: int = inherited(RollingOptions, "draws", DRAWS)
    precision: str = inherited(RollingOptions, "precision", "float32")


def next_commands(folder: Path = Path()) -> dict[str, str]:
    """By what each does, commands that run on the files in the demo's folder."""

    def line(command: str, file: str) -> str:
        # Backslashes would be put in single quotes, which Windows' command prompt does not know.
        return shlex.join(["ridgeless", command, (folder / file).as_posix(), "--target", TARGET])

    return {
        "Trade the planted signal": line("backtest", PLANTED_FILE),
        "Get its next position": line("forecast", PLANTED_FILE),
        "Test the real returns": line("backtest", REAL_FILE),
    }
