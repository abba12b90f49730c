"""Checks a deep ensemble's options and turns them into the engine's split and plan."""

import math
from numbers import Real
from typing import Any

import numpy as np

from ridgeless.engine.deep.holdout import Split, split_rows
from ridgeless.engine.deep.mirror import mirroring_suits
from ridgeless.engine.deep.network import OUTPUT_RIDGE, STRUCTURED_BLOCKS, Plan
from ridgeless.engine.deep.state import Bank
from ridgeless.engine.problem import FEATURES_PER_UNIT
from ridgeless.errors import InputError, OptionError
from ridgeless.estimators.convolution import RandomConvolutionFeatures
from ridgeless.estimators.options import settled_seed
from ridgeless.machine.memory import require_memory
from ridgeless.options.checks import at_least_one, one_of, switch, whole_number
from ridgeless.options.models import ridge_grid

Options = dict[str, Any]

_LEAST_RIDGE = 1e-10
# Beyond this, the sum of a column's squares can overflow.
_LARGEST_VALUE = 1e150
_MANY_ROWS = 4000
# With many classes there are fewer blocks, so that a layer has about this many outputs at most.
_MOST_OUTPUTS = 400


def checked_split(options: Options, targets: np.ndarray, classes: bool, seed: int) -> Split:
    rule = one_of("holdout", options["holdout"], "auto", "last", "random")
    share = _share("validation_fraction", options["validation_fraction"])
    gap = None if _is_auto(options["gap"]) else whole_number("gap", options["gap"], least=0)
    split = split_rows(targets, classes, rule, share, gap, seed)
    if split.training < 2:
        raise OptionError(
            f"Of {len(targets):,} rows, {split.held:,} are held out, and a gap of {options['gap']} "
            "leaves fewer than two to train on. Lower gap or validation_fraction."
        )
    return split


def checked_plan(
    options: Options, inputs: np.ndarray, targets: np.ndarray, split: Split, seed: int
) -> Plan:
    _check_magnitude("The inputs", inputs)
    _check_magnitude("The targets", targets)
    left_out, focus = options["leave_one_out"], options["focus"]
    powers = at_least_one("weight_powers", options["weight_powers"])
    ridge = _penalties("ridge", options["ridge"])
    structured = _is_structured(options)
    first, later = (
        (
            _count("n_blocks", options["n_blocks"], blocks),
            _count("block_size", options["block_size"], size),
        )
        for blocks, size in _automatic_shapes(
            inputs.shape, targets.shape[1] * len(ridge), structured
        )
    )
    plan = Plan(
        layers=whole_number("n_layers", options["n_layers"], least=1),
        first=first,
        later=later,
        ridge=ridge,
        activation=one_of("activation", options["activation"], *FEATURES_PER_UNIT),
        bias=_number("bias", options["bias"], least=0),
        powers=tuple(_number("weight_powers", power, least=1) for power in powers),
        seed=seed,
        structured=structured,
        leave_one_out="auto" if _is_auto(left_out) else switch("leave_one_out", left_out),
        refit=switch("refit", options["refit"]),
        bank_ridge=_penalties("bank_ridge", options["bank_ridge"]),
        focus=None if focus is None else _share("focus", focus),
        banks=_banks(options, inputs, targets, split.order[: split.training], seed),
    )
    _check_memory(plan, inputs, targets.shape[1])
    return plan


