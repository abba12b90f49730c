from datetime import date, datetime

import numpy as np
import pandas as pd
import pytest
from data.goyal_files import write_xlsx

from ridgeless import InputError
from ridgeless.tables import dates
from ridgeless.tables.dated import read_columns


def read_dates(cells, **options):
    return dates.read_dates(cells, **options)[0]


def numbers(*cells):
    lines = [f"{200101 + month};{cell};1" for month, cell in enumerate(cells)]
    content = "\n".join(["date;x;y", *lines]).encode()
    return read_columns(content, {"x": ["x"], "y": ["y"]}, sheet="")["x"].tolist()


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("0,260", 0.26),
        (".5", 0.5),
        ("+5.", 5),
        ("4,766.18", 4766.18),
        ("4.766,18", 4766.18),
        ("4\N{NO-BREAK SPACE}766,18", 4766.18),
        ("4'766.18", 4766.18),
        ("1,234,567", 1234567),
        ("4.71%", 0.0471),
        ("-4,71 %", -0.0471),
        ("(0.5%)", -0.005),
        ("$(1.50)", -1.5),
        ("−0.5", -0.5),
        ("0.5-", -0.5),
        ("-9,35E-05", -9.35e-5),
    ],
)
def test_spellings_of_a_number(cell, value):
    assert numbers(cell) == [value]


@pytest.mark.parametrize("cell", ["", "NaN", "n/a", ".", "ND", "#DIV/0!", "-99,99", "-999.0"])
def test_missing_values(cell):
    assert np.isnan(numbers(cell)).all()


@pytest.mark.parametrize(
    "cell", ["inf", "1e999", "1.2.3", "12 34", "1_0", "0.26¹", "--1", "%", "####", "TRUE"]
)
def test_what_is_not_a_number(cell):
    with pytest.raises(InputError, match=r"In row 3, column 'x', .* is not a number"):
        numbers("1", cell)


def test_other_cells_settle_the_decimal_mark():
    assert numbers("1,234", "0.5") == [1234, 0.5]
    assert numbers("1,234", "0,5") == [1.234, 0.5]


@pytest.mark.parametrize("others", [[], ["0.5", "0,5"]])
def test_an_unsettled_decimal_mark_is_not_guessed(others):
    with pytest.raises(InputError, match=r"'1,234' could be 1234 or 1\.234"):
        numbers("1,234", *others)


def test_a_stored_number_is_not_parsed_again_as_text(tmp_path):
    rows = [["date", "x"], [200101, 78542.0], [200102, "1.234,5"], [200103, 1.234]]
    content = write_xlsx(tmp_path / "mixed.xlsx", Data=rows).read_bytes()
    assert read_columns(content, {"x": ["x"]}, sheet="")["x"].tolist() == [78542, 1234.5, 1.234]


def test_an_empty_stray_row_is_dropped():
    table = read_columns(b"date,x\n2020-02-07,\n2020-02-01,3\n", {"x": ["x"]}, sheet="")
    assert table["x"].to_dict() == {pd.Timestamp("2020-02-01"): 3}


@pytest.mark.parametrize(
    "cell",
    [
        *(202002, 202002.0, "202002", "202,002.00", "202.002", 20200201, 43862, "43862"),
        *("2020-02", "2020/2", "2020M02", "02/2020", "Feb-2020", "2020 February", "1 FEB 2020"),
        *(
            "Feb 1, 2020",
            "01feb2020",
            "Feb-20",
            "1-Feb-20",
            "Saturday, February 1st, 2020",
            "2020-02-01 00:00:00",
            "2020-02-01T00:00:00+09:00",
        ),
        *(date(2020, 2, 1), datetime(2020, 2, 1, 16)),
    ],
)
def test_spellings_of_a_date(cell):
    assert read_dates([cell]) == [date(2020, 2, 1)]


@pytest.mark.parametrize("cell", ["", "Total", 202013, "2020-02-30", 7, 0.5])
def test_what_is_not_a_date(cell):
    assert read_dates([cell]) == [None]


def test_a_month_short_of_a_digit_is_not_a_day_count():
    assert read_dates([202001, 20202]) == [date(2020, 1, 1), None]


def test_day_counts_across_excels_false_leap_day():
    assert read_dates([1, 32, 61, 43862])[:3] == [date(1900, month, 1) for month in (1, 2, 3)]


@pytest.mark.parametrize("spelling", ["%d/%m/%Y", "%m/%d/%Y"])
@pytest.mark.parametrize("frequency", ["MS", "ME", "B"])
def test_day_and_month_are_told_apart_by_the_whole_column(spelling, frequency):
    days = pd.date_range("2019-01-01", periods=24, freq=frequency)
    assert read_dates(list(days.strftime(spelling))) == list(days.date)


def test_day_and_month_are_not_guessed():
    with pytest.raises(InputError, match="'02/01/2019' could have its day or its month first"):
        read_dates(["01/01/2019", "02/01/2019", "03/01/2019"])
