"""Without rescaling, every window's Gram matrix is cut from one band of products."""

import math

from ridgeless.engine.cpu.compiling import helper
from ridgeless.engine.cpu.gram import triangle
from ridgeless.engine.cpu.simd import (
    Pointer,
    Stack,
    at,
    filled,
    gather,
    is_single,
    lanes,
    rows,
    scatter,
)

LAGS_TOGETHER = 8
_LAGS, _ONE = rows(LAGS_TOGETHER), rows(1)
FEATURES_IN_CACHE = 32


@helper
def add_to_band(
    band: Pointer, lags: int, times: int, columns: Pointer, length: int, count: int
) -> None:
    """Add `columns[f][t] * columns[f][t - lag]` to `band[lag][t]`, over `count` features.

    Reads a few values before each column; such cells belong to no window.
    """
    for first in range(0, count, FEATURES_IN_CACHE):
        for time in range(0, times, lanes(band)):
            for lag in range(0, min(lags, time + lanes(band)), LAGS_TOGETHER):
                place = at(band, lag * times + time)
                sums = filled(band, LAGS_TOGETHER, 0.0)
                if not is_single(sums):  # As in `gram.add_panel`.
                    sums = gather(place, _LAGS, times)
                for feature in range(first, min(first + FEATURES_IN_CACHE, count)):
                    now = at(columns, feature * length + time)
                    sums += gather(now, _ONE, 0) * gather(at(now, -lag), _LAGS, -1)
                if is_single(sums):
                    sums += gather(place, _LAGS, times)
                scatter(place, _LAGS, times, sums)


@helper
def cut_gram(
    gram: Pointer, band: Pointer, times: int, window: int, span: int, sums: Pointer
) -> None:
    """The packed, reflected Gram matrix of the windows at the band's start.

    With `a` the centre and `m` the mean of `windows.reflect`, contrast i is row i + 1 less `a`.
    `sums` is scratch space for `window` vectors.
    """
    root, test_sum, total = math.sqrt(window), filled(band, 1, 0.0), filled(band, 1, 0.0)
    for i in range(window):
        row = _cell(band, times, i, i)
        for j in range(i):
            product = _cell(band, times, i, j)
            row += product
            sums[j] += product
        sums[i] = row
        test_sum += _cell(band, times, span, i)
    for i in range(window):
        total += sums[i]
    to_centre = 1 / (window + root)
    mean_mean = total / window**2
    centre_mean = (total + root * sums[0]) * (to_centre / window)
    centre_centre = (total + 2 * root * sums[0] + window * _cell(band, times, 0, 0)) * to_centre**2
    centre_test = (test_sum + root * _cell(band, times, span, 0)) * to_centre
    mean_row, test_row = at(gram, triangle(window - 1)), at(gram, triangle(window))
    for i in range(1, window):
        with_mean = sums[i] / window - centre_mean
        mean_row[i - 1] = with_mean * root
        test_row[i - 1] = _cell(band, times, span, i) - centre_test - with_mean
        sums[i] = (sums[i] + root * _cell(band, times, i, 0)) * to_centre - 0.5 * centre_centre
        for j in range(1, i + 1):
            gram[triangle(i - 1) + j - 1] = _cell(band, times, i, j) - sums[i] - sums[j]
    mean_row[window - 1] = mean_mean * window
    test_row[window - 1] = (test_sum / window - mean_mean) * root


@helper
def _cell(band: Pointer, times: int, later: int, earlier: int) -> Stack:
    return gather(at(band, (later - earlier) * times + later), _ONE, 0)
