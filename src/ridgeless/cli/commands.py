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
    "everywhere",
    "cross_section",
    "deep",
    "theory",
)
_MODULES = [import_module(f"ridgeless.studies.{study}.command") for study in _STUDIES]
COMMANDS: list[Command] = [module.COMMAND for module in _MODULES if hasattr(module, "COMMAND")]
UNCONVERTED = [module for module in _MODULES if not hasattr(module, "COMMAND")]
