import csv
import io
import re

import numpy as np
import pandas as pd
import pytest
from report.samples import Document

from ridgeless import RidgelessError
from ridgeless.report import text
from ridgeless.report.charts import Chart
from ridgeless.report.findings import Finding
from ridgeless.report.page import Facts, Page, Section, write_folder, write_html
from ridgeless.report.tables import Column, Table, label, to_csv

MARKUP = '<b id="x">R&D</b>'


def table(*names, **columns):
    data = pd.DataFrame({"name": names, "value": -1.5} | columns)
    shown = [label("name", "Name"), Column("value", "R²")]
    return Table("numbers", MARKUP, MARKUP, data, shown, published_rows=True)


def page(*blocks):
    return Page(MARKUP, MARKUP, [Finding(MARKUP, MARKUP)], [Section(MARKUP, blocks)])


def test_text_stays_text_in_html_and_nothing_is_fetched(tmp_path):
    chart = Chart("line", MARKUP, MARKUP, [lambda ax: ax.plot([0, 1], label=MARKUP)])
    report = write_folder(page(MARKUP, table(MARKUP), Facts({MARKUP: MARKUP}), chart), tmp_path)
    document = Document(report)
    assert not {"b", "script"} & set(document.tags)
    assert document.text.count(MARKUP) == 16
    assert all(link.startswith(("data:", "#")) for link in document.links)
    assert (tmp_path / "figures/line.pdf").read_bytes().startswith(b"%PDF")
    files = {path.name for path in tmp_path.rglob("*.*")}
    files -= {".ridgeless.json", ".ridgeless.lock"}
    assert files == {"report.html", "line.pdf", "line.svg", "numbers.csv", "numbers.tex"}


def test_text_stays_text_in_latex():
    latex = table(r"[a] 5% b_c & \input{d} $^~#").to_latex()
    assert (
        r"{[}a] 5\% b\_c \& \textbackslash{}input\{d\} \$\textasciicircum{}\textasciitilde{}\# "
        r"& $-$1.50 \\"
    ) in latex
    assert latex.isascii()


def test_text_stays_text_in_a_spreadsheet_and_numbers_stay_numbers():
    data = table("=1+1", " @x", "-2+3", "a\r=b", "plain").data.rename(columns={"name": "+name"})
    header, *rows = csv.reader(io.StringIO(to_csv(data), newline=""))
    assert header == ["'+name", "value"]
    assert [row[0] for row in rows] == ["'=1+1", "' @x", "'-2+3", "a\r=b", "plain"]
    assert {row[1] for row in rows} == {"-1.5"}


def test_published_values_get_a_row_only_where_they_exist():
    rows = table("a", "b", published_value=[np.nan, 2.0]).rows()
    assert [row.cells for row in rows] == [["a", "−1.50"], ["b", "−1.50"], ["published", "2.00"]]


def test_a_report_that_fails_leaves_the_old_one(tmp_path):
    path = write_html(page("old"), tmp_path / "report.html")
    with pytest.raises(ZeroDivisionError):
        write_html(page(Chart("bad", "", "", [lambda ax: 1 / 0])), path)
    assert "old" in Document(path).text
    assert list(tmp_path.iterdir()) == [path]
    with pytest.raises(RidgelessError, match="Could not write"):
        write_html(page(), path / "inside.html")


def test_numbers_and_the_words_about_them_agree():
    assert [text.number(v) for v in (-0.001, -1, np.nan, None)] == ["0.00", "−1.00", "–", "–"]
    words = "above", "level", "below"
    assert [text.compared(v, 0.5, *words) for v in (0.51, 0.501, 0.49)] == list(words)


def test_the_files_do_not_depend_on_the_cores_and_a_failure_on_one_is_raised(tmp_path):
    charts = [Chart(f"c{n}", "", "", [lambda ax, n=n: ax.plot([0, n])], n > 1) for n in (1, 2)]
    folders = [write_folder(page(*charts), tmp_path / str(n), threads=n).parent for n in (1, 3)]
    one, three = ({path.name: path.read_bytes() for path in f.rglob("*.*")} for f in folders)
    assert one == three
    assert one["c1.svg"] != one["c2.svg"]
    with pytest.raises(ZeroDivisionError):
        write_folder(page(Chart("bad", "", "", [lambda ax: 1 / 0])), tmp_path, threads=2)


def test_a_tiny_p_value_is_not_shown_as_zero():
    assert [text.p_value(p) for p in (0, 3e-9, 1e-4)] == ["< 0.0001", "< 0.0001", "0.0001"]
    assert [text.p_statement(p) for p in (3e-9, 0.012)] == ["p < 0.0001", "p = 0.012"]


@pytest.mark.parametrize(("picture", "order"), [(None, "VAFB"), ("b", "VBFA")])
def test_a_page_opens_with_its_verdict_and_then_its_picture(tmp_path, picture, order):
    findings = [Finding("<V>", ""), Finding("<F>", "")]
    charts = [Chart(name, f"<{name.upper()}>", "", [lambda ax: None]) for name in "ab"]
    sections = [Section(f"Holds {chart.name}", [chart]) for chart in charts]
    page = Page("", "", findings, sections, picture)
    text = Document(write_html(page, tmp_path / "page.html")).text
    assert "".join(re.findall(r"<(\w)>", text)) == order
    assert f"Holds {order[1].lower()}" not in text
