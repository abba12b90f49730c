"""The loops over rows that choose and fit grids; see `grids`. Columns come as bin numbers."""

from typing import Any

import numpy as np

from ridgeless.engine.cpu.compiling import SOURCES, helper, kernel

# A search for a cut merges neighbouring bins until at most this many are left.
SEARCHED_BINS = 33


@helper
def _halve(cells: np.ndarray, bins: np.ndarray, cut: Any) -> None:
    for row in range(len(cells)):
        cells[row] = 2 * cells[row] + (bins[row] > cut)


@helper
def _gains(sums: np.ndarray, bins: int, penalty: float, gains: np.ndarray) -> None:
    """The fall in ridge's loss from a cut after each bin. `sums` is (cells, bins, 2)."""
    gains[:] = 0
    for cell in sums:
        for place in range(1, bins):
            cell[place, 0] += cell[place - 1, 0]
            cell[place, 1] += cell[place - 1, 1]
        total, count = cell[bins - 1, 0], cell[bins - 1, 1]
        uncut = total * total / (count + penalty)
        for place in range(bins if count else 0):
            below, rows = cell[place, 0], cell[place, 1]
            above = total - below
            gain = below * below / (rows + penalty) + above * above / (count - rows + penalty)
            gains[place] += gain - uncut


@helper
def _choose(
    sample: Any, residuals: np.ndarray, trials: Any, penalty: float, grid: Any, scratch: Any
) -> None:
    """Make each cut of `grid` the best of its `trials`: a column, its bins' merger and offset."""
    binned, start = sample
    cells, sums, gains, credit = scratch
    cells, stop = cells[: len(residuals)], start + len(residuals)
    cells[:] = 0
    for level in range(len(grid)):
        best, grid[level, 0], grid[level, 1] = 0.0, 0, 255
        for trial in trials[level]:
            column, shift, offset, highest = trial[0], trial[1], trial[2], trial[3]
            bins, count = binned[column, start:stop], ((highest + offset) >> shift) + 1
            sums[: 1 << level, :count] = 0
            for row in range(len(cells)):
                cell, place = cells[row], np.uint64((bins[row] + offset) >> shift)
                sums[cell, place, 0] += residuals[row]
                sums[cell, place, 1] += np.float32(1)
            _gains(sums[: 1 << level], count, penalty, gains)
            for edge in range(count - 1):
                if gains[edge] > best:
                    best = gains[edge]
                    grid[level, 0], grid[level, 1] = column, ((edge + 1) << shift) - offset - 1
        credit[grid[level, 0]] += best
        _halve(cells, binned[grid[level, 0], start:stop], grid[level, 1])


@helper
def _find_cells(cells: np.ndarray, columns: np.ndarray, used: Any, cuts: Any) -> None:
    cells[:] = 0
    for level in range(len(used)):
        _halve(cells, columns[used[level]], cuts[level])


@helper
def _fit(cells: Any, residuals: Any, fitted: int, shrinkage: Any, slopes: Any, counts: Any) -> None:
    """Ridge on the cells' indicators, whose Gram matrix is diagonal, in the `fitted` rows."""
    penalty, share = shrinkage
    counts[:] = 0
    for row in range(fitted):
        counts[cells[row]] += 1
    for target in range(len(residuals)):
        left, slope = residuals[target], slopes[target]
        for row in range(fitted):
            slope[cells[row]] += left[row]
        for cell in range(len(slope)):
            slope[cell] *= share / (counts[cell] + penalty)
        for row in range(len(cells)):
            left[row] -= slope[cells[row]]


def _entry_points(sources: int) -> tuple[Any, Any, Any]:
    def grow(fold: Any, shrinkage: Any, search: Any, grids: Any, slopes: Any, scratch: Any) -> int:
        binned, residuals, fitted = fold
        trials, targets, starts, sampled = search
        for k in range(len(grids)):
            sample = residuals[targets[k], starts[k] : starts[k] + sampled]
            _choose((binned, starts[k]), sample, trials[k], shrinkage[0], grids[k], scratch[:4])
            _find_cells(scratch[0], binned, grids[k, :, 0], grids[k, :, 1])
            _fit(scratch[0], residuals, fitted, shrinkage, slopes[k], scratch[4])
        return sources

    def refit(fold: Any, shrinkage: Any, grids: Any, slopes: Any, scratch: Any) -> int:
        binned, residuals, fitted = fold
        for k in range(len(grids)):
            _find_cells(scratch[0], binned, grids[k, :, 0], grids[k, :, 1])
            _fit(scratch[0], residuals, fitted, shrinkage, slopes[k], scratch[4])
        return sources

    def add_up(values: Any, columns: Any, cuts: Any, slopes: Any, cells: Any, out: Any) -> int:
        for k in range(len(columns)):
            _find_cells(cells, values, columns[k], cuts[k])
            for target in range(len(out)):
                total, slope = out[target], slopes[target, k]
                for row in range(len(cells)):
                    total[row] += slope[cells[row]]
        return sources

    return kernel(grow), kernel(refit), kernel(add_up)


grow, refit, add_up = _entry_points(SOURCES)