def _banks(
    options: Options, pixels: np.ndarray, targets: np.ndarray, rows: np.ndarray, seed: int
) -> tuple[Bank, ...]:
    given, mirror = options["banks"], options["mirror"]
    if given is None:
        return ()
    templates = given if isinstance(given, list | tuple) else [given]
    if not templates or not all(isinstance(t, RandomConvolutionFeatures) for t in templates):
        raise OptionError(
            f"banks must be None or a list of RandomConvolutionFeatures; got {given!r}."
        )
    if _is_auto(mirror):
        mirror = mirroring_suits(templates[0]._images(pixels), targets, rows, seed)
    banks = []
    for number, template in enumerate(templates):
        # Two banks with the same settings still get different filters.
        mixed = np.random.SeedSequence([seed, number, settled_seed(template.random_state)])
        own_mirror = template.mirror if mirror is None else mirror
        banks.append(template._bank(pixels, rows, own_mirror, int(mixed.generate_state(1)[0])))
    if len({bank.shape for bank in banks}) > 1:
        raise OptionError("The banks differ in image_shape. Give them all the same one.")
    return tuple(banks)


def _is_structured(options: Options) -> bool:
    if _is_auto(options["structured"]):
        wanted = _is_auto(options["n_blocks"]) and _is_auto(options["block_size"])
    else:
        wanted = switch("structured", options["structured"])
    return wanted and options["banks"] is None


def _automatic_shapes(
    shape: tuple[int, ...], outputs_per_block: int, structured: bool
) -> list[tuple[int, int]]:
    """The blocks and their size, in the first layer and in later ones, which have less to learn."""
    rows, columns = shape[:2]
    most = max(_MOST_OUTPUTS // outputs_per_block, 2)
    size = min(max(rows // 4, 32), 128)
    if structured:  # Then the other blocks do most of the work, unless the table is wide.
        return [(min(2 + columns // 16, 8, most), size), (1, 32)]
    blocks, first_size = (12, size) if rows < _MANY_ROWS else (8, 256)
    return [(min(blocks, most), first_size), (min(4, most), size)]


def _check_magnitude(name: str, values: np.ndarray) -> None:
    if values.dtype != np.float64:
        return
    size = max(values.max(), -values.min())
    if size > _LARGEST_VALUE:
        raise InputError(
            f"{name} hold a value of size {size:.3g}, and the limit is {_LARGEST_VALUE:g}. If it "
            "stands for a missing value, replace it; otherwise use larger units."
        )


def _check_memory(plan: Plan, inputs: np.ndarray, targets: int) -> None:
    """Refuse, before the long work, a model that cannot fit."""
    rows = len(inputs)
    table = 0 if plan.banks else inputs.shape[1]
    blocks, size = map(max, plan.first, plan.later)
    blocks += STRUCTURED_BLOCKS * plan.structured
    outputs = targets * max(blocks * len(plan.ridge), len(plan.banks) * len(plan.bank_ridge))
    widest = max(size, outputs, table, *(bank.width for bank in plan.banks))
    paths = 3 * outputs * targets * len(OUTPUT_RIDGE)
    needed = 8 * (rows * (table + 4 * outputs) + 5 * min(widest, rows) * widest + paths)
    require_memory(
        needed,
        f"It has {rows:,} rows, {targets:,} classes or targets, {outputs:,} outputs a layer and "
        f"up to {widest:,} columns a block. Reduce one of these.",
    )


def _is_auto(value: object) -> bool:
    return isinstance(value, str) and value == "auto"


def _count(name: str, value: object, automatic: int) -> int:
    return automatic if _is_auto(value) else whole_number(name, value, least=1)


def _number(name: str, value: object, least: int) -> float:
    if not isinstance(value, Real) or not least <= float(value) < math.inf:
        raise OptionError(f"{name} must be a finite number from {least} upward; got {value!r}.")
    return float(value)


def _share(name: str, value: object) -> float:
    if not isinstance(value, Real) or not 0 < float(value) < 1:
        raise OptionError(f"{name} must lie between 0 and 1; got {value!r}.")
    return float(value)


def _penalties(name: str, values: object) -> tuple[float, ...]:
    grid = ridge_grid(values)
    if grid[0] < _LEAST_RIDGE:
        raise OptionError(f"{name} must hold numbers from {_LEAST_RIDGE} upward; got {grid[0]!r}.")
    return grid
