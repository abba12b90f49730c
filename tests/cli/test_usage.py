"""What a first-time user mistypes, in every command alike."""

import pytest

from ridgeless.cli import _parse, main
from ridgeless.options.flags import typed_values
from ridgeless.studies.replication.command import COMMAND as REPLICATE

COMMANDS = (
    "demo",
    "replicate",
    "backtest",
    "forecast",
    "audit",
    "everywhere",
    "cross-section",
    "deep",
    "theory",
)


def refusal(capsys, *words):
    with pytest.raises(SystemExit) as stopped:
        main(list(words))
    output, message = capsys.readouterr()
    assert (stopped.value.code, output, message.count("\n")) == (2, "", 1)
    return message


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_a_short_usage_and_the_shared_options(command, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    usage, blank, *rest = capsys.readouterr().out.splitlines()
    files = {"cross-section": " FILE"} | dict.fromkeys(
        ("backtest", "forecast", "audit", "theory"), " [FILE ...]"
    )
    assert (usage, blank) == (f"usage: ridgeless {command}{files.get(command, '')} [options]", "")
    assert {"--out", "--json", "--seed", "--threads"} <= set(" ".join(rest).split())


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        ("", "Name a command: demo, replicate,"),
        ("backtset", "Perhaps you meant backtest. See"),
        ("run", "Choose from: demo, replicate,"),
        ("audit --traget ret", "meant --target. See 'ridgeless audit --help'."),
        ("forecast --risk_free=rf", "no option --risk_free. Perhaps you meant --risk-free."),
        ("demo --colour", "no option --colour. See"),
        ("demo --draws 1,000", "got '1,000'; write a whole number in digits, as 1000"),
        ("backtest --sizes 10,100", "with spaces between several"),
        ("backtest --cost 10bp", "got '10bp'; write a plain decimal"),
        ("backtest a.csv --risk-free T Bill", "quote a name that has spaces"),
        ("replicate .", "Pass '.' after --data."),
    ],
)
def test_a_slip_gets_one_line_of_advice(words, advice, capsys):
    assert advice in refusal(capsys, *words.split())


def test_windows_are_listed_or_repeated_as_other_lists_are():
    arguments = _parse(["replicate", "--window", "12", "60", "--window", "9"])
    assert typed_values(arguments, REPLICATE.flags) == {"window": [12, 60, 9]}


def test_the_theory_checks_its_threads(tmp_path, capsys):
    assert main(["theory", "--threads", "0", "--out", str(tmp_path)]) == 2
    assert "threads" in capsys.readouterr().err


def test_a_forecast_from_a_folder_says_each_thing_once_and_names_one_period(tmp_path, capsys):
    rows = [
        f"{2000 + t // 12}-{t % 12 + 1:02},"
        f"{(t * 7 % 11 - 5) / 100},{t * 5 % 13},{t if t > 30 else ''}"
        for t in range(72)
    ]
    (tmp_path / "data.csv").write_text("\n".join(["month,ret,early,late", *rows]))
    (tmp_path / "settings.toml").write_text('files = ["data.csv"]\n[read]\ntarget = "ret"')
    assert main(["forecast", "--settings", str(tmp_path), "--sizes", "4", "--draws", "1"]) == 0
    output, notes = capsys.readouterr()
    assert output.startswith("This forecast is for 2006-01, which is already past")
    assert "\nAs of 2005-12, for 2006-01:" in output
    assert notes.count("Left out for starting over a year after") == 1
    assert notes.endswith("2000-01 to 2005-12.\n")


@pytest.mark.parametrize(("command", "weighs_the_job"), [("backtest", True), ("deep", False)])
def test_help_says_when_a_gpu_is_taken(command, weighs_the_job, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    assert ("repays" in capsys.readouterr().out) == weighs_the_job
