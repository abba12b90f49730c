"""The commands, in the order that `ridgeless --help` lists them."""

from importlib import import_module

from ridgeless.studies.command import Command

# Each is a folder of `studies` whose `command.py` declares a `COMMAND`.
_STUDIES = (
    "demo",
    "replication",
    "evaluate",
    "forecast",
    "audit",
    "compare",
    "everywhere",
    "cross_section",
    "deep",
    "theory",
)
COMMANDS: list[Command] = [
    import_module(f"ridgeless.studies.{study}.command").COMMAND for study in _STUDIES
]
