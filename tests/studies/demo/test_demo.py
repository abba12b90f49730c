import json
import re
import shlex

import numpy as np
import pandas as pd
import pytest
from report.samples import Document

import ridgeless as rl
from ridgeless.cli import main
from ridgeless.studies.demo.planting import planted_share, planted_table, real_table


def test_the_settings_that_python_writes_repeat_the_demo(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("ridgeless.studies.demo.run.SIZES", (4, 8))
    monkeypatch.setattr("ridgeless.report.page.write_folder", lambda page, path, *_: path)
    result = rl.demo(window=6, draws=1, seed=2, threads=1)
    assert result.planted.threads == result.real.threads == 1
    assert "not the paper's predictors" in " ".join(result.to_text().split())
    result.write(tmp_path / "python")
    settings = str(tmp_path / "python")
    assert main(["demo", "--settings", settings, "--json", "--out", str(tmp_path / "shell")]) == 0
    printed = capsys.readouterr()
    values = json.loads(printed.out)
    del values["report"]
    assert values == result.to_dict()
    assert "not the paper's predictors" in printed.err


def test_the_signal_is_planted_in_the_next_return_and_nowhere_else():
    real = real_table(rl.datasets.demo())
    planted = planted_table(real)
    pd.testing.assert_frame_equal(planted.drop(columns="ret"), real.drop(columns="ret"))
    np.testing.assert_allclose(real["ret"], rl.datasets.demo().returns, atol=1e-12)
    tent = np.interp(real["tms"], [0.005, 0.025, 0.045], [-0.02, 0.02, -0.02])
    np.testing.assert_allclose(planted["ret"] - real["ret"], [0, *tent[:-1]], atol=1e-12)
    assert round(planted_share(real), 3) == 0.055


def test_the_demo_finds_only_what_was_planted_and_its_next_commands_run(
    tmp_path, monkeypatch, capsys
):
    monkeypatch.setattr("ridgeless.studies.demo.run.SIZES", (4, 8))
    monkeypatch.chdir(tmp_path)
    assert main(["demo", "--draws", "1", "--json", "--threads", "1", "--out", "my demo"]) == 0
    printed = capsys.readouterr()
    demo = json.loads(printed.out)
    assert (demo["planted"]["evidence"], demo["real"]["evidence"]) == (True, False)
    importance = demo["planted"]["importance"]
    assert max(importance, key=importance.get) == "tms"
    text = Document(tmp_path / "my demo" / "report.html").text
    for words in ("finds a signal planted", "made up", demo["real"]["verdict"], demo["verdict"]):
        assert words in text

    monkeypatch.setattr("ridgeless.report.page.write_folder", lambda page, path, *_: path)
    results = []
    for command in re.findall(r"^  ridgeless (.*)", printed.err, re.MULTILINE):
        assert main([*shlex.split(command), "--json"]) == 0
        results.append(json.loads(capsys.readouterr().out))
    planted, forecast, real = results
    assert planted["adaptive"]["p_values"] == pytest.approx(demo["planted"]["p_values"])
    assert real["adaptive"]["p_values"] == pytest.approx(demo["real"]["p_values"])
    assert forecast["period"] == "2018-12"
