"""Files that could be misread without a sound, and ordinary ones that must not be refused."""

import numpy as np
import pandas as pd
import pytest
from data.test_read import noise, said

import ridgeless as rl
from ridgeless import InputError

pytestmark = pytest.mark.filterwarnings("error")

TABLE = noise("ret x", periods=120)
SPELLINGS = {
    "text": lambda days: days.strftime("%Y-%m-%d"),
    "cells": lambda days: days,
    "yyyymm": lambda days: days.year * 100 + days.month,
    "serial": lambda days: (days - pd.Timestamp("1899-12-30")).days,
}


@pytest.mark.parametrize("spell", SPELLINGS.values(), ids=SPELLINGS)
@pytest.mark.parametrize("heading", ["Date_vix", "Date.1", "Date2", "", "VIX Index"])
def test_tables_side_by_side_must_share_their_dates(heading, spell):
    def beside(days):
        columns = {"Date": spell(TABLE.index), "ret": TABLE["ret"], heading: spell(days)}
        return pd.DataFrame(columns | {"x": TABLE["x"]}).reset_index(drop=True)

    assert list(rl.read(beside(TABLE.index), "ret").predictors) == ["x", "ret"]
    for days in (TABLE.index.shift(4), TABLE.index[:90].append(TABLE.index[90:].shift(1))):
        with pytest.raises(InputError, match="Columns 1 and 3 hold different dates"):
            rl.read(beside(days), "ret")


def test_other_dates_without_numbers_of_their_own_are_harmless():
    table, release = TABLE.reset_index(), TABLE.index + pd.Timedelta(days=15)
    assert len(rl.read(table.assign(release=release), "ret").returns) == 120
    table.insert(1, "release", release)
    assert len(rl.read(table, "ret", date_column="date").returns) == 120


def test_a_sunday_to_thursday_market_keeps_its_week():
    week = pd.offsets.CustomBusinessDay(weekmask="Sun Mon Tue Wed Thu")
    data = rl.read(noise("ret x", "2001-01-07", 900, week), "ret")
    assert "A year counts as 252 periods" in said(data)
    latest = rl.forecast(data.returns, data.predictors, sizes=2, draws=1)
    assert (latest.as_of.day_of_week, latest.period.day_of_week) == (3, 6)
    assert latest.settings.periods_per_year == 252


def test_quiet_percentages_are_refused_and_wild_decimals_can_be_stated():
    with pytest.raises(InputError, match=r"\(--percent\).*\(--no-percent\)"):
        rl.read(20 * TABLE, "ret")
    np.testing.assert_array_equal(rl.read(20 * TABLE, "ret", percent=False).returns, 20 * TABLE.ret)


@pytest.mark.parametrize(("value", "percent"), [(1.5, None), (-1.4, None), (-66, False)])
def test_a_return_in_another_unit_is_named(value, percent):
    table = TABLE.copy()
    table.iloc[100, 0] = value
    with pytest.raises(InputError, match=r"'ret' has a return of .* in 2009-05"):
        rl.read(table, "ret", percent=percent)


def test_a_bare_number_among_percent_signs_is_named():
    cells = [*TABLE["ret"].map("{:.2%}".format)[:-2], "0", "0.02"]
    with pytest.raises(InputError, match=r"row 121, column 'ret', '0.02' has no percent sign"):
        rl.read(TABLE.assign(ret=cells), "ret")


def test_a_code_is_missing_only_far_from_the_earlier_values():
    around = np.random.default_rng(0).integers(-90, 900, 120).astype(float)
    around[[5, 80]] = -85, -99
    assert rl.read(TABLE.assign(x=around), "ret").predictors["x"].iloc[80] == -99
    apart = np.r_[np.abs(around[:80]), [-99] * 4, around[84:-1], -500]
    with pytest.raises(InputError, match=r"no value for 2007-12.* -99 in 'x'"):
        rl.read(TABLE.assign(x=apart), "ret")


def test_sheets_join_when_they_are_needed_or_named(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        TABLE[["ret"]].to_excel(book, sheet_name="Returns")
        TABLE[["x"]][3:].to_excel(book, sheet_name="Signals")
        TABLE[2::3].to_excel(book, sheet_name="Quarterly")
    whole = rl.read(path, "ret")
    np.testing.assert_allclose(whole.predictors, TABLE[["x", "ret"]][3:])
    for options in ({"options": whole.pinned}, {"sheet": ["returns", "signals"]}):
        assert rl.read(path, "ret", **options).predictors.equals(whole.predictors)


def test_truth_values_are_predictors_and_parts_of_the_date_are_not(tmp_path):
    table = TABLE.assign(x=TABLE["x"] > 0, year=TABLE.index.year, month=TABLE.index.month)
    table.to_csv(path := tmp_path / "data.csv")
    for source in (table, path):
        np.testing.assert_allclose(rl.read(source, "ret").predictors, table[["x", "ret"]] * 1.0)
    assert list(rl.read(table, "ret", predictors="month").predictors) == ["month", "ret"]


def test_shillers_months_and_bloombergs_reasons(tmp_path):
    table = TABLE.set_axis(pd.Index(TABLE.index.strftime("%Y.%m").astype(float), name="Date"))
    table["x"] = ["#N/A Field Not Applicable", *table["x"].iloc[1:]]
    table.to_csv(path := tmp_path / "data.csv")
    for source in (table, path):
        assert rl.read(source, "ret").returns.index.equals(TABLE.index[1:].to_period("M"))


def test_a_parquet_column_of_lists_is_text(tmp_path):
    TABLE.assign(tags=[["a", "b"]] * len(TABLE)).to_parquet(path := tmp_path / "data.parquet")
    assert rl.read(path, "ret").predictors.equals(rl.read(TABLE, "ret").predictors)


def test_an_encoding_is_asked_for_and_never_guessed(tmp_path):
    for encoding in ("utf-16", "cp1252"):
        TABLE.rename(columns={"x": "é"}).to_csv(tmp_path / encoding, encoding=encoding)
        assert "é" in rl.read(tmp_path / encoding, "ret", encoding=encoding).predictors
    assert "--encoding" in said(rl.read(tmp_path / "cp1252", "ret"))
    for encoding in (None, "klingon", "hex"):
        with pytest.raises(InputError, match="--encoding"):
            rl.read(tmp_path / "utf-16", "ret", encoding=encoding)


def test_a_predictor_that_speeds_up_is_read_at_each_frequency():
    longer = noise("ret x", periods=260)
    x = longer["x"].where((longer.index.month % 3 == 0) | (longer.index.year > 2018))
    found = rl.read(longer.assign(x=x), "ret").predictors["x"]
    np.testing.assert_array_equal(found["2019-02":], x["2019-02":])
    np.testing.assert_array_equal(
        found[:"2019-01"], x[:"2018"].reindex(x[:"2019-01"].index).ffill()[2:]
    )
    with pytest.raises(InputError, match="begin quarterly and become more frequent"):
        rl.read(longer.assign(x=x), "x")
