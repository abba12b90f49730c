"""Every kind of bad target through every entry point, so that none can skip a check."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import ridgeless as rl
from ridgeless import cli
from ridgeless.data.public.asset_classes import BUILDERS
from ridgeless.data.public.asset_classes.common import AssetClass
from ridgeless.errors import RidgelessError
from ridgeless.studies.deep.table import table_examples

MONTHS = pd.period_range("1990-01", periods=240, freq="M", name="date")
STOCKS = [f"S{number}" for number in range(30)]
SMALL = {"window": 24, "sizes": [4], "draws": 1}
SMALL_FLAGS = ["--window", "24", "--sizes", "4", "--draws", "1"]
# They read no target of the user's in a shell.
WITHOUT_INPUT = {"compare", "demo", "replicate", "theory"}
# In Python they charge no costs, and so take returns on any scale.
ANY_SCALE = {"adaptive", "backtest", "audit"}


def scaled(moves, factor, stop=None):
    """The returns, if every third stock's price is scaled from row 100 until `stop`."""
    moves[100, ::3] += np.log(factor)
    if stop:
        moves[stop, ::3] -= np.log(factor)
    return np.expm1(moves)


def summed(moves, periods):
    return np.expm1(lfilter(np.ones(periods), [1], moves, axis=0))


@dataclass(frozen=True)
class Fault:
    spoil: Callable[[np.ndarray], np.ndarray]  # From log returns to the target.
    cause: str  # Words that the message must have.
    in_prices: bool = False  # It is tried in a file of prices too.
    is_unit: bool = False  # `deep` takes a target in any unit, and levels too.


FAULTS = {
    "overlap of 3": Fault(lambda moves: summed(moves, 3), "overlap"),
    "overlap of 12": Fault(lambda moves: summed(moves, 12), "overlap"),
    "prices": Fault(lambda moves: 50 * np.exp(moves.cumsum(0)), "prices", is_unit=True),
    "yields": Fault(lambda moves: 0.01 + moves.cumsum(0) / 30, "yield", is_unit=True),
    "percent": Fault(lambda moves: 100 * moves, "percent", is_unit=True),
    "calm percent": Fault(lambda moves: (0.2 + 5 * moves).round(2), "percent", is_unit=True),
    "split": Fault(lambda moves: scaled(moves, 1 / 2), "1998-05", in_prices=True),
    "reverse split": Fault(lambda moves: scaled(moves, 3), "1998-05", in_prices=True),
    "pence to pounds": Fault(lambda moves: scaled(moves, 0.01), "1998-05", in_prices=True),
    "wrong cell": Fault(lambda moves: scaled(moves, 100, 101), "1998-05", in_prices=True),
}


@cache
def target_with(fault):
    moves = 0.02 * np.random.default_rng(0).standard_normal((len(MONTHS), len(STOCKS)))
    return pd.DataFrame(FAULTS[fault].spoil(moves) if fault else moves, MONTHS, STOCKS)


def one_asset(table):
    signal = np.random.default_rng(1).standard_normal(len(table))
    return pd.DataFrame({"y": table["S0"], "x": signal})


def long_table(table):
    rows = table.rename_axis(columns="id").stack().to_frame("y").reset_index("id")
    return rows.assign(x=np.random.default_rng(1).standard_normal(len(rows)))


def dated(table):
    return table.set_axis(table.index.astype(str)).reset_index()


def timing(study, model=SMALL):
    return lambda table: study(one_asset(table)["y"], one_asset(table)[["x"]], **model)


PYTHON = {
    "adaptive": lambda table: rl.adaptive(one_asset(table)["y"], one_asset(table)[["x"]]),
    "adaptive of many": lambda table: rl.adaptive(table, one_asset(table)[["x"]]),
    "backtest": timing(rl.backtest),
    "backtest of many": lambda table: rl.backtest(table, one_asset(table)[["x"]], **SMALL),
    "evaluate": timing(rl.evaluate),
    "forecast": timing(rl.forecast),
    "evaluate, adaptive": timing(rl.evaluate, {}),
    "evaluate of many, adaptive": lambda table: rl.evaluate(table, one_asset(table)[["x"]]),
    "forecast, adaptive": timing(rl.forecast, {}),
    "audit": timing(rl.audit),
    "audit, adaptive": timing(rl.audit, {"tests": "market"}),
    "compare": lambda table: rl.compare(table[["S1", "S0"]]),
    "everywhere": lambda _: rl.everywhere(".", "bonds", **SMALL),
    "cross-section": lambda table: rl.cross_section(
        dated(long_table(table)), id="id", target="y", **SMALL
    ),
    "cross-section, wide": lambda table: rl.cross_section(dated(table), **SMALL),
    "deep": lambda table: table_examples(dated(one_asset(table)), rl.ReadOptions(target="y")),
}
# How each command's file is laid out, and its arguments.
SHELL = {
    "backtest": (one_asset, "in.csv --target y"),
    "backtest of many": (pd.DataFrame, "in.csv --target S*"),
    "forecast": (one_asset, "in.csv --target y"),
    "backtest, adaptive": (one_asset, "in.csv --target y"),
    "backtest of many, adaptive": (pd.DataFrame, "in.csv --target S*"),
    "forecast, adaptive": (one_asset, "in.csv --target y"),
    "audit": (one_asset, "in.csv --target y"),
    "everywhere": (pd.DataFrame, "--data . --classes bonds"),
    "cross-section": (long_table, "in.csv --id id --target y"),
    "cross-section, wide": (pd.DataFrame, "in.csv"),
    "deep": (one_asset, "--data in.csv --target y"),
}


