"""The tables of a deep ensemble's report, and the names that its parts share."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ridgeless.report import text
from ridgeless.report.tables import Column, Table, label, percentage

if TYPE_CHECKING:
    from ridgeless.studies.deep.result import DeepStudy

MODEL_NAMES = {
    "ensemble": "Deep ensemble",
    "one_layer": "Its first layer alone",
    "flat": "Flat convolutional ridge",
    "pixels": "Pixel-only ensemble",
    "linear": "Linear ridge",
    "last_value": "The last value",
}
_COUNT = partial(text.number, spec=",.0f")


def score_name(study: DeepStudy) -> str:
    """What the scores measure."""
    return "accuracy" if study.examples.has_classes else "R²"


def show_score(study: DeepStudy, value: float) -> str:
    """An accuracy in percent, or R² as a fraction."""
    return text.percent(value, 1) if study.examples.has_classes else text.number(value, ".3f")


def comparison_table(study: DeepStudy) -> Table:
    """The chosen model beside simpler ones."""
    examples, show = study.examples, partial(show_score, study)
    constant = examples.constant.capitalize()
    note = f"Standard errors take the test {examples.unit}s as independent, and ignore the seed."
    if examples.is_ordered:
        note = "Standard errors allow for dependence within and between dates, and ignore the seed."
    if examples.are_images:
        note += (
            " Flat ridge is one regression on the model's first bank of convolutional features, "
            "which is a small part of them all. The last "
            "two rows share a random sample of the images, to save time: compare them with each "
            "other. --full trains the pixel-only ensemble on all the images too."
        )
    if not examples.has_classes:
        note += f" R² is measured against {examples.naive}."
    names = study.comparisons["model"].map(MODEL_NAMES | {"constant": constant})
    names = names.mask(study.comparisons["sample"], names + ", on a sample")
    return Table(
        "comparisons",
        f"Test {score_name(study)}",
        note,
        study.comparisons.assign(name=names),
        [
            label("name", "Model"),
            Column("score", "Accuracy" if examples.has_classes else "R²", show),
            Column("standard_error", "Standard error", show),
            Column("trained_on", "Trained on", _COUNT),
            Column("tested_on", "Tested on", _COUNT),
        ],
    )


def stage_table(study: DeepStudy) -> Table:
    """Every width and depth that was tried."""
    show = partial(show_score, study)
    note = (
        f"The choice is the depth with the least loss on held-out training {study.examples.unit}s."
    )
    if not study.examples.are_images:
        note += " Depth 0 is linear ridge. In a regression it stays unless clearly beaten."
    return Table(
        "stages",
        "Each width and depth",
        note,
        study.stages,
        [
            Column("depth", "Depth", _COUNT),
            Column("blocks", "First-layer blocks", _COUNT),
            Column("features", "Features", _COUNT),
            Column("loss", "Held-out loss", partial(text.number, spec=".4f")),
            Column("validation", f"Held-out {score_name(study)}", show),
            Column("test", f"Test {score_name(study)}", show),
            label("chosen", "Chosen", {True: "yes", False: ""}),
        ],
    )


def class_table(study: DeepStudy) -> Table:
    """How often each class is recognised, and what it is mistaken for."""
    counts, classes = study.confusion.to_numpy(), study.confusion.index
    right = pd.Series(np.diag(counts))
    wrong = counts - np.diag(right)
    data = pd.DataFrame(
        {
            "number": np.arange(len(classes)),
            "class": classes,
            "tested_on": counts.sum(axis=1),
            "recall": right / counts.sum(axis=1),
            "precision": right / counts.sum(axis=0),
            "mistaken_for": np.where(wrong.any(axis=1), classes.astype(str)[wrong.argmax(1)], ""),
            "times": wrong.max(axis=1),
        }
    )
    return Table(
        "classes",
        "Each class",
        "Recall is the share of the class that is found. Precision is the share of the "
        "predictions of it that are right.",
        data,
        [
            label("number", "No."),
            label("class", "Class"),
            Column("tested_on", "Tested on", _COUNT),
            percentage("recall", "Recall", 1),
            percentage("precision", "Precision", 1),
            label("mistaken_for", "Most often taken for"),
            Column("times", "Times", _COUNT),
        ],
    )
