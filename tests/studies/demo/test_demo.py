import json

import ridgeless as rl
from ridgeless.cli import main


def test_the_settings_that_python_writes_repeat_the_demo(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("ridgeless.studies.demo.run.SIZES", (4, 8))
    monkeypatch.setattr("ridgeless.report.page.write_folder", lambda page, path, *_: path)
    result = rl.demo(window=6, draws=1, seed=2)
    assert "not the paper's predictors" in " ".join(result.to_text().split())
    result.write(tmp_path / "python")
    settings = str(tmp_path / "python")
    assert main(["demo", "--settings", settings, "--json", "--out", str(tmp_path / "shell")]) == 0
    printed = capsys.readouterr()
    values = json.loads(printed.out)
    del values["report"]
    assert values == result.to_dict()
    assert "not the paper's predictors" in printed.err
