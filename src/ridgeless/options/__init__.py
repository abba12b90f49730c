"""Options, each declared once. Nothing here imports NumPy, so that `--help` is instant."""

from ridgeless.options.declaring import Option, Options, declared, inherited, option
from ridgeless.options.kinds import (
    ByName,
    Choice,
    File,
    FolderInPython,
    Kind,
    Number,
    NumberOrColumn,
    PythonOnly,
    Several,
    Switch,
    SwitchInPython,
    SwitchOr,
    Text,
    Whole,
    WordOr,
)
from ridgeless.options.signatures import takes

__all__ = [
    "ByName",
    "Choice",
    "File",
    "FolderInPython",
    "Kind",
    "Number",
    "NumberOrColumn",
    "Option",
    "Options",
    "PythonOnly",
    "Several",
    "Switch",
    "SwitchInPython",
    "SwitchOr",
    "Text",
    "Whole",
    "WordOr",
    "declared",
    "inherited",
    "option",
    "takes",
]
