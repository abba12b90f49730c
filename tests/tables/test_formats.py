"""Other programs' files and tables, and dates and numbers as other programs write them."""

import gzip
import io
import pickle

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyreadstat
import pytest
import rdata

from ridgeless import InputError, ReadOptions
from ridgeless.tables.date_columns import holds_dates
from ridgeless.tables.dated import read_table
from ridgeless.tables.dates import read_dates
from ridgeless.tables.records import read_records
from ridgeless.tables.stamps import local_days

DAYS = pd.bdate_range("2012-01-02", periods=300)
MONTHS = pd.date_range("1990-01-01", periods=60, freq="MS")
FRAME = pd.DataFrame({"date": DAYS, "ret": np.arange(300) / 128, "kind": ["a", "b"] * 150})


def csv(dates, **columns):
    frame = pd.DataFrame({"date": dates, "x": np.arange(len(dates)) + 0.5, **columns})
    return frame.to_csv(index=False).encode()


def days_of(source):
    return list(read_table(source).values.index)


def r_frame():
    return FRAME.assign(date=DAYS.strftime("%Y-%m-%d")).astype({"date": object, "kind": object})


WRITERS = {
    "dta": lambda path: FRAME.to_stata(path, write_index=False, convert_dates={"date": "td"}),
    "new.dta": lambda path: FRAME.to_stata(path, write_index=False, version=118),
    "feather": FRAME.to_feather,
    "arrows": lambda path: pl.from_pandas(FRAME).write_ipc_stream(path),
    "xpt": lambda path: pyreadstat.write_xport(
        FRAME.assign(date=(DAYS - pd.Timestamp("1960")).days), path, file_format_version=5
    ),
    "rds": lambda path: rdata.write_rds(path, r_frame()),
    "rda": lambda path: rdata.write_rda(path, {"n": 3, "panel": r_frame()}, compression="xz"),
    "csv.bz2": lambda path: FRAME.to_csv(path, index=False),
}


def assert_is_the_frame(source):
    table = read_table(source)
    assert list(table.values.index) == list(DAYS)
    assert table.values["ret"].tolist() == FRAME["ret"].tolist()
    assert table.labels["kind"].tolist() == FRAME["kind"].tolist()
    records = read_records(source)
    records, days = records.dated(records.date_heading())
    np.testing.assert_array_equal(days, DAYS)
    np.testing.assert_array_equal(records.numbers("ret"), FRAME["ret"])


@pytest.mark.parametrize("extension", WRITERS)
def test_files_of_other_programs(extension, tmp_path):
    WRITERS[extension](path := tmp_path / f"data.{extension}")
    assert_is_the_frame(path)
    if extension != "xpt":  # A transport file does not record its length.
        with pytest.raises(InputError, match="does not open as"):
            read_table(path.read_bytes()[: path.stat().st_size // 2])


@pytest.mark.parametrize(
    "convert", [pl.from_pandas, lambda frame: pl.from_pandas(frame).lazy(), pa.Table.from_pandas]
)
def test_tables_of_other_libraries(convert):
    assert_is_the_frame(convert(FRAME))


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (pickle.dumps(1), "a Python pickle"),
        (b"$FL2@(#) IBM", "an SPSS file"),
        (gzip.compress(b'[{"date": "2020-01-01"}]', mtime=0), "a JSON file"),
    ],
)
def test_a_format_that_is_not_read_is_named(content, name):
    with pytest.raises(InputError, match=f"It is {name}, which is not read"):
        read_table(content)


def test_a_stray_cell_is_named_before_the_sheet_is_loaded():
    workbook = openpyxl.Workbook()
    workbook.active["A1"] = workbook.active["AB1000000"] = "x"
    workbook.save(content := io.BytesIO())
    with pytest.raises(InputError, match="column AB and row 1,000,000"):
        read_table(content.getvalue())


@pytest.mark.parametrize("zone", ["Europe/Berlin", "Europe/London", "Asia/Tokyo", "Etc/GMT+5"])
@pytest.mark.parametrize("days", [DAYS, MONTHS], ids=["daily", "monthly"])
def test_local_midnights_saved_in_utc(zone, days):
    stamps = days.tz_localize(zone).tz_convert("UTC")
    frame = pd.DataFrame({"x": np.arange(len(days)) + 0.5}, stamps)
    seconds = stamps.as_unit("s").asi8
    for source in (frame, frame.to_parquet(), csv(stamps), csv(seconds), csv(1000 * seconds)):
        assert days_of(source) == list(days)


