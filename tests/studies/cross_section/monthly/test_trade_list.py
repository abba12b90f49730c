"""A trade list gives a later backtest's weights, from stored state or without it."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from studies.cross_section.portfolio.test_portfolio import COSTS, FIT, market

import ridgeless as rl
from ridgeless.cli import main
from ridgeless.studies.cross_section.monthly.state import STATE_FILE, read_state

LIMITS = {"universe": "member", "neutral": ["sector"], "max_weight": 0.07, "max_turnover": 0.8}
TABLE = market().assign(price=lambda table: 20 + table["stock"].str[1:].astype(int))
# One stock is halted for three months, and one from the end of January 2003.
TABLE.loc[(TABLE["stock"] == "S010") & TABLE["date"].between("2002-03", "2002-06"), "ret"] = np.nan
TABLE.loc[(TABLE["stock"] == "S011") & (TABLE["date"] > "2003-01"), "ret"] = np.nan


def until(month, table=TABLE):
    return table[table["date"] <= pd.Period(month).end_time]


def stored(folder, table, **options):
    """A backtest's settings and state, without its slow report."""
    result = rl.cross_section(table, **FIT | options)
    result._recipe().write(folder / "settings.toml")
    result._state.write(folder)
    return result


def assert_agrees(trades, later):
    shown = later.weights.sel(time=trades.period).to_series().fillna(0)
    assert np.abs(shown).sum() > 0.1
    np.testing.assert_allclose(trades.weights.reindex(shown.index).fillna(0), shown, atol=1e-6)
    scores = later.scores.sel(time=trades.period).to_series().dropna()
    own = trades.trades.set_index("asset")["score"].dropna()
    np.testing.assert_allclose(own.sort_index(), scores, atol=1e-5 * scores.abs().max())


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    stored(folder, until("2002-10"), **LIMITS, **COSTS)
    return folder


@pytest.mark.parametrize(
    "options",
    [
        {"method": "pooled", **LIMITS, **COSTS},
        {"method": "sdf", "window": None, "draws": 2, **LIMITS, **COSTS},
        {"method": "pooled", "long_only": True, "horizon": 2, "execution_lag": 1, "refit": 5},
        {"method": "sdf", "horizon": 2, "execution_lag": 1, "cost": 0},
        {"method": "pooled", "features": "fourier", "sizes": [4, 8]},
    ],
)
def test_each_months_weights_are_those_of_a_later_backtest(tmp_path, options):
    stored(tmp_path, until("2002-05"), **options)
    later = rl.cross_section(TABLE, **FIT | options)
    reused = []
    for month in ("2002-06", "2003-01", "2003-02"):
        trades = rl.forecast(until(month), settings=tmp_path, out=tmp_path / "live")
        assert (trades.period, trades.revised) == (pd.Period(month) + 1, ())
        assert_agrees(trades, later)
        reused.append(trades.reused)
    assert all(reused) == ("features" not in options)
    shutil.rmtree(tmp_path / "state")
    afresh = rl.forecast(until("2003-02"), settings=tmp_path)
    assert not afresh.reused
    assert_agrees(afresh, later)


def test_stored_pairs_and_blocks_of_features_give_the_same_scores(tmp_path):
    rng = np.random.default_rng(0)
    table = market(months=19, stocks=200, ragged=False)
    noise = {f"x{number}": rng.normal(size=len(table)) for number in range(40)}
    table = table.assign(
        **noise,
        ret=table["ret"]
        + 0.1 * noise["x0"][np.arange(len(table)) - 200] * noise["x1"][np.arange(len(table)) - 200],
    )
    options = {"characteristics": list(noise), "sizes": [6, 610], "refit": 4}
    stored(tmp_path, until("2001-03", table), **options)
    assert read_state(tmp_path).records["forms"].any()
    later = rl.cross_section(table, **FIT | options)
    for month in ("2001-04", "2001-06"):  # Before the next refit, and after it.
        trades = rl.forecast(until(month, table), settings=tmp_path)
        assert trades.reused == 3
        assert_agrees(trades, later)


