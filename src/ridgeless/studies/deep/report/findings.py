"""What a deep ensemble's scores show, in words."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from ridgeless.report import text
from ridgeless.report.findings import Finding
from ridgeless.studies.deep.report.tables import score_name, show_score

if TYPE_CHECKING:
    from ridgeless.studies.deep.result import DeepStudy


def deep_findings(study: DeepStudy) -> list[Finding]:
    """The score, what depth adds to it, and what the features add."""
    whole = study.comparisons[~study.comparisons["sample"]].set_index("model")
    findings = [_headline(study, whole), _depth(study, whole)]
    if not study.examples.are_images:
        return [*findings, _against(study, whole.loc["linear"], "linear ridge")]
    flat = _against(study, whole.loc["flat"], "flat ridge on its first bank of features")
    return [*findings, flat, _convolution(study, whole)]


def _headline(study: DeepStudy, whole: pd.DataFrame) -> Finding:
    examples, own, constant = study.examples, study.headline, whole.loc["constant"]
    evidence = (
        f"That is on {text.counted(own['tested_on'], examples.unit)} that played no part in "
        f"fitting or in any choice, with a standard error of {_gap(study, own['standard_error'])}."
    )
    if examples.has_classes:
        evidence += (
            f" Always guessing {examples.constant} scores {show_score(study, constant['score'])}."
        )
    elif examples.test.last is not None:
        evidence += " The target is a level, so R² is measured against its last value."
    if examples.echo.periods:
        subject = "The target's values" if examples.test.last is None else "The target's changes"
        evidence += (
            f" {examples.echo.describe(subject)} With "
            f"{text.counted(examples.echo.periods, 'period')} skipped, the forecasts have a "
            f"t-statistic of {text.number(study.skipped_t)}."
        )
    if study.has_evidence:
        evidence += f" There is evidence that the model beats {examples.naive}."
    elif study.beats_naive:
        evidence += f" So there is no evidence that it otherwise beats {examples.naive}."
    else:
        evidence += f" The model is not clearly better than {examples.naive}."
    return Finding(f"Test {score_name(study)} is {show_score(study, own['score'])}.", evidence)


def _depth(study: DeepStudy, whole: pd.DataFrame) -> Finding:
    depth, first, unit = study.chosen["depth"], whole.loc["one_layer"], study.examples.unit
    if depth <= 1:
        choice = "one layer" if depth else "linear ridge"
        return Finding(
            "The score owes nothing to depth.",
            f"The held-out training {unit}s chose {choice}, of depths up to "
            f"{study.stages['depth'].max()}.",
        )
    claim = {1: "Depth helps.", 0: "Depth makes no clear difference.", -1: "Depth hurts."}
    return Finding(
        claim[_direction(first)],
        f"The held-out training {unit}s chose {depth} layers. The first layer alone scores "
        f"{show_score(study, first['score'])}, so the others {_lead(study, first)}.",
    )


def _convolution(study: DeepStudy, whole: pd.DataFrame) -> Finding:
    rows = whole
    if "pixels" not in whole.index:
        rows = study.comparisons[study.comparisons["sample"]].set_index("model")
    flat, pixels = rows.loc["flat"], rows.loc["pixels"]
    gap, errors = flat["score"] - pixels["score"], rows.loc[["flat", "pixels"], "standard_error"]
    direction = _direction(pd.Series({"lead": gap, "lead_error": (errors**2).sum() ** 0.5}))
    claim = {
        1: f"Convolutional features add {_gap(study, gap)} without any depth.",
        0: "Convolutional features and raw pixels score about the same.",
        -1: f"Raw pixels beat one bank of convolutional features by {_gap(study, -gap)}.",
    }
    return Finding(
        claim[direction],
        f"Trained on the same {text.counted(flat['trained_on'], 'image')}, flat ridge on one bank "
        f"of them scores {show_score(study, flat['score'])}, and a deep ensemble on the pixels "
        f"{show_score(study, pixels['score'])}.",
    )


def _against(study: DeepStudy, rival: pd.Series, name: str) -> Finding:
    claim = {1: "beats", 0: "does not clearly beat", -1: "loses to"}[_direction(rival)]
    evidence = f"That scores {show_score(study, rival['score'])}"
    if rival["lead"]:
        evidence += f", so the further blocks and layers {_lead(study, rival)}"
    return Finding(f"The ensemble {claim} {name}.", f"{evidence}.")


def _direction(rival: pd.Series) -> int:
    """1 or -1 if the ensemble's lead is clear of its standard error, and else 0."""
    bound = text.SIGNIFICANT_T * rival["lead_error"]
    return int(rival["lead"] > bound) - int(rival["lead"] < -bound)


def _lead(study: DeepStudy, rival: pd.Series) -> str:
    verb = "add" if rival["lead"] >= 0 else "lose"
    error = _gap(study, rival["lead_error"])
    return f"{verb} {_gap(study, abs(rival['lead']))} (standard error {error})"


def _gap(study: DeepStudy, value: float) -> str:
    if study.examples.has_classes:
        return f"{text.number(100 * value, '.1f')} points"
    return text.number(value, ".3f")
