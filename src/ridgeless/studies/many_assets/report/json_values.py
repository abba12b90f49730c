"""The JSON that the commands print for many assets."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ridgeless.studies.many_assets.result import PanelEvaluation
    from ridgeless.studies.many_assets.shared_result import SharedEvaluation


def json_values(result: PanelEvaluation) -> dict[str, object]:
    """Every value other than the verdict."""
    suspects = [name for group in result.classes.values() for name in group.study.suspects]
    return {"model": "rolling", **_traded(result), **_means(result), "suspects": suspects}


def shared_json_values(result: SharedEvaluation) -> dict[str, object]:
    """The same under the adaptive model. `headline` and `market` stay those of the paper's."""
    means = {"headline": None, "market": None} if result.rolling is None else _means(result)
    return {
        "model": result.model,
        **_traded(result),
        **means,
        "suspects": [name for fit in result.fits for name in fit.suspects],
        "p_values": result.p_values,
        "tests": result.tests().to_dict("index"),
        result.shared_fit.json_key: result.shared_fit.to_dict() if len(result.fits) == 1 else None,
    }


def _means(result: PanelEvaluation) -> dict[str, object]:
    headline = result.mean(lambda study: study.headline.reset_coords(drop=True))
    market = result.mean(lambda study: study.market)
    return {"headline": headline.to_pandas(), "market": market.to_pandas()}


def _traded(result: PanelEvaluation) -> dict[str, object]:
    summary = result.summary()
    classes = {
        name: row | {"strategies": summary.loc[name].to_dict("index")}
        for name, row in result.by_class().to_dict("index").items()
    }
    overall = classes[list(classes)[-1]]
    return {
        "periods": len(result.portfolio()),
        "start": overall["start"],
        "end": overall["end"],
        "net": result.trading().statistics,
        "classes": {name: classes[name] for name in result.classes},
        "overall": overall,
        "missing": result.missing,
        "left_out": result.left_out,
        "by_asset": result.by_asset().reset_index(),
    }
