"""Figures and tables as a thesis or a journal takes them."""

import re
import shutil
import subprocess
import warnings
from xml.etree import ElementTree

import pandas as pd
import pytest
from fontTools.ttLib import TTFont

from ridgeless.report import fonts
from ridgeless.report.charts import Chart, drawing, single_figure
from ridgeless.report.tables import Column, Table


def line(title):
    def draw(ax):
        ax.plot([-1, 1], label="Line")
        ax.set_title(title)

    return draw


def inches(svg):
    _, _, *points = ElementTree.fromstring(svg).get("viewBox").split()
    return [round(float(side) / 72, 2) for side in points]


@pytest.mark.parametrize("title", ["R² of the fit", "Доходность β"])
def test_a_pdf_embeds_truetype_whatever_the_script(title):
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)  # as of a missing glyph
        pdf = drawing(Chart("c", "", "", [line(title)]), ["pdf"]).files["pdf"]
    assert b"/Type3" not in pdf
    assert b"/CIDFontType2" in pdf
    assert b"DejaVuSans-Bold" in pdf


def test_so_does_a_figure_that_the_user_saves(tmp_path):
    single_figure(line("Title"), None).savefig(tmp_path / "own.pdf")
    assert b"/CIDFontType2" in (tmp_path / "own.pdf").read_bytes()


def test_the_small_font_is_cut_once_and_a_full_cache_does_without(tmp_path, monkeypatch):
    monkeypatch.setattr(fonts.fontManager, "ttflist", [])
    monkeypatch.setattr(fonts.matplotlib, "get_cachedir", lambda: tmp_path)
    assert len(fonts.families.__wrapped__()) == 2
    with TTFont(fonts.fontManager.ttflist[0].fname) as font:
        assert "GPOS" not in font
        assert ord("−") in font.getBestCmap()
    monkeypatch.setattr(fonts, "_cut", None)
    assert len(fonts.families.__wrapped__()) == 2
    monkeypatch.undo()
    (tmp_path / "file").touch()
    monkeypatch.setattr(fonts.matplotlib, "get_cachedir", lambda: tmp_path / "file")
    assert fonts.families.__wrapped__() == ("DejaVu Sans",)


def test_no_letter_of_the_full_font_is_drawn_as_one_of_the_small_font():
    letters = "−–—" + "".join(map(chr, range(0x100, 0x120)))
    chart = Chart("c", "", "", [lambda ax: ax.set(xticks=[], yticks=[], xlabel=letters)])
    svg = drawing(chart, ["svg"]).files["svg"]
    assert len(set(re.findall(rb'href="#([^"]+)"', svg))) == len(letters)


def test_a_sheet_is_as_wide_as_its_panels_and_each_image_holds_one():
    one, three = (
        drawing(Chart("c", "", "", [line(f"Title {i}") for i in range(n)]), ["svg"]) for n in (1, 3)
    )
    assert [inches(each.files["svg"]) for each in (one, three)] == [[4.4, 3.38], [8.8, 6.38]]
    assert three.files["svg"].count(b"<!-- Title") == 3
    for title, svg in three.panels:
        assert re.findall(r"<!-- (Title \d|Line) -->", svg.decode()) == [title]
        assert inches(svg) == [4.4, 3.0]


def test_each_image_shows_its_own_cell_and_defines_all_that_it_uses():
    titles = ["<defs>", "One", '<g id="replay_1"></defs>']
    panels = drawing(Chart("c", "", "", [line(title) for title in titles]), []).panels
    for _, svg in panels:
        image = ElementTree.fromstring(svg)
        used = re.findall(r'(?:href="|url\()#([^")]+)', svg.decode())
        assert used
        assert set(used) <= {element.get("id") for element in image.iter()}
        left, top, width, height = map(float, image.get("viewBox").split())
        for x, y in re.findall(r"<g [^>]*translate\((\S+) (\S+)\)", svg.decode()):
            assert left < float(x) < left + width
            assert top < float(y) < top + height


def test_a_file_shows_the_legend_under_the_panel_and_says_what_is_drawn():
    svg = drawing(Chart("c", "Heading", "", [line("")]), ["svg"]).files["svg"].decode()
    x, y = re.search(r"<!-- Line -->.*?translate\((\S+) (\S+)\)", svg, re.DOTALL).groups()
    assert 2 < float(x) / 72 < 2.4
    assert 3 < float(y) / 72 < inches(svg)[1]
    assert "<!-- Heading -->" in svg


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
def test_a_table_with_long_headings_fits_a_page(tmp_path):
    columns = [Column("value", f"Market [fell] in {n}%") for n in range(7)]
    latex = Table("t", "", "", pd.DataFrame({"value": [-1.5]}), columns).to_latex()
    (tmp_path / "page.tex").write_text(
        r"\documentclass[12pt]{article}\usepackage{booktabs}\textwidth=16cm"
        rf"\begin{{document}}\noindent {latex}\end{{document}}"
    )
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "page"]
    log = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    assert "Overfull" not in log
