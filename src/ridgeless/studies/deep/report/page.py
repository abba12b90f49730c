"""The page of `ridgeless deep`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ridgeless.engine.deep.state import Bank
from ridgeless.report import text
from ridgeless.report.page import Block, Facts, Page, Section
from ridgeless.studies.deep.report import charts, tables
from ridgeless.studies.deep.report.findings import deep_findings
from ridgeless.words import listing

if TYPE_CHECKING:
    from ridgeless.studies.deep.result import DeepStudy

_METHOD = (
    "Each layer fits many ridge regressions on blocks of random features, and passes their fitted "
    "values to the next."
)
_STRUCTURED = (
    " Here the first layer begins with a linear block and two on the columns' ranks, and ends with "
    "a block of boosted grids, which finds thresholds."
)
_CONVOLUTION = (
    " Here each block of the first layer is a bank of random convolutional filters. In a large "
    "set, later banks work only on the images of which the first is least sure, so the gain from "
    "width includes the gain from that focus."
)


def deep_page(study: DeepStudy) -> Page:
    """The whole report."""
    examples = study.examples
    errors: list[Block] = (
        [charts.confusion_chart(study), tables.class_table(study)]
        if examples.has_classes
        else [charts.prediction_chart(study)]
    )
    method = _METHOD + (_CONVOLUTION if examples.are_images else _STRUCTURED)
    subtitle = (
        f"{examples.source}: trained on {text.counted(len(examples.train), examples.unit)}, "
        f"tested on {len(examples.test):,}"
    )
    if examples.is_lagged:
        subtitle += ", each forecast from the row before"
    return Page(
        "Deep regression ensemble",
        subtitle,
        deep_findings(study),
        [
            Section("The model beside simpler ones", [method, tables.comparison_table(study)]),
            Section("Width and depth", [charts.size_chart(study), tables.stage_table(study)]),
            Section("Double descent", [charts.descent_chart(study)]),
            Section("Its errors", errors),
            Section("How to reproduce it", [*examples.notes, Facts(_facts(study))]),
        ],
    )


def _facts(study: DeepStudy) -> dict[str, str]:
    examples = study.examples
    facts = {"Data": examples.source, "Test set": examples.split}
    if examples.encoder is not None:
        facts["Columns"] = listing(examples.encoder.used_columns())
    else:
        height, width, *colours = examples.train.inputs.shape[1:]
        facts["Images"] = f"{width} wide, {height} high, {'colour' if colours else 'grey'}"
        first_bank = study.estimator.network_.layers[0].blocks[0]
        assert isinstance(first_bank, Bank)
        facts["Preset"] = str(study.recipe.values["preset"])
        facts["Mirror images"] = "treated alike" if first_bank.mirror else "told apart"
    return facts | {
        "Depth": str(study.chosen["depth"]),
        "Output penalty": text.penalty(study.chosen["ridge"]),
        "Seed": str(study.estimator.random_state),
    }
