"""Triton kernels. They mirror the CPU's, with a matrix in the registers of a few warps.

Each works in the precision of the arrays that it is given.
"""

import triton
import triton.language as tl

from ridgeless.engine import windows

CONSTANT_VARIANCE = tl.constexpr(windows.CONSTANT_VARIANCE)
SINGLE_VARIANCE = tl.constexpr(windows.SINGLE_VARIANCE)
NEGLIGIBLE = tl.constexpr(1e-290)
SINGLE_NEGLIGIBLE = tl.constexpr(1e-30)


@triton.jit
def _exactly(value: tl.constexpr, dtype: tl.constexpr) -> tl.tensor:
    """Triton may round a bare Python number to float32."""
    return tl.full((), value, dtype)


@triton.jit(do_not_specialize=["rows", "units", "predictors"])
def random_features(
    inputs: tl.tensor,
    weights: tl.tensor,
    columns: tl.tensor,
    rows: int,
    units: int,
    predictors: int,
    row_stride: int,
    ACTIVATION: tl.constexpr,
    ROWS: tl.constexpr,
    UNITS: tl.constexpr,
) -> None:
    """columns (draws, rows, features) of inputs (rows, j) and weights (draws, j, units)."""
    draw = tl.program_id(2).to(tl.int64)
    unit = tl.program_id(0) * UNITS + tl.arange(0, UNITS)
    row = tl.program_id(1).to(tl.int64) * ROWS + tl.arange(0, ROWS)
    angle = tl.zeros((ROWS, UNITS), columns.dtype.element_ty)
    weights += draw * predictors * units + unit[None, :]
    inputs += row[:, None] * predictors
    j = 0
    while j < predictors:
        value = tl.load(inputs + j, row[:, None] < rows, 0.0)
        angle += value * tl.load(weights + j * units, unit[None, :] < units, 0.0)
        j += 1
    columns += (draw * rows + row[:, None]) * row_stride
    # Rows are padded to whole tiles, so only the end of time needs a mask.
    live = row[:, None] < rows
    if ACTIVATION == "fourier":
        feature = tl.program_id(0) * 2 * UNITS + tl.arange(0, 2 * UNITS)
        tl.store(columns + feature[None, :], tl.interleave(tl.sin(angle), tl.cos(angle)), live)
    elif ACTIVATION == "relu":
        tl.store(columns + unit[None, :], tl.maximum(angle, 0.0), live)
    else:
        # The series keeps the digits of a small angle that the exponential would lose.
        square = angle * angle
        small = angle * (1 - square * (1 - square * (2 - square * 17 / 21) / 5) / 3)
        large = 1 - 2 / (tl.exp(2 * tl.minimum(angle, 20.0)) + 1)
        tl.store(columns + unit[None, :], tl.where(square * 4096 < 1, small, large), live)


@triton.jit(do_not_specialize=["n_windows", "n_edges", "row_stride", "batch_stride"])
def nested_grams(
    columns: tl.tensor,
    edges: tl.tensor,
    start: tl.tensor,
    grams: tl.tensor,
    n_windows: int,
    n_edges: int,
    row_stride: int,
    batch_stride: int,
    WINDOW: tl.constexpr,
    SPAN: tl.constexpr,
    RESCALE: tl.constexpr,
    N: tl.constexpr,
    DEPTH: tl.constexpr,
) -> None:
    """Per window, grams (batch, windows, edges, N, N): `start` plus the features to each edge.

    Rows are those of `windows.window_rows`.
    """
    program = tl.program_id(0).to(tl.int64)
    columns += program // n_windows * batch_stride + program % n_windows * row_stride
    row, offset = tl.arange(0, N)[:, None], tl.arange(0, DEPTH)[None, :]
    cell = row * N + tl.arange(0, N)[None, :]
    source = tl.where(row < WINDOW - 1, row + 1, tl.where(row == WINDOW, SPAN, 0))
    dtype: tl.constexpr = grams.dtype.element_ty
    count = _exactly(WINDOW, dtype)
    root = tl.sqrt(count)
    to_mean, to_centre, to_variance = 1 / count, 1 / (count + root), 1 / (count - 1)
    gram = tl.load(start + program * N * N + cell)
    done, edge = 0, 0
    while edge < n_edges:
        stop = tl.load(edges + edge)
        while done < stop:
            live = done + offset < stop
            anchor = tl.load(columns + done + offset, live, 0.0)
            step = tl.load(columns + done + source * row_stride + offset, live, 0.0) - anchor
            train = tl.where(row < WINDOW - 1, step, 0.0)
            total = tl.sum(train, 0, keep_dims=True)
            mean = total * to_mean
            values = step - tl.where(row < WINDOW, total * to_centre, mean)
            values = tl.where(row == WINDOW - 1, (anchor + mean) * root, values)
            if RESCALE:
                variance = (tl.sum(train * train, 0, keep_dims=True) - total * mean) * to_variance
                if dtype == tl.float32:
                    variance += SINGLE_VARIANCE * anchor * anchor
                moves = variance > _exactly(CONSTANT_VARIANCE, dtype) * anchor * anchor
                values *= tl.where(moves, tl.rsqrt(tl.where(moves, variance, 1.0)), 0.0)
            gram = tl.dot(values, tl.trans(values), gram, input_precision="ieee", out_dtype=dtype)
            done += DEPTH
        done = stop
        tl.store(grams + (program * n_edges + edge) * N * N + cell, gram)
        edge += 1


