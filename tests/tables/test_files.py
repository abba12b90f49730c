"""Tables whose columns are not known beforehand, in the forms that people save them."""

import gzip
import io
import zipfile
from datetime import date

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlwt
from data.goyal_files import write_xls, write_xlsx
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from ridgeless import InputError, ReadOptions, read
from ridgeless.tables import sheets
from ridgeless.tables.dated import read_table
from ridgeless.tables.dates import read_dates

MONTHS = pd.to_datetime(["2020-01-01", "2020-02-01", "2020-03-01"])
VALUES = {"a": [1.5, -2.25, 3.0], "b": [10.0, 2000.5, 30.0]}
ROWS = [["date", "a", "b"], [202001, 1.5, 10], [202002, -2.25, 2000.5], [202003, 3, 30]]
BODY = "202001,1.5,10\n202002,-2.25,2000.5\n202003,3,30\n"
CSV = "date,a,b\n" + BODY
FIRST, SECOND, THIRD = BODY.splitlines(keepends=True)


def table(content, **options):
    content = content.encode() if isinstance(content, str) else content
    return read_table(content, ReadOptions(**options))


def assert_usual(found):
    assert found.values.to_dict("list") == VALUES
    assert list(found.values.index) == list(MONTHS)


def zipped(**members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(f"{name}.csv", text)
    return content.getvalue()


FORMS = {
    "plain": CSV,
    "tabs": CSV.replace(",", "\t"),
    "spaces": CSV.replace(",", "   "),
    "spaces, dates unnamed": "A title of 4 words\n\n    a   b\n" + BODY.replace(",", "  "),
    "continental": "Datum;a;b\n2020-01;1,5;10\n2020-02;(2,25);2.000,5\n2020-03;3;30\n"
    "Summe;2,25;2.040,5\n",
    "French": f"Made from the 202512 database, in percent.\n\n  Monthly\n,a ,b\n{BODY}\n"
    "  Annual\n,a,b\n  2020,1,2\n  2021,1,2\n\nCopyright 2025\n",
    "a second block on the same dates": f"{CSV}\nEqual weights\ndate,a,b\n202001,9,9\n202002,9,9\n",
    "Federal Reserve": '"Series Description","One, long","Two"\n"Unit:","Percent","Percent"\n'
    f'"Multiplier:","1","1"\n"Time Period","a","b"\n{BODY}',
    "yfinance": f"Price,a,b\nTicker,SPY,SPY\nDate,,\n{BODY}",
    "ECB": "Date,a,b,\n" + "".join(line.strip() + ",\n" for line in (THIRD, SECOND, FIRST)),
    "Pink Sheet": ",a,b\n,($/bbl),($/bbl)\n,A_CODE,B_CODE\n" + BODY.replace("2020", "2020M"),
    "FRED-MD": f"sasdate,a,b\nTransform:,5,2\n{BODY}",
    "a dated title": f"Exported,2021-05-05\n\n{CSV}",
    "repeated header": f"date,a,b\n{FIRST}{SECOND}date,a,b\n{THIRD}",
    "totals": f"date,a,b\n{FIRST}Subtotal,1.5,10\n{SECOND}{THIRD}Total,2.25,2040.5\nSource: me\n",
    "row numbers": f",date,a,b\n0,{FIRST}1,{SECOND}2,{THIRD}",
    "row names from R": f"when,a,b\n1,{FIRST}2,{SECOND}3,{THIRD}",
    "a text column first": f"id,when,a,b\nx,{FIRST}x,{SECOND}y,{THIRD}",
    "years and months apart": "Year,Month,a,b\n" + BODY.replace("20200", "2020,"),
    "stray empty row": f"{CSV}202004,,\n202005\n",
    "gzip": gzip.compress(CSV.encode()),
    "zip": zipped(data=CSV),
}


@pytest.mark.parametrize("form", FORMS)
def test_forms_of_text(form):
    assert_usual(table(FORMS[form]))


def test_workbooks(tmp_path):
    shifted = [[], ["", "Title"], *(["", *row] for row in ROWS)]
    path = write_xlsx(tmp_path / "a.xlsx", Notes=[["Read me"]], Data=shifted)
    assert_usual(table(path.read_bytes()))
    assert_usual(table(write_xls(tmp_path / "a.xls", ROWS).read_bytes()))


@pytest.mark.parametrize("index", [MONTHS, MONTHS.to_period("M"), MONTHS.tz_localize("Asia/Tokyo")])
def test_parquet(index):
    assert_usual(table(pd.DataFrame(VALUES, index).to_parquet()))


def test_the_sheet_is_the_one_named_or_the_one_with_the_target(tmp_path):
    other = [["date", "c"], [202001, 1], [202002, 2]]
    content = write_xlsx(tmp_path / "a.xlsx", First=other, Second=ROWS).read_bytes()
    assert table(content).notes == ("sheet 'First' of 2 is read",)
    assert_usual(table(content, sheet="second"))
    assert_usual(table(content, target="b"))
    with pytest.raises(InputError, match="no sheet 'Third', only First, Second"):
        table(content, sheet="Third")


def test_an_archive_of_several_files_needs_a_choice():
    content = zipped(Japan=CSV, Italy="")
    assert_usual(table(content, sheet="japan"))
    with pytest.raises(InputError, match=r"2 files: Japan.csv, Italy.csv. Name one with sheet"):
        table(content)


@pytest.mark.parametrize("spell", [lambda day: day, lambda day: (day - date(1904, 1, 1)).days])
def test_a_1904_workbook_is_not_shifted(spell):
    xlsx, xls = openpyxl.Workbook(), xlwt.Workbook()
    xlsx.epoch, xls.dates_1904 = CALENDAR_MAC_1904, True
    sheet = xls.add_sheet("Data")
    dated = [[spell(day), *row[1:]] for day, row in zip(MONTHS.date, ROWS[1:], strict=True)]
    for number, row in enumerate([ROWS[0], *dated]):
        xlsx.active.append(row)
        for at, cell in enumerate(row):
            style = xlwt.easyxf(num_format_str="yyyy-mm-dd" if type(cell) is date else "General")
            sheet.write(number, at, cell, style)
    for workbook in (xlsx, xls):
        workbook.save(content := io.BytesIO())
        assert_usual(table(content.getvalue()))


def test_several_tickers_from_yfinance():
    found = table(f"Price,Close,Close\nTicker,SPY,QQQ\nDate,,\n{BODY}")
    assert list(found.values) == ["Close SPY", "Close QQQ"]


def test_numbers_as_headings():
    assert list(table(f",10107,14593\n{BODY}").values) == ["10107", "14593"]


def test_missing_codes():
    found = table(",a,b\n192607,   2.96, -99.99\n").values
    np.testing.assert_array_equal(found, [[2.96, np.nan]])


def test_three_decimals_are_not_thousands():
    assert table("date,a\n202001,1.234\n202002,1.250\n").values["a"].tolist() == [1.234, 1.25]


def test_a_time_zone_does_not_move_the_month():
    found = table("date,a\n2020-02-01 00:00:00+09:00,1\n2020-03-01 00:00:00+09:00,2\n")
    assert found.values.index.month.tolist() == [2, 3]


def test_date_column():
    text = f"filed,a,b,as of\n{FIRST.strip()},2019Q1\n{SECOND.strip()},2019Q2\n"
    assert table(text, date_column="As of").values.index[1] == pd.Timestamp("2019-04-01")


@pytest.mark.parametrize(("day_first", "last"), [(True, "2019-01-03"), (False, "2019-03-01")])
def test_day_first_settles_what_the_dates_do_not(day_first, last):
    text = "date,a\n01/01/2019,1\n02/01/2019,2\n03/01/2019,3\n"
    assert table(text, day_first=day_first).values.index[-1] == pd.Timestamp(last)
    with pytest.raises(InputError, match="--day-first or --no-day-first"):
        table(text)


@pytest.mark.parametrize("spelling", ["%b-%y", "%d/%m/%y", "%m/%d/%y", "%d-%b-%y", "%y-%m-%d"])
@pytest.mark.parametrize("step", [1, -1])
def test_two_digit_years_over_more_than_a_century(spelling, step):
    days = pd.date_range("1921-01-01", "2024-12-01", freq="MS")[::step]
    dates, notes = read_dates(list(days.strftime(spelling)))
    assert dates == list(days.date)
    assert "are read as" in notes[0]


REFUSED = {
    "No row above its first date names the columns": BODY,
    "no column of dates with numbers": "a,b\n0.5,0.2\n0.1,0.3\n",
    "Row 3 has numbers, but '202013'": CSV.replace("202002", "202013") + "202004,1,1\n",
    "Row 2 has numbers, but '202013'": CSV.replace("202001", "202013"),
    "Row 5 is another header": f"{CSV}date,b,a\n202004,1,2\n",
    "Columns 1 and 3 hold different dates": "date,a,date,b\n202001,1,202002,1\n202002,1,202003,1\n",
    "Row 4 has 2 cells where 3 were expected": CSV[:-4],
    "not UTF-8 text": CSV.encode("utf-16"),
    "does not open as a workbook or an archive": gzip.compress(CSV.encode())[:30],
    "does not open as Parquet": b"PAR1 and no more",
}


@pytest.mark.parametrize("message", REFUSED)
def test_refusals(message):
    with pytest.raises(InputError, match=message):
        table(REFUSED[message])


@pytest.mark.parametrize(
    "pack", [str.encode, lambda t: gzip.compress(t.encode()), lambda t: zipped(a=t)]
)
def test_the_size_limit_applies_once_unpacked(monkeypatch, pack):
    monkeypatch.setattr(sheets, "MOST_BYTES", 2**20)
    with pytest.raises(InputError, match="more than 1 MiB once unpacked"):
        table(pack("0" * 2**21))


def test_a_stray_cell_far_from_the_table():
    workbook = openpyxl.Workbook()
    workbook.active["A1"] = workbook.active["AD1048576"] = 1
    workbook.save(content := io.BytesIO())
    with pytest.raises(InputError, match="1,048,576 rows of 30 columns, and the limit"):
        table(content.getvalue())


def test_the_size_limit_of_parquet(monkeypatch):
    monkeypatch.setattr(sheets, "MOST_CELLS", 5)
    with pytest.raises(InputError, match="3 rows of 3 columns, and the limit is 5 cells"):
        table(pd.DataFrame(VALUES, MONTHS).to_parquet())


@pytest.mark.parametrize(
    ("name", "shape", "column", "first"),
    [
        ("commodities/CMO-Historical-Data-Monthly.xlsx", (791, 71), "Crude oil, Brent", 1.63),
        ("currencies/FRB_H10_daily_resaved.csv", (12039, 5), "RXI_N.B.JA", 357.73),
        ("currencies/bis_policy_rates_monthly_derived.csv", (954, 10), "JPY", 3.29),
        ("currencies/eurofxref-hist.zip", (7142, 41), "USD", 1.1789),
        ("fred/DGS10_new_header.csv", (16080, 1), "DGS10", 4.06),
        ("fred/VIXCLS_old_header.csv", (7586, 1), "VIXCLS", 17.24),
        ("french/25_Portfolios_5x5_CSV.zip", (1194, 25), "SMALL LoBM", 5.8276),
        ("french/49_Industry_Portfolios_CSV.zip", (1196, 49), "Food", 0.09),
        ("french/F-F_International_Countries.zip", (600, 10), "Mkt", 5.27),
        ("french/F-F_Momentum_Factor_CSV.zip", (1185, 1), "Mom", 0.57),
        ("french/F-F_Research_Data_Factors_daily_CSV.zip", (25901, 4), "RF", 0.009),
        ("portfolios/PredictorLSretWide.csv", (1188, 212), "AM", np.nan),
        ("rates/FRB_H15.csv", (15067, 11), "RIFLGFCY10_N.B", 4.06),
        ("rates/LW_monthly.xlsx", (739, 360), "1 m", 2.092599),
        ("stocks/sp500_returns.csv.gz", (364, 267), "IDX", 0.0672811),
        ("stocks/us_stocks_characteristics.csv.gz", (32640, 6), "Close", 38.1199),
        ("welch_goyal/Data2024.xlsx", (1848, 56), "price", 4.44),
    ],
)
def test_publishers_files_read_as_they_come(data_folder, name, shape, column, first):
    found = table((data_folder / name).read_bytes(), sheet="Japan" if "Countries" in name else None)
    assert (found.values.shape, found.faults) == (shape, {})
    np.testing.assert_allclose(found.values[column].iloc[0], first, rtol=1e-6)


def test_frenchs_daily_returns_compound_to_his_monthly_ones(data_folder):
    daily, monthly = (
        read(
            data_folder / f"french/F-F_Research_Data_Factors_{name}.zip",
            "Mkt-RF",
            percent=True,
            frequency="monthly",
        ).returns
        for name in ("daily_CSV", "CSV")
    )
    assert (daily - monthly).abs().median() < 2e-4
