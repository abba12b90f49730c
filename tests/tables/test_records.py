"""Tables of records, however they were saved."""

import gzip

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from data.stock_tables import assert_same, long_table, read
from pyarrow import parquet

from ridgeless import InputError
from ridgeless.tables import sheets
from ridgeless.tables import text as text_files
from ridgeless.tables.records import read_records

TABLE = long_table()
TEXT = TABLE.to_csv(index=False)
HEADER, *LINES = TEXT.splitlines()
DATES = TABLE["date"].dt


def spelt(pattern, **options):
    return TABLE.assign(date=DATES.strftime(pattern)).to_csv(index=False, **options)


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    """So that these small files cross from one block to the next."""
    monkeypatch.setattr(text_files, "_BLOCK", 2000)


@pytest.mark.parametrize(
    "text",
    [
        TEXT.replace("\n", "\r\n"),
        "\ufeff" + TEXT.replace(",", ", "),
        TABLE.to_csv(na_rep="NA", quoting=2),
        TABLE.to_csv(index=False, sep=" ", na_rep="."),
        spelt("%d.%m.%Y", sep=";", decimal=","),
        spelt("%m/%d/%y", sep="\t"),
        spelt("%Y%m"),
        f"My panel\n\n{TEXT}\n\nSource: a vendor\n",
        "\n".join([HEADER, ",,decimal,,,USD", *LINES[:250], ",,,,,", HEADER, *LINES[250:]]),
        f"{TEXT}Total,,1.5,2,3,4\n",
        "\n".join([HEADER, *(f"{line}," for line in LINES)]),
        TABLE.assign(ret=TABLE["ret"].map("{:.3%}".format, na_action="ignore")).to_csv(index=False),
    ],
    ids=range(12),
)
def test_text_as_people_save_it(text, tmp_path):
    (file := tmp_path / "panel.csv").write_text(text, "utf-8", newline="")
    assert_same(read(file), read(TABLE))


def test_other_formats(tmp_path):
    expected = read(TABLE)
    TABLE.to_csv(tmp_path / "a.zip", index=False)
    (tmp_path / "b.gz").write_bytes(gzip.compress(TEXT.encode()))
    TABLE.sample(frac=1, random_state=0).to_parquet(tmp_path / "c.parquet", row_group_size=50)
    periods = TABLE.assign(date=DATES.to_period("M")).set_index(["date", "ticker"])
    periods.to_parquet(tmp_path / "d.parquet")
    with pd.ExcelWriter(tmp_path / "e.xlsx") as workbook:
        pd.DataFrame({"About": ["Monthly"], "By": ["us"]}).to_excel(workbook, sheet_name="Notes")
        TABLE.to_excel(workbook, sheet_name="Data", index=False, startrow=2, startcol=1)
    for file in tmp_path.iterdir():
        assert_same(read(file), expected)
    TABLE.to_csv(tmp_path / "f.txt", index=False, encoding="utf-16")
    assert_same(read(tmp_path / "f.txt", encoding="utf-16"), expected)
    parts = TABLE.drop(columns="date").assign(year=DATES.year, month=DATES.month)
    assert_same(read(parts, date="year"), expected)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("2002-12-31,X,0.1,oops,1,1", "row 300, column 'value', 'oops' is not a number"),
        ("2002-12-31,X,0.1,1,234,1,1", "Row 300 has 7 cells where 6"),
        ("2002-13-45,X,0.1,1,1,1", "Row 300 has numbers, but '2002-13-45'"),
    ],
)
def test_a_bad_row_is_named(line, message, tmp_path):
    lines = [HEADER, *LINES[:220], "", *LINES[220:297], line, *LINES[297:]]
    (file := tmp_path / "panel.csv").write_text("\n".join(lines))
    with pytest.raises(InputError, match=f"Could not use .*panel.csv.*{message}"):
        read(file)


def test_a_spare_cell_is_refused_if_any_block_has_a_gap_in_the_last_column(tmp_path):
    lines = ["a,b,c", *["1,2,3"] * 1000, "1,2,345,"]
    (file := tmp_path / "table.csv").write_text("\n".join(lines))
    assert read_records(file).numbers("c")[-1] == 345
    lines[1] = "1,2,"
    file.write_text("\n".join(lines))
    with pytest.raises(InputError, match="Row 1002 has 4 cells where 3"):
        read_records(file).numbers("c")


def test_damaged_and_oversized_files(tmp_path, monkeypatch):
    file = tmp_path / "panel"
    for content, message in (
        (b"", "empty"),
        (gzip.compress(TEXT.encode())[:-300], "cut short"),
        (TABLE.to_parquet()[:-300], "does not open as Parquet"),
        (TEXT.encode("utf-16"), "encoding"),
    ):
        file.write_bytes(content)
        with pytest.raises(InputError, match=message):
            read(file)
    file.write_bytes(gzip.compress(TEXT.encode()))
    monkeypatch.setattr(sheets, "MOST_TEXT_BYTES", len(TEXT) - 100)
    with pytest.raises(InputError, match="once unpacked, which is the limit"):
        read(file)
    monkeypatch.setattr(sheets, "MOST_ROWS", 100)
    with pytest.raises(InputError, match="more than 100 rows"):
        read(TABLE)


def test_an_undated_table_keeps_its_text_and_invents_no_dates(tmp_path):
    (file := tmp_path / "houses.csv").write_text(
        "year;price;month;garden;kind\n1990;201201;3;true;NA\n2004;199,5;4;false;flat\n1987;;5;;\n"
    )
    records = read_records(file, named=["kind"])
    assert records.date_heading() is None
    assert [name for name in records.names if records.is_text(name)] == ["kind"]
    np.testing.assert_array_equal(records.numbers("price"), [201201, 199.5, np.nan])
    np.testing.assert_array_equal(records.numbers("garden"), [1, 0, np.nan])
    codes, labels = records.labels("kind")
    assert (list(codes), list(labels)) == ([0, 1, -1], ["NA", "flat"])


def test_parquet_columns_of_one_name_keep_their_own_values(tmp_path):
    names = [name.replace("score", "value") for name in TABLE]
    parquet.write_table(pa.Table.from_pandas(TABLE).rename_columns(names), tmp_path / "a.parquet")
    TABLE.to_csv(tmp_path / "a.csv", index=False, header=names)
    assert_same(read(tmp_path / "a.parquet"), read(tmp_path / "a.csv"))