@triton.jit(
    do_not_specialize=[
        *("count", "n_sizes", "order", "keep", "width", "length"),
        *("matrix_window", "matrix_size", "matrix_row", "test_window", "test_size"),
        *("target_windows", "target_window", "target_size", "target_row"),
    ]
)
def tridiagonalise(
    matrices: tl.tensor,
    tests: tl.tensor,
    targets: tl.tensor,
    rest: tl.tensor,
    bands: tl.tensor,
    count: int,
    n_sizes: int,
    order: int,
    keep: int,
    width: int,
    length: int,
    matrix_window: int,
    matrix_size: int,
    matrix_row: int,
    test_window: int,
    test_size: int,
    target_windows: int,
    target_window: int,
    target_size: int,
    target_row: int,
    N: tl.constexpr,
    BATCH: tl.constexpr,
    DOWN: tl.constexpr,
    ACROSS: tl.constexpr,
) -> None:
    """Householder steps from the last row up, until `keep` rows are left.

    The test row and the targets sit in the first `width` rows and columns of an N x N tile. Each
    finished row goes to bands (count, length, width + 2) as those entries, its diagonal entry, and
    its link to the row above. What is left goes to rest (count, N / 2, N / 2), where a smaller
    tile takes over.
    """
    # Triton gives a load's last axis to the threads. Loading this way spreads each matrix over
    # DOWN x ACROSS of them, so that each needs only a short piece of the vectors that update it.
    first = tl.program_id(0).to(tl.int64) * BATCH
    thread = tl.arange(0, BATCH * DOWN * ACROSS)[None, None, :]
    owner = tl.minimum(first + thread // (DOWN * ACROSS), count - 1)
    window, size = owner // n_sizes, owner % n_sizes
    i = tl.arange(0, N // DOWN)[:, None, None] * DOWN + thread // ACROSS % DOWN
    j = tl.arange(0, N // ACROSS)[None, :, None] * ACROSS + thread % ACROSS
    end = width + order
    inner = matrices + window * matrix_window + size * matrix_size + (i - width) * matrix_row
    test = tests + window * test_window + size * test_size
    target = targets + window % target_windows * target_window + size * target_size
    line = tl.where(i >= width, inner, tl.where(i == 0, test, target + (i - 1) * target_row))
    tile = tl.load(line + (j - width), (i < end) & (j >= width) & (j < end), 0.0)
    tile = tl.reshape(tile, (N // DOWN, N // ACROSS, BATCH, DOWN, ACROSS))
    tile = tl.reshape(tl.permute(tile, (2, 0, 3, 1, 4)), (BATCH, N, N))

    index = tl.arange(0, N)[None, :]
    row, column = index[:, :, None], index[:, None, :]
    dtype: tl.constexpr = bands.dtype.element_ty
    negligible: tl.constexpr = SINGLE_NEGLIGIBLE if dtype == tl.float32 else NEGLIGIBLE
    diagonal, links = tl.zeros((BATCH, N), dtype), tl.zeros((BATCH, N), dtype)
    last = end - 1
    while last >= width + keep:
        # The right-hand sides fill rows only, so every sum runs along a row, within one warp.
        x = tl.sum(tile * (column == last).to(dtype), 2)
        diagonal = tl.where(index == last, x, diagonal)
        x = tl.where((index >= width) & (index < last), x, 0.0)
        terms = tl.join(tl.where(index == last - 1, x, 0.0), x * x)
        head, norm_squared = tl.split(tl.sum(terms, 1))
        head, norm_squared = head[:, None], norm_squared[:, None]
        link = tl.where(head > 0, -tl.sqrt(norm_squared), tl.sqrt(norm_squared))
        links = tl.where(index == last, link, links)
        moves = norm_squared > _exactly(negligible, dtype)
        factor = tl.where(moves, 1 / tl.where(moves, norm_squared - head * link, 1.0), 0.0)
        u = tl.where(index == last - 1, x - link, x)
        p = tl.sum(tile * u[:, None, :], 2) * factor
        tile -= (p - u * (tl.sum(p * u, 1, keep_dims=True) * factor))[:, :, None] * u[:, None, :]
        tile -= u[:, :, None] * p[:, None, :]
        last -= 1

    member = tl.minimum(first + tl.arange(0, BATCH), count - 1)
    bands += (member[:, None] * length + index - width) * (width + 2)
    finished = (index >= width + keep) & (index < end)
    tl.store(bands + width, diagonal, finished)
    tl.store(bands + width + 1, links, finished)
    side = 0
    while side < width:
        tl.store(bands + side, tl.sum(tl.where(row == side, tile, 0.0), 1), finished)
        side += 1
    if keep > 0:
        place = (member[:, None, None] * (N // 2) + row) * (N // 2) + column
        tl.store(rest + place, tile, (row < N // 2) & (column < N // 2))


@triton.jit(
    do_not_specialize=[
        *("count", "n_windows", "n_sizes", "n_penalties", "order", "width", "dual", "graded"),
        *("out_draw", "out_target", "out_size", "out_penalty", "margin_draw"),
    ]
)
def ridge_path(
    bands: tl.tensor,
    constants: tl.tensor,
    lost: tl.tensor,
    forecasts: tl.tensor,
    norms: tl.tensor,
    margins: tl.tensor,
    count: int,
    n_windows: int,
    n_sizes: int,
    n_penalties: int,
    order: int,
    width: int,
    dual: int,
    graded: int,
    out_draw: int,
    out_target: int,
    out_size: int,
    out_penalty: int,
    margin_draw: int,
    BATCH: tl.constexpr,
    PENALTIES: tl.constexpr,
) -> None:
    """A thread per matrix and penalty, in one forward pass over the tridiagonal system.

    `constants` holds the tolerance, the mean's share of the forecast, then the penalties. The
    forecast is carried as a linear function of the next unknown, and the norm as a quadratic,
    so there is no back substitution. One slot past the penalties computes the margin, for which
    float32 takes the Frobenius norm plus `lost` in place of the trace.
    """
    flat = tl.minimum(tl.program_id(0).to(tl.int64) * BATCH + tl.arange(0, BATCH), count - 1)
    flat = flat[None, :]
    time, size, draw = flat % n_windows, flat // n_windows % n_sizes, flat // (n_windows * n_sizes)
    slot = tl.program_id(1) * PENALTIES + tl.arange(0, PENALTIES)[:, None]
    target = tl.program_id(2).to(tl.int64)
    band = bands + ((draw * n_windows + time) * n_sizes + size) * order * (width + 2)
    tolerance, mean_share = tl.load(constants), tl.load(constants + 1)

    dtype: tl.constexpr = bands.dtype.element_ty
    trace = tl.zeros((1, BATCH), dtype)
    i = 0
    while i < order - graded:
        term = tl.load(band + i * (width + 2) + width)
        if dtype == tl.float32:
            beside = tl.load(band + i * (width + 2) + width + 1)
            term = term * term + 2 * beside * beside
        trace += term
        i += 1
    if dtype == tl.float32:
        trace = tl.sqrt(trace) + tl.load(lost + (draw * n_windows + time) * n_sizes + size)
    checks = slot == n_penalties
    penalty = tl.load(constants + 2 + tl.where(slot < n_penalties, slot, 0))
    if dtype == tl.float32:
        # A dual norm's error grows with the square of one over a small penalty.
        penalty = tl.where(checks & (dual != 0), penalty * penalty / (penalty + trace), penalty)
    penalty = tl.where(checks, penalty - tolerance * trace, penalty)
    shrink = tl.where(checks, 1 - tolerance, 1.0)

    zero = tl.zeros((PENALTIES, BATCH), dtype)
    inverse, solved, fitted, least = zero, zero, zero, zero + 1
    forecast, slope, norm, linear, quadratic = zero, zero, zero, zero, zero
    i = 0
    while i < order:
        test, value = tl.load(band), tl.load(band + 1 + target)
        diagonal, link = tl.load(band + width), tl.load(band + width + 1)
        # The previous unknown is `solved - ratio * this one`.
        ratio, carried = link * inverse, link * solved
        forecast += slope * solved
        slope = test - slope * ratio
        norm += (linear + quadratic * solved) * solved
        linear = -ratio * (linear + 2 * quadratic * solved)
        quadratic *= ratio * ratio
        if dual:
            linear += 2 * carried
            quadratic += diagonal - 2 * link * ratio
        else:
            quadratic += 1
        schur = diagonal * shrink - link * ratio
        least = tl.where(least > 0, schur + penalty, least)
        inverse = 1 / (schur + penalty)
        solved = (value - carried) * inverse
        fitted = (schur * value + penalty * carried) * inverse
        band += width + 2
        i += 1
    place = draw * out_draw + target * out_target + size * out_size + slot * out_penalty + time
    tl.store(forecasts + place, forecast + slope * solved + mean_share * fitted, slot < n_penalties)
    tl.store(norms + place, norm + (linear + quadratic * solved) * solved, slot < n_penalties)
    margin = tl.where(penalty > 0, penalty, least)
    tl.store(margins + draw * margin_draw + size * out_penalty + time + 0 * slot, margin, checks)
