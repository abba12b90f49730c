"""Fits in float32, with the cells that it cannot be trusted on fitted again in float64.

Each cell is judged by its own matrix, and only a doubtful one is replaced. So no result depends on
how the windows are shared among threads, or on later rows.
"""

from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ridgeless.engine.arrays import Array, namespace, split, to_numpy
from ridgeless.engine.backend import WINDOW_MULTIPLE, Backend, Fits
from ridgeless.engine.problem import Problem, RandomFeatures

# As `Problem.tolerance`, but a share of the matrix's Frobenius norm, which follows its rounding
# errors more closely than the trace. A forecast that just passes is wrong in its third digit.
SINGLE_TOLERANCE = 2e-5
SINGLE_EPSILON = 2.0**-24
# The rounding of the features themselves may move a forecast by about this share of its size.
_FEATURE_ERROR = 1e-3


def fit_in_single(backend: Backend, windows: range, targets: Array, fits: Fits) -> None:
    """As `backend.fit`, in float32 wherever that is safe."""
    problem = backend.problem
    backend.like(problem, single=True).fit(windows, targets, fits)
    own = Fits(*(array[..., windows.start : windows.stop] for array in fits))
    is_doubtful = ~(own.margins > 0)
    if problem.rescale and problem.sizes[0] == 1:
        # The check notices a constant feature only by how it dwarfs the others.
        is_doubtful[:, 0] = True
    if not is_doubtful.any():
        return
    # By window: how many sizes, from the smallest, it takes to reach every doubtful one.
    needed = (to_numpy(is_doubtful.any(0)).T * np.arange(1, len(problem.sizes) + 1)).max(1)
    for piece in _pieces(needed, problem):
        times, count = slice(piece.start, piece.stop), int(needed[piece].max())
        exact = _fit_in_double(backend, windows[times], count, targets[times])
        chosen = is_doubtful[:, :count, times]
        xp = namespace(chosen)
        for whole, part in zip(own[:2], exact[:2], strict=True):
            kept = whole[:, :, :count, :, times]
            kept[...] = xp.where(chosen[:, None, :, None], part, kept)
        kept = own.margins[:, :count, times]
        kept[...] = xp.where(chosen, exact.margins, kept)


def feature_noise(problem: Problem, windows: range) -> np.ndarray:
    """By window: what to add to the norm, in the check of a fit, for each unit of sensitivity.

    A feature in float32 is wrong by the rounding of its angle. See `windows.sensitivity`.
    """
    model = problem.model
    assert isinstance(model, RandomFeatures)
    lengths = np.linalg.norm(problem.inputs[windows.start : windows.stop + problem.span], axis=1)
    angles = 1 + max(model.gamma) * sliding_window_view(lengths, problem.span + 1).max(1)
    squared_errors = (SINGLE_EPSILON * angles / _FEATURE_ERROR) ** 2
    return squared_errors / (problem.window * SINGLE_TOLERANCE)


def _fit_in_double(backend: Backend, windows: range, sizes: int, targets: Array) -> Fits:
    """The fits of these windows alone, at the smallest `sizes` sizes."""
    problem = backend.problem
    rows = slice(windows.start, windows.stop + problem.span)
    cut = replace(problem, inputs=problem.inputs[rows], targets=problem.targets[rows])
    part = backend.like(replace(cut, sizes=problem.sizes[:sizes]), single=False)
    fits = part.new_fits()
    part.fit(range(len(windows)), targets, fits)
    return Fits(*(array[..., : len(windows)] for array in fits))


def _pieces(needed: np.ndarray, problem: Problem) -> list[range]:
    """Runs of windows that cover the doubtful ones. Runs are joined where that is less work."""
    sizes = (0, *problem.sizes)
    # Each run makes its own weights and features, which costs about as much as this many windows.
    start_up = 2 * WINDOW_MULTIPLE + 4000 // problem.window
    pieces: list[range] = []
    largest = 0
    for group in split(range(len(needed)), WINDOW_MULTIPLE, WINDOW_MULTIPLE):
        size = sizes[needed[group.start : group.stop].max()]
        if not size:
            continue
        if pieces:
            joined = range(pieces[-1].start, group.stop)
            apart = largest * (len(pieces[-1]) + start_up) + size * (len(group) + start_up)
            if max(largest, size) * (len(joined) + start_up) <= apart:
                pieces[-1], largest = joined, max(largest, size)
                continue
        pieces.append(group)
        largest = size
    return pieces
