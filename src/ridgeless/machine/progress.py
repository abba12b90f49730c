"""The one look of a progress bar."""

import sys
from typing import Any

_BAR = "{percentage:3.0f}%|{bar:24}| {elapsed} elapsed"


def progress_bar(total: float, show: bool, even_steps: bool = True) -> Any:
    """A tqdm bar on standard error. It gives the time left only if its steps are even."""
    from tqdm.auto import tqdm

    time_left = ", {remaining} left" if even_steps else ""
    return tqdm(
        total=total,
        disable=not show,
        bar_format=_BAR + time_left + "  {desc}",
        mininterval=0.2 if sys.stderr.isatty() else 10,  # a log file keeps every redraw
        miniters=0,
        smoothing=0.15,
    )
