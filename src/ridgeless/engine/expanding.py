"""Expanding windows: each keeps the rows of the one before, and adds one.

Sizes below the number of rows come from running sums, so their cost is linear in the sample.
Every system is scaled by `problem.window` over its own rows, which gives all one set of penalties.
"""

import math
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np

from ridgeless.engine import exact
from ridgeless.engine.arrays import Array, namespace, round_up
from ridgeless.engine.backend import WINDOW_MULTIPLE, Backend, Fits, Systems
from ridgeless.engine.problem import Problem
from ridgeless.engine.windows import inverse_deviation, reflect, window_rows

_VALUES_AT_ONCE = 1 << 19
# A stretch's cost for each window grows with its length.
_LONGEST_STRETCH = 64
_FEATURES_AT_ONCE = 1024


def sweep_expanding(backend: Backend, member: int, fits: Fits) -> None:
    """Fill `fits`, which holds this member of the batch alone."""
    problem = backend.problem
    every_window, targets = range(problem.windows), backend.place(problem.targets)
    widest = min(problem.sizes[-1], len(problem.inputs))
    step = min(round_up(_VALUES_AT_ONCE // widest**2 + 1, WINDOW_MULTIPLE), _LONGEST_STRETCH)
    # While some size still exceeds the rows, windows are padded to their stretch: keep those short.
    outgrown = round_up(max(widest - problem.window + 1, 0), WINDOW_MULTIPLE)
    starts = [*every_window[:outgrown:WINDOW_MULTIPLE], *every_window[outgrown::step]]
    stretches = [range(start, stop) for start, stop in pairwise([*starts, problem.windows])]

    narrow = problem.sizes[: bisect_left(problem.sizes, problem.window + stretches[-1].start)]
    if narrow:
        columns = backend.columns(member, every_window, range(narrow[-1]))[:, : len(targets)].T
        every_primal = _primal_systems(problem, columns, targets, stretches)
        for stretch, (cross, tests, projected) in zip(stretches, every_primal, strict=True):
            for number, n in enumerate(narrow):
                if n < problem.window + stretch.start:
                    parts = (cross[:, None, :n, :n], tests[:, None, :n], projected[:, None, :, :n])
                    backend.solve(Systems(*parts, dual=False), stretch, number, fits)
    for stretch in stretches:
        if problem.sizes[-1] >= problem.window + stretch.start:
            _solve_wide(backend, member, targets, stretch, fits)

    doubtful = ~(fits.margins[0, :, : problem.windows] > 0)
    for time in exact.positions(doubtful.any(0)).tolist():
        alone = replace(problem, window=problem.window + time)
        make_columns = partial(backend.columns, member, range(time + 1))
        reflected = reflect(targets[: alone.window].T)[None]
        for number, _, factor in exact.column_factors(alone, make_columns, doubtful[:, [time]]):
            forecast, norm = exact.solve(alone, factor, reflected)
            fits.forecasts[0, :, number, :, time] = forecast[..., 0]
            fits.norms[0, :, number, :, time] = norm[..., 0]
    if problem.intercept:
        counts = np.arange(1, len(targets) + 1)[:, None]
        means = (problem.targets.cumsum(0) / counts)[problem.window - 1 :][: problem.windows]
        fits.forecasts[..., : problem.windows] += backend.place(means.T[:, None, None, :])


def _primal_systems(
    problem: Problem, columns: Array, targets: Array, stretches: list[range]
) -> Iterator[tuple[Array, Array, Array]]:
    """Per stretch: cross products of the columns, test rows, and columns times targets."""
    xp = namespace(columns)
    size, table = columns.shape[1], xp.concat([columns, targets], axis=1)
    # The first row lies in every window, so sums about it cannot cancel.
    anchor, first = table[0], problem.window - 1
    steps = table - anchor
    totals, squares = steps.cumsum(0), (steps * steps).cumsum(0)
    products = steps[:first].T @ steps[:first, :size]
    for stretch in stretches:
        newest = slice(first + stretch.start, first + stretch.stop)
        rows = xp.arange(newest.start + 1, newest.stop + 1, dtype=table.dtype, device=table.device)
        rows, total = rows[:, None], totals[newest]
        mean, scale = anchor + total / rows, xp.ones_like(total)
        if problem.rescale:
            variance = (squares[newest] - total * total / rows) / (rows - 1)
            scale[:, :size] = inverse_deviation(variance, anchor)[:, :size]
        test = columns[stretch.start + problem.span : stretch.stop + problem.span]
        if problem.intercept:
            test = test - mean[:, :size]
        # One product adds each window's new rows, centres the sum, and restores any mean.
        fresh = (rows >= rows.T)[:, :, None] * steps[newest]
        moves, level = (total / rows**0.5)[:, None], (mean * rows**0.5)[:, None]
        left = xp.concat([fresh, -moves, level * (not problem.intercept)], axis=1)
        sums = left.swapaxes(1, 2) @ xp.concat([fresh, moves, level], axis=1)[:, :, :size]
        sums += products
        products += steps[newest].T @ steps[newest, :size]
        sums *= scale[:, :, None]
        sums *= (scale * problem.window / rows)[:, None, :size]
        yield sums[:, :size], test * scale[:, :size], sums[:, size:]


def _solve_wide(backend: Backend, member: int, targets: Array, stretch: range, fits: Fits) -> None:
    """Sizes from the number of rows upward. Shorter windows are padded to the longest."""
    problem, xp = backend.problem, namespace(targets)
    longest = problem.window + stretch.stop - 1
    order, lengths = longest - problem.intercept, range(problem.window + stretch.start, longest + 1)
    grams = backend.place(np.zeros((len(stretch), longest + 1, longest + 1)))
    padded = backend.place(np.zeros((len(stretch), 1, targets.shape[1], longest)))
    for values, rows in zip(padded, lengths, strict=True):
        values[0, :, -rows:] = reflect(targets[:rows].T)
    factors = backend.place(problem.window / np.array(lengths))
    done, first = 0, bisect_left(problem.sizes, lengths[0])
    for number, size in enumerate(problem.sizes[first:], first):
        for start in range(done, size, _FEATURES_AT_ONCE):
            features = range(start, min(start + _FEATURES_AT_ONCE, size))
            columns = backend.columns(member, range(stretch.stop), features)
            for gram, rows in zip(grams, lengths, strict=True):
                test = columns[:, rows + problem.gap, None]
                design = window_rows(xp.concat([columns[:, :rows], test], axis=1), problem.rescale)
                if not problem.intercept:
                    design[:, -1] += design[:, -2] / math.sqrt(rows)
                gram[-rows - 1 :, -rows - 1 :] += design.T @ design
        done, scaled = size, grams[:, None] * factors[:, None, None, None]
        for matrix, rows in zip(scaled[:, 0], lengths, strict=True):
            # Padding rows have zero targets; any typical diagonal keeps them from looking singular.
            for padding in range(longest - rows):
                matrix[padding, padding] = matrix[-rows - 1, -rows - 1]
        parts = (scaled[..., :order, :order], scaled[..., -1, :order], padded[..., :order])
        backend.solve(Systems(*parts, dual=True), stretch, number, fits)
        fits.norms[0, :, number, :, stretch.start : stretch.stop] *= factors