def command_of(entry):
    return entry.replace(",", " ").split()[0]


def cases(entries):
    return [
        (entry, name)
        for entry in entries
        for name, fault in FAULTS.items()
        if not (entry == "deep" and fault.is_unit)
        if not (entries is PYTHON and command_of(entry) in ANY_SCALE and "percent" in name)
    ]


@pytest.fixture
def supply(tmp_path, monkeypatch):
    """Make a table the one asset class of `everywhere`, in an empty working folder."""
    monkeypatch.chdir(tmp_path)
    return lambda table: monkeypatch.setitem(BUILDERS, "bonds", lambda _: AssetClass(table, ""))


def run_command(entry, table, *extra):
    layout, arguments = SHELL[entry]
    layout(table).to_csv("in.csv")
    model = [] if entry == "deep" or "adaptive" in entry else SMALL_FLAGS
    return cli.main([command_of(entry), *arguments.split(), *model, *extra])


def test_every_command_is_in_the_tables():
    commands = {command.name for command in cli.load_commands()}
    assert set(map(command_of, SHELL)) == commands - WITHOUT_INPUT
    # In Python, the adaptive model is behind `evaluate` and not `backtest`.
    assert {re.sub("backtest(?=.*adaptive)", "evaluate", name) for name in SHELL} <= set(PYTHON)


@pytest.mark.parametrize(("entry", "fault"), cases(PYTHON))
def test_python_stops(entry, fault, supply):
    supply(target_with(fault))
    with pytest.raises(RidgelessError, match=FAULTS[fault].cause):
        PYTHON[entry](target_with(fault))


@pytest.mark.parametrize(("entry", "fault"), cases(SHELL))
def test_the_shell_stops(entry, fault, supply, capsys):
    supply(target_with(fault))
    assert run_command(entry, target_with(fault)) == 2
    assert FAULTS[fault].cause in capsys.readouterr().err


@pytest.mark.parametrize("entry", [name for name in SHELL if name not in ("everywhere", "deep")])
@pytest.mark.parametrize("fault", [name for name, fault in FAULTS.items() if fault.in_prices])
def test_the_shell_stops_on_prices(entry, fault, supply, capsys):
    assert run_command(entry, 50 * (1 + target_with(fault)).cumprod(), "--prices") == 2
    assert FAULTS[fault].cause in capsys.readouterr().err


@pytest.mark.parametrize(
    "entry", ["adaptive", "backtest", "forecast", "forecast, adaptive", "cross-section", "deep"]
)
def test_the_clean_twin_passes(entry):
    assert PYTHON[entry](target_with(None)) is not None


def with_later_return(table):
    """A table of one asset or a long one, with the next period's target under a neutral name."""
    later = table.groupby("id")["y"].shift(-1) if "id" in table else table["y"].shift(-1)
    return table.assign(peek=later)


@pytest.mark.parametrize("entry", ["backtest", "forecast", "audit", "cross-section"])
def test_a_later_return_is_left_out(entry, supply, capsys):
    layout, arguments = SHELL[entry]
    with_later_return(layout(target_with(None))).to_csv("in.csv")
    # The window is too long to fit, so each command ends once it has read the file.
    assert cli.main([entry, *arguments.split(), "--window", "1000"]) == 2
    assert re.search(r"Left out for containing .* return: peek", "".join(capsys.readouterr()))


@pytest.mark.parametrize("entry", ["backtest, adaptive", "forecast, adaptive"])
def test_the_adaptive_model_leaves_out_a_later_return(entry, supply, capsys):
    # The lag is too long to fit, so each command ends once it has read the file.
    with_later_return(one_asset(target_with(None))).to_csv("in.csv")
    assert cli.main([command_of(entry), "in.csv", "--target", "y", "--execution-lag", "1000"]) == 2
    assert re.search(r"Left out for containing .* return: peek", "".join(capsys.readouterr()))


def test_deep_leaves_out_a_later_return():
    table = dated(with_later_return(one_asset(target_with(None))))
    examples = table_examples(table, rl.ReadOptions(target="y"))
    assert "Columns that hold the future are not used: peek." in examples.notes