@pytest.mark.parametrize("frequency", ["B", "BME", "W-FRI"])
def test_closing_times_keep_their_day(frequency):
    days = pd.date_range("2012-01-02", periods=200, freq=frequency)
    closes = (days + pd.Timedelta(hours=16)).tz_localize("America/New_York")
    for stamps in (closes, closes.tz_convert("UTC"), closes.tz_localize(None)):
        assert local_days(stamps).equals(days)


@pytest.mark.parametrize("step", [1, -1])
def test_days_and_months_that_a_spreadsheet_swapped(step):
    def swapped(days):
        return [day.strftime("%Y-%d-%m" if day.day <= 12 else "%Y-%m-%d") for day in days[::step]]

    for days in (DAYS, MONTHS, pd.date_range("2012-01-01", periods=300)):
        assert days_of(csv(swapped(days))) == list(days)
    shuffled = DAYS[np.random.default_rng(0).permutation(300)]
    assert days_of(csv(shuffled)) == list(DAYS)


@pytest.mark.parametrize("origin", ["1899-12-30", "1960-01-01", "1970-01-01"])
def test_the_calendar_shows_the_origin_of_day_counts(origin):
    for days in (DAYS, pd.date_range("1998-01-31", periods=120, freq="ME")):
        assert days_of(csv((days - pd.Timestamp(origin)).days)) == list(days)


def test_day_counts_without_a_pattern_are_not_guessed():
    with pytest.raises(InputError, match="do not show their origin"):
        read_table(csv(np.arange(15_000, 15_300)))


@pytest.mark.parametrize(
    "cell",
    ["2012年3月1日", "2012년 3월 1일", "Mär 2012", "Mrz 12", "1 mars 2012", "1 de marzo de 2012"],
)
def test_dates_in_other_languages(cell):
    assert str(read_dates([cell])[0][0]) == "2012-03-01"


def test_volumes_are_abbreviated_but_maturities_are_not():
    table = read_table(csv(DAYS[:3], volume=["2.95M", "850K", "1.2B"], term=["3M", "6M", "3M"]))
    assert table.values["volume"].tolist() == [2_950_000, 850_000, 1_200_000_000]
    assert table.text == ("term",)


def test_faults_outside_the_span_stop_nothing():
    lines = csv(MONTHS, y=1.5).decode().splitlines()
    lines[3:6] = ["1990-03-01,oops,1", "1990-04-01,1,234,1", "1990-55-01,1,1"]
    content = "\n".join(lines).encode()
    table = read_table(content, ReadOptions(start="1991"))
    assert not table.faults
    assert table.values["x"]["1991":].tolist() == list(np.arange(12, 60) + 0.5)
    with pytest.raises(InputError, match="Row 6 has numbers"):
        read_table(content, ReadOptions(start="1990-05"))


def test_labels_follow_the_rows_into_date_order():
    content = csv(DAYS[[2, 0, 1]], code=["000003", "000001", "000002"], contract=["H", "F", "G"])
    table = read_table(content)
    assert table.labels["contract"].tolist() == ["F", "G", "H"]
    assert table.text == ("code", "contract")
    assert table.labels_of("x").tolist() == ["1.5", "2.5", "0.5"]
    assert table.labels_of("code").tolist() == ["000001", "000002", "000003"]


def test_columns_of_dates_are_told_by_their_values():
    numbers = pd.Series(DAYS.strftime("%Y%m%d").astype(int))
    assert holds_dates(numbers, "x")
    assert holds_dates(numbers.where(numbers.index > 5, 99991231).astype(float), "x")
    volumes = pd.Series(np.random.default_rng(0).integers(19_000_000, 21_000_000, 300))
    for column in (volumes, volumes // 1000, volumes / 7):
        assert not holds_dates(column, "x")


def test_records_dated_by_year_and_month_between_units_and_a_total():
    rows = "".join(f"{day.year},{day.month},0.5\n" for day in MONTHS)
    records = read_records(f"year,month,ret\n,,decimal\n{rows}Total,,30\n".encode())
    assert (records.date_heading(), records.date_parts("year")) == ("year", ["month"])
    np.testing.assert_array_equal(records.dated("year")[1], MONTHS)


@pytest.mark.parametrize("units", ["m2,,USD", "-,,-"])
def test_a_row_of_units_is_no_observation_in_an_undated_table(units):
    records = read_records(f"size,kind,price\n{units}\n50,flat,1.5\n90,house,2.5\n".encode())
    assert records.numbers("price").tolist() == [1.5, 2.5]
