"""The commands, in the order that `ridgeless --help` lists them."""

from collections.abc import Sequence
from importlib import import_module

from ridgeless.studies.command import Command

# By command, the folder of `studies` whose `command.py` declares its `COMMAND`.
_STUDIES = {
    "demo": "demo",
    "replicate": "replication",
    "backtest": "evaluate",
    "forecast": "forecast",
    "audit": "audit",
    "compare": "compare",
    "everywhere": "everywhere",
    "cross-section": "cross_section",
    "deep": "deep",
    "theory": "theory",
}


def load_commands(argv: Sequence[str] = ()) -> list[Command]:
    """The command that these words begin with, or else all. Each takes a while to declare."""
    names = [argv[0]] if argv and argv[0] in _STUDIES else _STUDIES
    return [import_module(f"ridgeless.studies.{_STUDIES[name]}.command").COMMAND for name in names]
