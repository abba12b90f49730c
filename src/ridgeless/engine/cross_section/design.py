"""The rows of the structured pooled regression: a period's features and its ranked returns."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ridgeless.engine.arrays import Array, cast, namespace
from ridgeless.engine.cross_section.features import panel_arrays, place
from ridgeless.engine.cross_section.job import CrossSectionJob
from ridgeless.engine.cross_section.ranks import centred_ranks
from ridgeless.engine.cross_section.themes import fill_theme_products, theme_loadings
from ridgeless.engine.structured import GROUPS, UNIT_VARIANCE, StructuredFeatures

# The most random features that are solved together.
BLOCK = 600


@dataclass(frozen=True, eq=False)
class Design:
    """The columns of one regression: averages, fixed features, themes' products, random ones.

    Without `random` features there are only the averages and the characteristics themselves.
    """

    model: StructuredFeatures
    has_averages: bool
    draw: int
    random: range
    themes: np.ndarray | None = None  # from `theme_loadings`, if the pairs are too many

    @property
    def linear(self) -> slice:
        """The columns of the characteristics themselves."""
        count = self.model.characteristics
        return slice(count, 2 * count) if self.has_averages else slice(0, count)

    @property
    def theme_products(self) -> slice:
        """The columns of the themes' products, which follow the model's fixed features."""
        start = self.linear.start + self.model.fixed if self.random else self.linear.stop
        count = 0 if self.themes is None else len(self.themes)
        return slice(start, start + count * (count + 1) // 2)

    @property
    def fixed(self) -> int:
        """The number of columns before the random ones."""
        return int(self.theme_products.stop)

    @property
    def width(self) -> int:
        return self.fixed + len(self.random)

    @property
    def leaves_out_pairs(self) -> bool:
        """Whether the pairs are too many to be columns, and are fitted to the residuals."""
        return self.themes is not None

    def groups(self) -> np.ndarray:
        """A number for each column's group, rising in the order in which they are judged."""
        averages = np.full(self.linear.start, 0.5)
        fixed = self.model.groups(range(self.theme_products.start - self.linear.start))
        products = np.full(self.fixed - self.theme_products.start, GROUPS.index("pairwise"))
        return np.concatenate([averages, fixed, products, self.model.groups(self._places)])

    def columns(self, ranks: Array, averages: Array, out: Array = None) -> Array:
        """The table (columns, stocks), from inputs (stocks, characteristics) of its type."""
        if out is None:
            shape = (self.width, len(ranks))
            out = namespace(ranks).empty(shape, dtype=ranks.dtype, device=ranks.device)
        start, stop = self.linear.start, self.theme_products.start
        if self.has_averages:
            out[:start] = averages.T * UNIT_VARIANCE
        out[self.linear] = ranks.T
        ranks = out[self.linear] + 0  # A contiguous copy is much faster to read.
        self.model.fill(out[start:stop], ranks, self.draw, range(stop - start))
        if self.themes is not None:
            fill_theme_products(out[self.theme_products], self.themes, ranks)
        self.model.fill(out[self.fixed :], ranks, self.draw, self._places)
        return out

    @property
    def _places(self) -> range:
        return range(self.model.fixed + self.random.start, self.model.fixed + self.random.stop)


def designs(job: CrossSectionJob, draw: int) -> Iterator[Design]:
    """A regression for each block of the largest size's random features."""
    assert isinstance(job.model, StructuredFeatures)
    largest = job.sizes[-1]
    has_many_pairs = job.model.characteristics > 1 and not job.model.pairs.size
    themes = theme_loadings(job) if largest and has_many_pairs else None
    for start in range(0, max(largest, 1), BLOCK):
        random = range(start, min(start + BLOCK, largest))
        yield Design(job.model, job.averages is not None, draw, random, themes)


def period_inputs(job: CrossSectionJob, device: str, period: int) -> tuple[Array, Array]:
    """A period's ranks and their moving averages. Without averages, the ranks come twice."""
    rows = job.panel.rows(period)
    ranks = cast(panel_arrays(job, device).characteristics[rows], job.precision)
    if job.averages is None:
        return ranks, ranks
    return ranks, cast(place(job.averages[rows], device), job.precision)


def revisions(job: CrossSectionJob, period: int) -> list[int]:
    """The period, and each later one that reveals a move of its stocks across a halt."""
    late, rows = job.panel.late, job.panel.rows(period)
    own = slice(*late.rows.searchsorted([rows.start, rows.stop]))
    return [period, *np.unique(late.periods[own]).tolist()]


def period_targets(job: CrossSectionJob, period: int, known: int) -> np.ndarray:
    """A period's returns (2, stocks), ranked and demeaned, with the moves revealed by `known`."""
    late, rows = job.panel.late, job.panel.rows(period)
    own = slice(*late.rows.searchsorted([rows.start, rows.stop]))
    moves = np.where(late.periods[own] <= known, late.returns[own], 0)
    returns = job.panel.next_returns[rows].copy()
    np.add.at(returns, late.rows[own] - rows.start, moves)
    ranks = centred_ranks(returns[None].copy())[0]
    return np.stack([ranks * UNIT_VARIANCE, returns - returns.mean()])
