"""A study needs only its options, its run, its result and its command. The rest is shared."""

from __future__ import annotations

import json
import tomllib
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pytest

from ridgeless import cli
from ridgeless.machine.options import Threads
from ridgeless.options import File, Options, Whole, option, takes
from ridgeless.report.charts import single_figure
from ridgeless.report.findings import Finding
from ridgeless.report.page import Page, Section
from ridgeless.report.tables import Column, Table
from ridgeless.studies.command import Call, Command
from ridgeless.studies.recipe import Recipe
from ridgeless.studies.result import Result


@dataclass(frozen=True, kw_only=True)
class MeanOptions(Options):
    title = "the mean"

    data: str | None = option(None, File(), "a file with a number on each line")
    last: int = option(2, Whole(1), "how many of the last numbers to average")


@dataclass(frozen=True, kw_only=True)
class MeanRequest(MeanOptions, Threads):
    """The arguments of `mean`."""


@dataclass(frozen=True)
class Mean(Result):
    value: float
    recipe: Recipe

    @property
    def has_evidence(self):
        return self.value > 0

    def summary(self):
        return pd.DataFrame({"mean": [self.value]})

    def plot(self):
        return single_figure(lambda ax: ax.axhline(self.value), None)

    def _findings(self):
        return [Finding(f"The mean is <{self.value}>.", "It is exact.")]

    def _main_tables(self):
        return [Table("mean", "The mean", "", self.summary(), [Column("mean", "Mean")])]

    def _page(self):
        return Page("A mean", "", self._findings(), [Section("Result", self._main_tables())])

    def _json(self):
        return {"mean": self.value}

    def _recipe(self):
        return self.recipe


@takes(MeanRequest)
def mean(request: MeanRequest) -> Mean:
    """Average the last numbers of a file."""
    numbers = [float(line) for line in Path(request.data).read_text().split()]
    return Mean(sum(numbers[-request.last :]) / request.last, Recipe.of("mean", request))


def run(call: Call) -> Mean:
    return mean(**call.keywords(MeanRequest))


COMMAND = Command(name="mean", summary="a mean", description="", options=[MeanRequest], run=run)


@pytest.fixture(autouse=True)
def place(tmp_path, monkeypatch):
    monkeypatch.setattr(cli, "load_commands", lambda argv: [COMMAND])
    monkeypatch.chdir(tmp_path)
    Path("numbers.txt").write_text("1\n2\n3\n7\n")


def printed(capsys, line):
    assert cli.main([*line.split(), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def files(folder):
    return {path.relative_to(folder) for path in Path(folder).rglob("*")}


def test_python_and_the_shell_give_the_same(capsys):
    shell = printed(capsys, "mean --data numbers.txt --last 3 --out shell")
    result = mean(data="numbers.txt", last=3)
    assert shell.pop("report") == str(Path("shell/report.html"))
    assert shell == result.to_dict() == {"verdict": result.verdict, "evidence": True, "mean": 4.0}
    assert result.write("python") == Path("python/report.html")
    assert files("python") == files("shell")


def test_the_settings_repeat_the_run_and_typed_options_win(capsys):
    printed(capsys, "mean --data numbers.txt --last 3 --threads 1 --out first")
    stored = tomllib.loads(Path("first/settings.toml").read_text())
    assert stored["model"] == {"data": "../numbers.txt", "last": 3}
    assert "ridgeless mean --settings settings.toml" in Path("first/report.html").read_text()
    assert printed(capsys, "mean --settings first")["mean"] == 4
    assert printed(capsys, "mean --settings first --last 1 --out first")["mean"] == 7
    assert tomllib.loads(Path("first/settings.toml").read_text()) == stored


def test_a_report_on_its_own_spells_out_the_command():
    text = mean(data="numbers.txt", last=3).report("report.html").read_text()
    assert "ridgeless mean --data numbers.txt --last 3" in text


def test_a_notebook_shows_text_as_text():
    assert "The mean is &lt;5.0&gt;." in mean(data="numbers.txt")._repr_html_()
