import csv
from datetime import date

import numpy as np
import pandas as pd
import pytest
from data.goyal_files import (
    assert_predictors,
    old_layout,
    with_cell,
    with_column,
    write_csv,
    write_xls,
    write_xlsx,
)
from scipy.io import loadmat

from ridgeless import InputError, RidgelessWarning
from ridgeless.datasets import welch_goyal

pytestmark = pytest.mark.filterwarnings("error")

ROWS = old_layout()
HEADER, *BODY = ROWS


def respelt(spell, rows=ROWS):
    return [rows[0], *([row[0], *map(spell, row[1:])] for row in rows[1:])]


def redated(spell, rows=ROWS):
    return with_column(rows, "yyyymm", lambda n: spell(date(n // 100, n % 100, 1)))


def continental(number):
    return f"{number:,.4f}".translate(str.maketrans(",.", ".,"))


@pytest.fixture
def read(tmp_path):
    return lambda rows, **options: welch_goyal(write_csv(tmp_path / "data.csv", rows), **options)


@pytest.mark.parametrize("lag_inflation", [True, False])
def test_predictors_follow_their_definitions(read, lag_inflation):
    assert_predictors(read(ROWS, lag_inflation=lag_inflation), ROWS, lag_inflation)


def test_inflation_is_lagged_by_default(read):
    assert read(with_cell(ROWS, 200105, "infl", 0.0777)).predictors["infl"]["2001-06"] == 0.0777


def test_new_layout_behind_other_sheets(tmp_path):
    names = {"Index": "price", "D12": "d12", "E12": "e12", "CRSP_SPvw": "ret", "CRSP_SPvwx": "retx"}
    monthly = [[names.get(name, name) for name in HEADER] + ["d/p"], *([*r, 0.02] for r in BODY)]
    path = write_xlsx(
        tmp_path / "data.xlsx",
        ReadMe=[["Name"], ["price"], ["d12"]],
        Annual=[["yyyy", *monthly[0][1:]], [2001, *monthly[1][1:]]],
        Monthly=monthly,
    )
    assert_predictors(welch_goyal(path), ROWS)


def test_xls(tmp_path):
    assert_predictors(welch_goyal(write_xls(tmp_path / "data.xls", ROWS)), ROWS)


def test_workbook_under_another_extension_and_sheet_name(tmp_path):
    path = write_xlsx(tmp_path / "export.csv", Notes=[["see next"]], Sheet1=ROWS)
    assert_predictors(welch_goyal(str(path)), ROWS)


def test_text_dates_before_1900_and_date_cells_after(tmp_path):
    rows = old_layout("1899-01")
    dated = redated(lambda day: day.isoformat() if day.year < 1900 else day, rows)
    assert_predictors(welch_goyal(write_xlsx(tmp_path / "data.xlsx", Monthly=dated)), rows)


def test_date_cells_before_1900_are_left_out_with_a_warning(tmp_path):
    rows = old_layout("1899-01")
    path = write_xlsx(tmp_path / "data.xlsx", Monthly=redated(lambda day: day, rows))
    with pytest.warns(RidgelessWarning, match="Left out 12 rows dated before 1900"):
        assert_predictors(welch_goyal(path), [rows[0], *rows[13:]])


SAME_TABLE = {
    "newest first": [HEADER, *reversed(BODY)],
    "columns reversed": [row[::-1] for row in ROWS],
    "title": [["Predictors; monthly"], [], *ROWS],
    "units row": [HEADER, ["month", "points", "USD"], *BODY],
    "empty rows": [HEADER, [], *BODY[:5], [""] * len(HEADER), *BODY[5:], []],
    "total and note": [*ROWS, ["Average", *BODY[0][1:]], ["Source: Goyal 2024"]],
    "months not yet filled": [*ROWS, [200307] + [""] * (len(HEADER) - 1)],
    "capitals": [[f" {name.upper()} " for name in HEADER], *BODY],
    "written by R": [["", *(name.replace("/", ".") for name in HEADER)]]
    + [[number, *row] for number, row in enumerate(BODY, 1)],
    "unnamed dates": [["", *HEADER[1:]], *BODY],
    "a column of remarks": [[*HEADER, "remark"], *([*row, "ok, final"] for row in BODY)],
    "trailing separators": [HEADER, *([*row, ""] for row in BODY)],
    "thousands": respelt("{:,.4f}".format),
    "decimal commas": respelt(continental),
    "percent cells": with_column(ROWS, "tbl", "{:.2%}".format),
    "dollars": with_column(ROWS, "Index", "${:,.4f}".format),
    "day first": redated("{:%d/%m/%Y}".format),
    "month first": redated("{:%m/%d/%Y}".format),
    "two-digit years": redated("{:%b-%y}".format),
    "month names": redated("{:%b %Y}".format),
}


@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
@pytest.mark.parametrize("form", SAME_TABLE)
def test_resaved_text_gives_the_clean_result(tmp_path, form, delimiter):
    path = write_csv(tmp_path / "data.csv", SAME_TABLE[form], delimiter=delimiter)
    assert_predictors(welch_goyal(path), ROWS)


@pytest.mark.parametrize("form", SAME_TABLE)
def test_resaved_workbook_gives_the_clean_result(tmp_path, form):
    path = write_xlsx(tmp_path / "data.xlsx", Monthly=SAME_TABLE[form])
    assert_predictors(welch_goyal(path), ROWS)


@pytest.mark.parametrize(
    "options",
    [{"encoding": "utf-8-sig"}, {"lineterminator": "\r"}, {"quoting": csv.QUOTE_ALL}],
    ids=str,
)
def test_text_dialects(tmp_path, options):
    assert_predictors(welch_goyal(write_csv(tmp_path / "data.csv", ROWS, **options)), ROWS)


def test_early_years_without_every_series_are_left_out_quietly(read):
    rows = old_layout("1926-10")
    early = with_cell(with_cell(rows, 192610, "ntis", "NaN"), 192611, "ntis", "NaN")
    assert_predictors(read(early), [rows[0], *rows[2:]])


def test_incomplete_last_month_is_left_out_with_a_warning(read):
    with pytest.warns(RidgelessWarning, match="ends in 2003-05, .* because E12 ends in 2003-05"):
        assert_predictors(read(with_cell(ROWS, 200306, "E12", "")), ROWS[:-1])


def test_late_start_is_announced(read):
    rows = with_cell(with_cell(ROWS, 200101, "svar", ""), 200102, "svar", "")
    with pytest.warns(RidgelessWarning, match="starts in 2001-03, .* svar starts in 2001-03"):
        assert_predictors(read(rows), [HEADER, *BODY[1:]])


def test_last_inflation_figure_is_not_needed_when_lagged(read):
    assert_predictors(read(with_cell(ROWS, 200306, "infl", "")), ROWS)


@pytest.mark.parametrize("missing", ["", "NaN", "#N/A", -99.99, -999])
@pytest.mark.parametrize("heading", ["infl", "b/m", "Index"])
def test_a_hole_names_its_column_and_month(read, heading, missing):
    with pytest.raises(InputError, match=f"no value for {heading}.* in 2002-03, inside the sample"):
        read(with_cell(ROWS, 200203, heading, missing))


REFUSED = {
    "no value for any column in 2001-05 .the first of 2": [HEADER, *BODY[:4], *BODY[6:]],
    "more than one row for 2001-02": [*ROWS, BODY[1]],
    "header lacks CRSP_SPvw or ret": [row[:-2] for row in ROWS],
    "No row names the columns Index or price, .* UTF-8 CSV": [["date", "close"], [200101, 1]],
    r"Columns 2 \('Index'\) and 18 \('price'\) name the same": [[*HEADER, "price"], *BODY],
    "header but no dated rows": [HEADER],
    "It is empty": [],
    "no column of dates": [row[1:] for row in ROWS],
    "no values for ntis": with_column(ROWS, "ntis", lambda _: ""),
    "No month has every predictor": ROWS[:2],
    "3 months apart. Use the sheet named Monthly": [
        ["yyyyq", *HEADER[1:]],
        *([20011 + quarter, *BODY[quarter][1:]] for quarter in range(4)),
    ],
    "12 months apart": [["yyyy", *HEADER[1:]], *([2001 + n, *BODY[n][1:]] for n in range(4))],
    "Row 31 has numbers, but '200313' in column 1": with_cell(ROWS, 200306, "yyyymm", 200313),
    "Row 31 has numbers, but ''": with_cell(ROWS, 200306, "yyyymm", ""),
    "row 4, column 'ltr', 'about 0.1' is not a number": with_cell(ROWS, 200103, "ltr", "about 0.1"),
    "Row 31 has 16 cells where 17 were expected": [*ROWS[:-1], ROWS[-1][:-1]],
    "Row 2 has 18 cells where 17": [HEADER, *([row[0], 1, 234.5, *row[2:]] for row in BODY)],
    "AAA is 4.5 in 2001-01, .* decimals": with_column(ROWS, "AAA", lambda _: 4.5),
    "b/m is 0 in 2001-01, .* empty cell": with_cell(ROWS, 200101, "b/m", 0),
    "E12 / Index .* in 2001-04, outside": with_cell(ROWS, 200104, "E12", 94130),
}


@pytest.mark.parametrize("message", REFUSED)
def test_refusal_names_the_file_and_the_cause(read, message):
    with pytest.raises(InputError, match=rf"Could not use .*data\.csv\. .*{message}"):
        read(REFUSED[message])


@pytest.mark.parametrize("kind", ["xlsx", "xls"])
def test_workbook_cut_short(tmp_path, kind):
    path = tmp_path / f"data.{kind}"
    write_xlsx(path, Monthly=ROWS) if kind == "xlsx" else write_xls(path, ROWS)
    path.write_bytes(path.read_bytes()[:3000])
    with pytest.raises(InputError, match=r"does not open as a workbook .* cut short"):
        welch_goyal(path)


def test_missing_file(tmp_path):
    with pytest.raises(InputError, match=r"Could not open .*absent\.xlsx: No such file"):
        welch_goyal(tmp_path / "absent.xlsx")


def test_2020_vintage_equals_the_authors_input(data_folder):
    folder = data_folder / "welch_goyal"
    data = welch_goyal(folder / "PredictorData2020.xlsx", lag_inflation=False)
    authors = loadmat(folder / "GYdata.mat")
    np.testing.assert_allclose(data.predictors.iloc[:-1, :14], authors["X"], rtol=0, atol=1e-7)
    np.testing.assert_allclose(data.returns["1927-01":], authors["Y"].ravel(), rtol=0, atol=1e-7)


@pytest.mark.parametrize(
    ("name", "last"),
    [("PredictorData2021_Monthly.csv", "2021-12"), ("Data2024.xlsx", "2024-12")],
)
def test_later_vintages_track_the_papers(data_folder, name, last):
    paper = welch_goyal(data_folder / "welch_goyal" / "PredictorData2020.xlsx").predictors
    later = welch_goyal(data_folder / "welch_goyal" / name).predictors
    assert later.index.equals(pd.period_range("1926-12", last, freq="M"))
    assert ((later - paper).abs().median() < 1e-4).all()
