"""The options, and the kinds of value, that the models of several studies share."""

from dataclasses import dataclass

from ridgeless.options.checks import listed
from ridgeless.options.declaring import Options, option
from ridgeless.options.kinds import Number, Several, Whole, WordOr

SIZES = Several(Whole(1, "P"), rising=True, accumulates=False)
PENALTIES = Several(
    Number(0, metavar="Z"),
    rising=True,
    accumulates=False,
    rule="must hold finite numbers from 0 (ridgeless) upward",
)
BANDWIDTH = Number(0, excludes_least=True, metavar="G")
_BANDWIDTHS = Several(
    BANDWIDTH,
    keeps_single=True,
    accumulates=False,
    rule='must be "auto", a positive number or a list of them',
)
GAMMA = WordOr("auto", _BANDWIDTHS)
# The upper limit catches percentages and basis points given where a fraction belongs.
COST = Number(0, 0.05, "0.001 is 10 basis points", metavar="C")


@dataclass(frozen=True, kw_only=True)
class Seed(Options):
    """The seed of everything that a study draws at random."""

    title = "the model"

    seed: int = option(
        0,
        Whole(0),
        "the seed of the random numbers",
        details="Each draw depends only on the seed, its own number and the order of the inputs.",
    )


@dataclass(frozen=True, kw_only=True)
class Horizon(Options):
    """Which returns a row forecasts."""

    title = "the model"

    horizon: int = option(
        1,
        Whole(1),
        "forecast the sum of this many returns",
        details="The sum is labelled with the first of its periods. A model trains only on sums "
        "that were complete when the forecast was made.",
    )
    execution_lag: int = option(
        0,
        Whole(0),
        "periods that pass between knowing a row and trading on it",
        details="Row t then forecasts the return of row t + 1 + execution_lag, from nothing later "
        "than row t.",
    )


def size_grid(sizes: object) -> tuple[int, ...]:
    """Distinct sizes in rising order."""
    return tuple(listed(SIZES.check("sizes", sizes)))


def ridge_grid(ridge: object) -> tuple[float, ...]:
    """Distinct penalties in rising order."""
    return tuple(listed(PENALTIES.check("ridge", ridge)))


def gamma_values(gamma: object) -> tuple[float, ...]:
    """One bandwidth or a mixture, in the order given."""
    return tuple(listed(_BANDWIDTHS.check("gamma", gamma)))
