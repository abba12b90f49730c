"""Which period `ridgeless forecast` is for."""

import pandas as pd
import pytest
from cli.test_own_signals import run, run_json
from data.test_read import noise

QUICK = ("--target", "ret", "--sizes", 4, "--draws", 1)
# The next day was Good Friday, the month's last weekday.
DAYS = noise("ret x", "2018-01-01", 1700, "B")[:"2024-03-28"]
MONTHS = noise("ret", "2018-01-01", 75)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, table in {"days": DAYS, "signal": DAYS["x"], "months": MONTHS}.items():
        table.to_csv(f"{name}.csv")


@pytest.mark.parametrize(
    ("frequency", "following"), [("monthly", "2024-04"), ("weekly", "2024-04-01/2024-04-07")]
)
def test_a_period_that_ends_on_a_holiday_can_be_declared_complete(frequency, following):
    command = ("forecast", "days.csv", *QUICK, "--frequency", frequency)
    assert "has already begun: the data run to 2024-03-28" in run(*command)[1]
    assert run_json(*command)[0]["period_has_begun"]
    latest = run_json(*command, "--last-complete")[0]
    assert (latest["period"], latest["period_has_begun"]) == (following, False)


def test_a_daily_predictors_holiday_gives_what_later_data_confirm():
    command = ("forecast", "months.csv", "signal.csv", *QUICK)
    status, _, message = run(*command)
    assert (status, "--last-complete" in message) == (2, True)
    declared = run_json(*command, "--last-complete")[0]
    pd.concat([DAYS["x"], noise("x", "2024-04-01", 3, "B")["x"]]).to_csv("signal.csv")
    assert run_json(*command)[0] == declared | {"period_has_begun": True}


def test_a_stored_end_does_not_freeze_the_forecast(tmp_path):
    (tmp_path / "s.toml").write_text('files = ["months.csv"]\n[read]\nend = "2023-06"\n')
    command = ("forecast", "--settings", "s.toml", *QUICK)
    assert run_json(*command)[0]["period"] == "2024-04"
    assert run_json(*command, "--end", "2023-06")[0]["period"] == "2023-07"
    assert "--settings s.toml" in run("forecast", "s.toml")[2]


@pytest.mark.parametrize(("day", "status"), [("2024-04-30", 2), ("2024-03-15", 0)])
def test_an_empty_last_row_fails_if_its_period_is_new(tmp_path, day, status):
    (tmp_path / "months.csv").write_text(f"{MONTHS.to_csv()}{day},\n")
    assert run("forecast", "months.csv", *QUICK)[0] == status
