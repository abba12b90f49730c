import re
from dataclasses import replace

import pandas as pd
import pytest
from report.samples import Document, goyal_table, planted_goyal_table, written

import ridgeless as rl
from ridgeless.studies.replication.report.findings import findings
from ridgeless.studies.replication.result import Replication

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def claims(result):
    return " ".join(finding.claim for finding in findings(result))


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    path = written(planted_goyal_table("1968-01", 120), tmp_path_factory.mktemp("data"))
    return rl.replicate(path, window=12, draws=1)


def test_the_result_has_the_shared_shape(planted):
    values = planted.to_dict()
    assert values["verdict"] == str(findings(planted)[0])
    assert [row["sharpe"] for row in values["table"]] == planted.summary()["sharpe"].tolist()
    assert "Sharpe" in planted.plot().axes[0].get_title("left")


def test_findings_praise_a_planted_signal_and_warn_of_the_sample(planted):
    # The signal is so strong that it looks like the future.
    assert "Its alpha cannot be trusted" in claims(planted)
    assert not planted.has_evidence
    trusted = replace(planted, complex={12: replace(planted.complex[12], suspects=())})
    assert trusted.has_evidence
    said = claims(trusted)
    assert "This is not the paper's sample" in said
    assert "earns a significant alpha over the market at T = 12" in said
    assert "adds most to R² is net equity issuance" in said
    assert "After the paper" not in said
    assert "One draw gives no estimate" in findings(planted)[0].evidence


def test_a_report_on_noise_in_an_unpublished_window_claims_nothing(tmp_path):
    path = written(goyal_table("2010-01", 80), tmp_path, "<i> & co.csv")
    result = rl.replicate(path, window=5, draws=1, seed=3)
    document = Document(result.report(tmp_path / "report.html"))
    for words in (
        "no published values to compare with",
        "no significant positive alpha",
        "recessions cannot be tested",
        "window 12, which was not run",
        "The paper draws this figure for T = 12",
        "replicate --window 5 --draws 1 --seed 3 --data '<i> & co.csv'",
    ):
        assert words in document.text
    assert str(tmp_path) not in document.text
    assert not re.search(r"\b(nan|inf|None)\b", document.text)


@pytest.mark.parametrize(("gap", "words"), [(0.015, "Table I match"), (0.03, "do not all match")])
def test_agreement_is_claimed_only_within_the_tolerance(planted, monkeypatch, gap, words):
    table = planted.table.assign(
        sharpe=planted.table["published_sharpe"] + [0, 0, 0, gap],
        information_ratio=planted.table["published_information_ratio"],
    )
    monkeypatch.setattr(Replication, "on_paper_sample", True)
    monkeypatch.setattr(Replication, "table", property(lambda _: table))
    assert words in claims(planted)


@pytest.mark.parametrize(
    ("model", "plain", "words"),
    [
        (
            0.47,
            0.45,
            "does not come close to doubling the Sharpe ratio of buy-and-hold, and it trails",
        ),
        (0.9, 0.45, "near or above twice buy-and-hold's at T = 12."),
        (0.6, -0.1, "no positive Sharpe ratio of buy-and-hold to double"),
    ],
)
def test_doubling_is_claimed_only_where_it_happens(planted, model, plain, words):
    result = replace(planted)
    sharpe = pd.Series({"complex": model, "buy_and_hold": plain})
    result.strategies["sharpe"] = result.strategies["strategy"].map(sharpe).fillna(0.5)
    assert words in claims(result)
