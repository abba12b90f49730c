"""The same steps in batched PyTorch, for windows too long for a kernel's registers."""

import torch
from torch import Tensor

from ridgeless.engine.backend import Fits, Systems
from ridgeless.engine.problem import Problem
from ridgeless.engine.windows import window_rows

FEATURES_AT_ONCE = 256


def window_matrices(columns: Tensor, problem: Problem) -> Tensor:
    """Columns (batch, rows, features) as (batch * windows, features, window + 1)."""
    values = columns.unfold(1, problem.span + 1, 1)
    if problem.gap:
        values = torch.cat([values[..., : problem.window], values[..., -1:]], -1)
    return window_rows(values, problem.rescale).flatten(0, 1)


def nested_grams(columns: Tensor, edges: list[int], start: Tensor, problem: Problem) -> Tensor:
    """See `launch.nested_grams`."""
    grams = start.new_empty((len(start), len(edges), *start.shape[1:]))
    for number, (done, stop) in enumerate(zip([0, *edges], edges, strict=False)):
        for block in columns[:, :, done:stop].split(FEATURES_AT_ONCE, 2):
            rows = window_matrices(block, problem)
            start = torch.baddbmm(start, rows.mT, rows)
        grams[:, number] = start
    return grams


def solve(systems: Systems, constants: Tensor, out: Fits) -> None:
    """See `launch.solve`. A Cholesky factor per penalty, which batches far better than `eigh`."""
    windows = out.forecasts.shape[-1]
    matrices, tests, targets = (
        array.unflatten(0, (-1, windows))
        for array in (systems.matrices, systems.tests, systems.targets.mT)
    )
    tolerance, mean_share, *penalties = constants.tolist()
    diagonal = matrices.diagonal(dim1=-2, dim2=-1)

    def factor(shift: Tensor | float) -> tuple[Tensor, Tensor]:
        shifted = matrices.clone()
        shifted.diagonal(dim1=-2, dim2=-1).add_(shift)
        return torch.linalg.cholesky_ex(shifted)

    order = diagonal.shape[-1] - (mean_share != 0)
    least = penalties[0]
    if systems.lost is None:
        size = diagonal[..., :order].sum(-1)
    else:
        size = torch.linalg.matrix_norm(matrices[..., :order, :order])
        size += systems.lost.unflatten(0, (-1, windows))
        if systems.dual:  # As in `kernels.ridge_path`.
            least = least**2 / (least + size)
    slack = (least - tolerance * size)[..., None]
    trusted = slack[..., 0] > 0
    if not trusted.all():
        trusted |= factor(slack - tolerance * diagonal)[1] == 0
    for number, penalty in enumerate(penalties):
        lower, failed = factor(penalty)
        trusted &= failed == 0
        half = torch.linalg.solve_triangular(lower, targets, upper=False)
        solved = torch.linalg.solve_triangular(lower.mT, half, upper=True)
        fitted = matrices @ solved
        # Of two forms of the last fitted value, take the one that does not cancel.
        by_residual = targets[..., -1, :] - penalty * solved[..., -1, :]
        last = torch.where(diagonal[..., -1:] > penalty, by_residual, fitted[..., -1, :])
        forecast = (tests[..., None] * solved).sum(-2) + mean_share * last
        norm = (solved * (fitted if systems.dual else solved)).sum(-2)
        out.forecasts[:, :, :, number] = forecast.permute(0, 3, 2, 1)
        out.norms[:, :, :, number] = norm.permute(0, 3, 2, 1)
    out.margins[...] = trusted.mT
