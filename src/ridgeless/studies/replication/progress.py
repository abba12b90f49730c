"""A time estimate and one progress bar for backtests of very different cost."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ridgeless.machine.progress import progress_bar
from ridgeless.studies.replication.plan import PlannedBacktest

_ACTIVITIES = {
    "complex": "window {}",
    "linear": "window {}, linear",
    "lagged": "window {}, inflation lagged",
    "later": "window {}, later years",
    "undropped": "window {}, importance",
    "dropped": "without {}",
}


def announce(backtests: list[PlannedBacktest], seconds: float, device: str, workers: int) -> None:
    """Say what is about to run and roughly how long it takes."""
    for planned in backtests:
        if planned.role == "complex":
            grid = f"sizes {len(planned.sizes)}, penalties {len(planned.ridge)}"
            print(f"Window {planned.window}: {grid}, draws {planned.draws:,}.", file=sys.stderr)
    print(
        f"Estimated time for all {len(backtests)} backtests: about {_duration(seconds)} "
        f"(device {device}, workers {workers}), less if resuming. A first run also compiles.",
        file=sys.stderr,
    )


@contextmanager
def weighted_bar(
    total: float, show: bool
) -> Iterator[Callable[[PlannedBacktest, float], Callable[[int], None]]]:
    """Yield a function from a backtest and its cost per draw to its counter of draws."""
    with progress_bar(total, show) as bar:

        def counter(planned: PlannedBacktest, cost: float) -> Callable[[int], None]:
            bar.set_description_str(
                _ACTIVITIES[planned.role].format(planned.dropped or planned.window), refresh=False
            )

            def count(draws: int) -> None:
                # Rounding must not carry the bar past its end, which tqdm warns of.
                bar.update(min(draws * cost, max(total * (1 - 1e-12) - bar.n, 0)))

            return count

        yield counter
        bar.set_description_str("done", refresh=False)
        bar.n = total


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{max(round(seconds / 5), 1) * 5} seconds"
    return f"{seconds / 60:.0f} minutes" if seconds < 6000 else f"{seconds / 3600:.1f} hours"
