"""The JSON that the commands print for many assets."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ridgeless.studies.many_assets.result import PanelEvaluation


def json_values(result: PanelEvaluation) -> dict[str, object]:
    """Every value other than the verdict."""
    summary = result.summary()
    classes = {
        name: row | {"strategies": summary.loc[name].to_dict("index")}
        for name, row in result.by_class().to_dict("index").items()
    }
    overall = classes[list(classes)[-1]]
    headline = result.mean(lambda study: study.headline.reset_coords(drop=True))
    return {
        "periods": len(result.portfolio()),
        "start": overall["start"],
        "end": overall["end"],
        "headline": headline.to_pandas(),
        "net": result.trading().statistics,
        "market": result.mean(lambda study: study.market).to_pandas(),
        "classes": {name: classes[name] for name in result.classes},
        "overall": overall,
        "missing": result.missing,
        "left_out": result.left_out,
        "by_asset": result.by_asset().reset_index(),
        "suspects": [name for group in result.classes.values() for name in group.study.suspects],
    }
