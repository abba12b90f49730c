"""Tile shapes and launches for the Triton kernels."""

import torch
import triton
from torch import Tensor

from ridgeless.engine.arrays import round_up
from ridgeless.engine.backend import Fits, Systems
from ridgeless.engine.gpu import kernels
from ridgeless.engine.problem import Problem

LARGEST_TILE = 128
# A tile also holds the test row and at least one target.
LONGEST_WINDOW = LARGEST_TILE - 2

FEATURE_TILE = {"ROWS": 8, "UNITS": 64, "num_warps": 4}
GRAM_TILES = {
    16: {"DEPTH": 32, "num_warps": 1},
    32: {"DEPTH": 32, "num_warps": 1},
    64: {"DEPTH": 32, "num_warps": 2},
    128: {"DEPTH": 64, "num_warps": 8},
}
REDUCTION_TILES = {
    16: {"BATCH": 8, "DOWN": 2, "ACROSS": 2, "num_warps": 1},
    32: {"BATCH": 2, "DOWN": 8, "ACROSS": 2, "num_warps": 1},
    64: {"BATCH": 1, "DOWN": 16, "ACROSS": 4, "num_warps": 2},
    128: {"BATCH": 1, "DOWN": 32, "ACROSS": 8, "num_warps": 8},
}
PATH_TILE = {"BATCH": 32, "PENALTIES": 8, "num_warps": 1}
# Newer Tritons warn unless fused multiply-adds are asked for.
_FUSED = {"enable_fp_fusion": True}


def tile_size(rows: int) -> int:
    return max(triton.next_power_of_2(rows), min(GRAM_TILES))


def random_features(inputs: Tensor, weights: Tensor, activation: str, per_unit: int) -> Tensor:
    """(draws, rows, features) from inputs (rows, j) and weights (draws, units, j)."""
    (draws, units, predictors), rows = weights.shape, len(inputs)
    padded = round_up(units, FEATURE_TILE["UNITS"])
    columns = inputs.new_empty((draws, rows, padded * per_unit))
    grid = (padded // FEATURE_TILE["UNITS"], triton.cdiv(rows, FEATURE_TILE["ROWS"]), draws)
    by_predictor = weights.swapaxes(1, 2).contiguous()
    sizes = (rows, units, predictors, columns.stride(1))
    kernels.random_features[grid](
        inputs, by_predictor, columns, *sizes, activation, **FEATURE_TILE, **_FUSED
    )
    return columns[:, :, : units * per_unit]


def nested_grams(columns: Tensor, edges: list[int], start: Tensor, problem: Problem) -> Tensor:
    """(batch * windows, edges, N, N) from columns (batch, rows, features) and `start`."""
    programs, tile, _ = start.shape
    grams = start.new_empty((programs, len(edges), tile, tile))
    kernels.nested_grams[(programs,)](
        columns,
        torch.tensor(edges, dtype=torch.int32, device=columns.device),
        start,
        grams,
        columns.shape[1] - problem.span,
        len(edges),
        columns.stride(1),
        columns.stride(0),
        problem.window,
        problem.span,
        problem.rescale,
        tile,
        **GRAM_TILES[tile],
        **_FUSED,
    )
    return grams


def solve(systems: Systems, constants: Tensor, out: Fits) -> None:
    """Fill `out`, cut to these windows and sizes. See `kernels.ridge_path` for `constants`."""
    matrices, tests, all_targets = map(_rows_contiguous, systems[:3])
    order, outputs = systems.tests.shape[2], systems.targets.shape[2]
    draws, _, sizes, penalties, windows = out.forecasts.shape
    count = draws * windows * sizes
    room = tile_size(min(order + 1 + min(outputs, max(order, 8)), LARGEST_TILE)) - order - 1
    for first in range(0, outputs, room):
        targets = all_targets[:, :, first : first + room]
        bands = _tridiagonalise(matrices, tests, targets)
        slots = triton.cdiv(penalties + 1, PATH_TILE["PENALTIES"])
        grid = (triton.cdiv(count, PATH_TILE["BATCH"]), slots, targets.shape[2])
        kernels.ridge_path[grid](
            bands,
            constants,
            constants if systems.lost is None else systems.lost.contiguous(),
            out.forecasts[:, first:],
            out.norms[:, first:],
            out.margins,
            *(count, windows, sizes, penalties, order, targets.shape[2] + 1),
            *(int(systems.dual), int(systems.mean_share != 0)),
            *out.forecasts.stride()[:4],
            out.margins.stride(0),
            **PATH_TILE,
            **_FUSED,
        )


def _rows_contiguous(array: Tensor) -> Tensor:
    return array if array.stride(-1) == 1 else array.contiguous()


def _tridiagonalise(matrices: Tensor, tests: Tensor, targets: Tensor) -> Tensor:
    """Reduce in stages, each on the smallest tile that holds what is left."""
    windows, sizes, length = tests.shape
    count, width, order = windows * sizes, targets.shape[2] + 1, length
    bands = tests.new_empty((count, length, width + 2))
    while order:
        tile = tile_size(width + order)
        half = tile // 2
        keep = max(half - width, 0) if half in REDUCTION_TILES else 0
        rest = tests.new_empty((windows, sizes, half, half)) if keep else bands
        shape = REDUCTION_TILES[tile]
        kernels.tridiagonalise[(triton.cdiv(count, shape["BATCH"]),)](
            *(matrices, tests, targets, rest, bands),
            *(count, sizes, order, keep, width, length),
            *matrices.stride()[:3],
            *tests.stride()[:2],
            len(targets),
            *targets.stride()[:3],
            tile,
            **shape,
            **_FUSED,
        )
        if keep:
            rest = rest[..., width:]
            matrices, tests, targets = rest[:, :, width:], rest[:, :, 0], rest[:, :, 1:width]
        order = keep
    return bands