@pytest.mark.parametrize(
    ("method", "column", "month"),
    [("pooled", "ret", "2001-06"), ("pooled", "fast", "2002-05"), ("sdf", "ret", "2002-08")],
)
def test_revised_history_is_named_and_refitted(tmp_path, method, column, month):
    stored(tmp_path, until("2002-10"), method=method)
    revised = TABLE.copy()
    revised.loc[revised["date"].dt.to_period("M") == month, column] *= -1
    trades = rl.forecast(until("2002-11", revised), settings=tmp_path)
    assert trades.revised == (month,)
    assert month in trades.to_text()
    assert_agrees(trades, rl.cross_section(revised, **FIT | {"method": method}))


def test_a_revised_cost_is_named_and_needs_no_refit(model):
    revised = until("2002-11").copy()
    revised.loc[revised["date"] == "2001-09-30", "spread"] *= 2
    trades = rl.forecast(revised, settings=model)
    assert (trades.revised, trades.reused) == (("2001-09",), 22)


def test_a_damaged_state_is_refitted_and_replaced(model, tmp_path):
    folder = shutil.copytree(model, tmp_path / "model")
    whole = rl.forecast(until("2002-11"), settings=folder, out=folder)
    content = bytearray((folder / STATE_FILE).read_bytes())
    content[len(content) // 2] ^= 1
    (folder / STATE_FILE).write_bytes(content)
    with pytest.warns(rl.RidgelessWarning, match="damaged"):
        refitted = rl.forecast(until("2002-11"), settings=folder, out=folder)
    assert (whole.reused, refitted.reused) == (22, 0)
    np.testing.assert_allclose(refitted.weights, whole.weights, atol=1e-6)
    assert rl.forecast(until("2002-11"), settings=folder).reused
    assert not rl.forecast(until("2002-11"), settings=folder, seed=1).reused


def test_a_state_of_format_1_opens(tmp_path):
    (tmp_path / "state").mkdir()
    shutil.copy(Path(__file__).with_name("state_format_1.npz"), tmp_path / STATE_FILE)
    state = read_state(tmp_path)
    assert state.checksums.periods[-1] == "2001-03"
    assert state.scores.shape == (3 * 76,)
    assert state.records["slopes"].shape == (1, 1)


def test_the_backtests_holdings_are_its_drifted_weights(model):
    later = rl.cross_section(TABLE, **FIT | LIMITS | COSTS)
    trades = rl.forecast(until("2002-11"), settings=model).trades.set_index("asset")
    before = later.weights.sel(time=pd.Period("2002-11")).to_series().dropna()
    returns = TABLE[TABLE["date"] == "2002-11-30"].set_index("stock")["ret"]
    drifted = before * (1 + returns) / (1 + (before * returns).sum())
    np.testing.assert_allclose(trades["held"].sort_index(), drifted.dropna(), atol=1e-6)
    again = rl.forecast(until("2002-11"), settings=model, holdings=trades["held"])
    np.testing.assert_allclose(again.weights, trades["weight"], atol=1e-9)


def test_limits_bind_the_real_trades_and_a_halted_stock_stays(model):
    held = {"S011": 0.1, "S020": -0.1, "S000": 0.05, "ELSE": -0.05}
    result = rl.forecast(until("2003-01"), settings=model, holdings=held, max_turnover=0.3)
    trades = result.trades.set_index("asset")
    assert trades["held"][trades["held"] != 0].to_dict() == held
    assert result.turnover == pytest.approx(0.3, abs=1e-6)
    assert trades["weight"].sum() == pytest.approx(0, abs=1e-6)
    assert trades.loc[["S011", "S000", "ELSE"], "trade"].tolist() == [0, -0.05, 0.05]
    named = result.to_dict()
    assert [named[kind] for kind in ("halted", "departed", "unknown")] == [
        ["S011"],
        ["S000"],
        ["ELSE"],
    ]
    assert "Halted stocks are not traded. They are S011." in result.to_text()
    np.testing.assert_allclose(trades["amount"], 1e7 * trades["trade"])
    assert ((trades["shares"] * trades["price"] - trades["amount"]).abs().dropna() <= 50).all()
    assert len(result.plot().axes[0].patches) == 15


def test_the_log_gains_each_month_once_and_then_its_outcome(model, tmp_path):
    lists = [rl.forecast(until(month), settings=model) for month in ("2002-10", "2002-11")]
    for each in (lists[0], lists[1], lists[1]):
        each.write(tmp_path)
    rl.forecast(until("2002-10"), settings=model, holdings={}, out=tmp_path)
    log = pd.read_csv(tmp_path / "log.csv").set_index(["period", "asset"])
    assert len(log) == sum(len(each.trades) for each in lists)
    assert log.loc["2002-12", "outcome"].isna().all()
    returns = TABLE[TABLE["date"] == "2002-11-30"].set_index("stock")["ret"]
    np.testing.assert_allclose(log.loc["2002-11", "outcome"].sort_index(), returns)
    [first, _] = json.loads((tmp_path / "forecast.json").read_text())["record"]
    assert first["return"] == pytest.approx((lists[0].weights * returns).sum())


def test_the_shell_gives_pythons_list_and_never_replaces_the_holdings(model, tmp_path, capsys):
    until("2002-11").to_csv(tmp_path / "new.csv", index=False)
    out = shutil.copytree(model, tmp_path / "out")
    line = ["forecast", str(tmp_path / "new.csv"), "--settings", str(out), "--json"]
    assert main([*line, "--capital", "2e7", "--out", str(out)]) == 0
    assert json.loads(capsys.readouterr().out)["period"] == "2002-12"
    assert (out / "settings.toml").read_bytes() == (model / "settings.toml").read_bytes()
    python = rl.forecast(tmp_path / "new.csv", settings=model, capital=2e7)
    written = pd.read_csv(out / "trades.csv", dtype={"note": object})
    written = written.fillna({"action": "", "note": ""})
    pd.testing.assert_frame_equal(written, python.trades, check_dtype=False)

    before = (out / "trades.csv").read_bytes()
    line += ["--holdings", str(out / "trades.csv")]
    assert main([*line, "--out", str(out)]) == 2
    assert "an input of this run" in capsys.readouterr().err
    held = rl.forecast(tmp_path / "new.csv", settings=model, holdings=out / "trades.csv")
    with pytest.raises(rl.InputError, match="an input of this run"):
        held.write(out)
    assert (out / "trades.csv").read_bytes() == before
    np.testing.assert_allclose(held.trades["held"], python.trades["weight"], atol=1e-12)
    assert main(line) == 0


def test_holdings_need_a_cross_section(model, capsys):
    assert main(["forecast", "any.csv", "--holdings", "mine.csv"]) == 2
    assert "--holdings needs the --settings of a cross section" in capsys.readouterr().err
    with pytest.raises(rl.InputError, match="takes one panel"):
        rl.forecast(settings=model)
    with pytest.raises(rl.InputError, match="Did you mean 'holdings'"):
        rl.forecast(TABLE, settings=model, holding={})


@pytest.mark.parametrize("options", [{"prices": True, "sizes": 6}, {"layout": "factors"}])
def test_a_wide_table_gives_a_list_too(tmp_path, options):
    table = market(stocks=40, ragged=False).pivot(index="date", columns="stock", values="ret")
    table = 100 * (1 + table).cumprod() if "prices" in options else table
    options = options | {"window": 12, "return_weights": True}
    earlier = rl.cross_section(table[:-2], **options)
    earlier._recipe().write(tmp_path / "settings.toml")
    earlier._state.write(tmp_path)
    trades = rl.forecast(table[:-1], settings=tmp_path, capital=1e6)
    assert_agrees(trades, rl.cross_section(table, **options))
    if "prices" in options:
        prices = trades.trades.set_index("asset")["price"]
        np.testing.assert_array_equal(prices.sort_index(), table.iloc[-2])


@pytest.mark.parametrize("source", [{"scores": "slow"}, {"model": Ridge()}])
def test_scores_from_elsewhere_give_a_list_too(tmp_path, source):
    options = source | {"sizes": None, "execution_lag": 1, "max_weight": 0.07}
    stored(tmp_path, until("2002-10"), **options)
    again = {name: value for name, value in source.items() if name == "model"}
    if again:
        with pytest.raises(rl.InputError, match="Pass model again"):
            rl.forecast(TABLE, settings=tmp_path)
    trades = rl.forecast(until("2002-11"), settings=tmp_path, out=tmp_path, **again)
    assert_agrees(trades, rl.cross_section(TABLE, **FIT | options))
    revised = TABLE.assign(slow=TABLE["slow"].mask(TABLE["date"] == "2001-09-30", TABLE["fast"]))
    assert rl.forecast(revised, settings=tmp_path, **again).revised == ("2001-09",)
