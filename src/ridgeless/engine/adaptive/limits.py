"""The largest sample that the adaptive model takes, and the threads that it can use."""

from ridgeless.engine.adaptive.sample import Sample
from ridgeless.errors import LimitError
from ridgeless.machine.cores import available_cores
from ridgeless.machine.memory import available_memory, require_memory

MOST_PREDICTORS = 1_000
MOST_RETURNS = 2_000_000
MOST_VALUES = 50_000_000
# Small refits are mostly Python, and their threads would only wait for its lock.
CELLS_PER_THREAD = 1_500
MOST_THREADS = 4
ADVICE = "Use fewer assets or predictors, or longer periods, such as months in place of days."


def bytes_needed(sample: Sample) -> int:
    """An upper estimate of the memory that a fit takes."""
    periods, assets = sample.returns.shape
    predictors = sample.predictors.shape[2]
    rows = periods * assets
    features = rows * (5_000 + 200 * predictors)
    pairs = 400 * predictors**2
    return features + pairs


def require_room(sample: Sample) -> None:
    """Refuse a sample that is past a limit, or that would not fit in memory."""
    returns = sample.returns.size
    predictors = sample.predictors.shape[2]
    sizes = (
        (predictors, MOST_PREDICTORS, "predictors"),
        (returns, MOST_RETURNS, "returns (periods times assets)"),
        (returns * predictors, MOST_VALUES, "values (periods times assets times predictors)"),
    )
    for found, most, what in sizes:
        if found > most:
            raise LimitError(
                f"The adaptive model takes at most {most:,} {what}, and was given {found:,}. "
                f"{ADVICE}"
            )
    require_memory(bytes_needed(sample), ADVICE)


def refit_threads(sample: Sample, cells: int, threads: int | None) -> int:
    """How many refits to run side by side, given the `threads` allowed. None allows all cores."""
    useful = min(threads or available_cores(), cells // CELLS_PER_THREAD, MOST_THREADS)
    if useful < 2:
        return 1
    return max(min(useful, available_memory() // bytes_needed(sample)), 1)
