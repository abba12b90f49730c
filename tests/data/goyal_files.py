"""Synthetic files shaped like Goyal's, and the predictors that they must give."""

import csv
import math
from itertools import pairwise

import numpy as np
import openpyxl
import pandas as pd
import xlwt

RANGES = {
    "Index": (1500, 3000),
    "D12": (30, 50),
    "E12": (80, 120),
    "b/m": (0.2, 0.9),
    "tbl": (0, 0.05),
    "AAA": (0.04, 0.05),
    "BAA": (0.06, 0.08),
    "lty": (0.02, 0.06),
    "ntis": (-0.03, 0.03),
    "Rfree": (0, 0.004),
    "infl": (-0.01, 0.01),
    "ltr": (-0.05, 0.05),
    "corpr": (-0.05, 0.05),
    "svar": (0.001, 0.01),
    "CRSP_SPvw": (-0.1, 0.1),
    "CRSP_SPvwx": (-0.1, 0.1),
}


def old_layout(start="2001-01", months=30):
    """The header, then a row a month. Row 1 is `start`."""
    rng = np.random.default_rng(0)
    return [["yyyymm", *RANGES]] + [
        [month.year * 100 + month.month, *(round(rng.uniform(*r), 4) for r in RANGES.values())]
        for month in pd.period_range(start, periods=months, freq="M")
    ]


def with_cell(rows, yyyymm, heading, value):
    changed = [list(row) for row in rows]
    next(row for row in changed if row[0] == yyyymm)[rows[0].index(heading)] = value
    return changed


def with_column(rows, heading, change):
    at = rows[0].index(heading)
    return [rows[0], *([*row[:at], change(row[at]), *row[at + 1 :]] for row in rows[1:])]


def expected_predictors(rows, lag_inflation=True):
    """The definitions, one month at a time."""
    months = [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]
    table = {
        pd.Period(year=now["yyyymm"] // 100, month=now["yyyymm"] % 100, freq="M"): {
            "dfy": now["BAA"] - now["AAA"],
            "infl": (before if lag_inflation else now)["infl"],
            "svar": now["svar"],
            "de": math.log(now["D12"]) - math.log(now["E12"]),
            "lty": now["lty"],
            "tms": now["lty"] - now["tbl"],
            "tbl": now["tbl"],
            "dfr": now["corpr"] - now["ltr"],
            "dp": math.log(now["D12"]) - math.log(now["Index"]),
            "dy": math.log(now["D12"]) - math.log(before["Index"]),
            "ltr": now["ltr"],
            "ep": math.log(now["E12"]) - math.log(now["Index"]),
            "bm": now["b/m"],
            "ntis": now["ntis"],
            "mkt": now["CRSP_SPvw"] - now["Rfree"],
        }
        for before, now in pairwise(months)
    }
    return pd.DataFrame(table.values(), pd.PeriodIndex(list(table), name="month"))


def assert_predictors(data, rows, lag_inflation=True):
    expected = expected_predictors(rows, lag_inflation)
    pd.testing.assert_frame_equal(data.predictors, expected, rtol=1e-12, atol=1e-15)
    pd.testing.assert_series_equal(data.returns, expected["mkt"].rename("market"))


def write_csv(path, rows, encoding="utf-8", **dialect):
    with path.open("w", newline="", encoding=encoding) as file:
        csv.writer(file, **dialect).writerows(rows)
    return path


def write_xlsx(path, **sheets):
    workbook = openpyxl.Workbook(write_only=True)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    workbook.save(path)
    return path


def write_xls(path, rows):
    workbook = xlwt.Workbook()
    sheet = workbook.add_sheet("Monthly")
    for number, row in enumerate(rows):
        for at, cell in enumerate(row):
            sheet.write(number, at, cell)
    workbook.save(path)
    return path
