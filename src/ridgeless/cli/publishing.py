"""What commands do with an evaluation: fill the output folder, and print."""

import argparse
from pathlib import Path
from typing import Any

from ridgeless.cli.output import note, print_json, print_summary
from ridgeless.report import page as pages
from ridgeless.studies.backtest.report.sections import size_table
from ridgeless.studies.backtest.result import Study
from ridgeless.studies.evaluate.report.comparisons import window_table
from ridgeless.studies.evaluate.report.trading import strategy_table
from ridgeless.studies.evaluate.result import Evaluation
from ridgeless.studies.many_assets.report.tables import class_table
from ridgeless.studies.many_assets.result import ALL, PanelEvaluation


def write_result(
    result: Evaluation | PanelEvaluation, page: pages.Page, arguments: argparse.Namespace
) -> Path:
    """Save the studies and write the report, whose path is returned."""
    note("Writing the report.")
    return pages.write_folder(page, arguments.out, arguments.threads, _studies(result))


def print_result(
    result: Evaluation | PanelEvaluation, page: pages.Page, report: Path, as_json: bool
) -> None:
    """Print the JSON or a summary, and say where the report is."""
    if as_json:
        values = _panel_json(result) if isinstance(result, PanelEvaluation) else _json(result)
        print_json(values, report)
    elif isinstance(result, PanelEvaluation):
        print_summary(class_table(result), page.findings)
    else:
        traded = strategy_table(result) if result.study.is_tradable else None
        tables = list(filter(None, [size_table(result.study), window_table(result), traded]))
        for table in tables:
            print_summary(table, page.findings if table is tables[-1] else [])
    note(f"Report: {report}")


def _studies(result: Evaluation | PanelEvaluation) -> dict[str, Study | None]:
    """By the stem of each one's file."""
    studies: dict[str, Study | None] = {}
    if isinstance(result, PanelEvaluation):
        for name, group in result.classes.items():
            stem = "study" if name == ALL else name
            studies |= {stem: group.study, f"{stem}_shifted": group.shifted}
        return studies
    others = {"auto": "gamma_auto", 2: "gamma_2"}
    studies |= {others[gamma]: study for gamma, study in result.other_gammas.items()}
    named = {"study": result.study, "linear": result.linear, "longer_window": result.longer_window}
    return studies | named


def _panel_json(result: PanelEvaluation) -> dict[str, Any]:
    summary, assets = result.summary(), result.by_asset()
    classes = {
        name: row | {"strategies": summary.loc[name].to_dict("index")}
        for name, row in result.by_class().to_dict("index").items()
    }
    whole, studies = list(classes)[-1], [group.study for group in result.classes.values()]
    headline = result.mean(lambda study: study.headline.reset_coords(drop=True))
    return {
        "periods": len(result.portfolio()),
        "start": classes[whole]["start"],
        "end": classes[whole]["end"],
        "verdict": result.verdict,
        "evidence": result.has_evidence,
        "headline": headline.to_pandas(),
        "net": result.trading().statistics,
        "market": result.mean(lambda study: study.market).to_pandas(),
        "classes": {name: classes[name] for name in result.classes},
        "overall": classes[whole],
        "missing": result.missing,
        "left_out": result.left_out,
        "by_asset": assets.reset_index(),
        "suspects": [name for study in studies for name in study.suspects],
    }


def _json(result: Evaluation) -> dict[str, Any]:
    study, strategies = result.study, result.summary()
    time, longer = study.forecasts.indexes["time"], result.longer_window
    return {
        "periods": len(time),
        "start": time[0],
        "end": time[-1],
        "verdict": result.verdict,
        "evidence": result.has_evidence,
        "headline": study.headline.to_pandas().to_dict(),
        "net": strategies.loc["model"].to_dict(),
        "market": study.market.to_pandas().to_dict(),
        "strategies": strategies.to_dict("index"),
        "gamma": study.settings.gamma,
        "other_gammas": [
            {"gamma": other.settings.gamma, **other.headline.to_pandas()}
            for other in result.other_gammas.values()
        ],
        "longer_window": longer
        and {"window": longer.settings.window, **longer.headline.to_pandas()},
        "importance": None if result.importance is None else result.importance.to_dict("index"),
        "checks": None if result.checks is None else result.checks.to_dict("index"),
        "suspects": study.suspects,
    }
