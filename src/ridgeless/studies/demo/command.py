"""`ridgeless demo`."""

import argparse
from typing import Any

from ridgeless.cli.options import (
    add_engine_options,
    add_output_options,
    command_line,
    engine_options,
)

DRAWS = 20
SIZES = (2, 6, 12, 24, 60, 160, 400, 1000, 4000, 12_000)


def add_parser(commands: Any) -> argparse.ArgumentParser:
    """Declare the command."""
    parser: argparse.ArgumentParser = commands.add_parser(
        "demo",
        help="time the US market on data that need no download",
        description="Time the US stock market with models of 2 to 12,000 random features. The "
        "data come with the arch package, and are not the paper's predictors.",
    )
    parser.add_argument(
        "--window", metavar="T", type=int, help="training window in months (default: 12)"
    )
    add_engine_options(parser, default_draws=str(DRAWS))
    add_output_options(parser, "demo")
    parser.set_defaults(draws=DRAWS)
    return parser


def run(arguments: argparse.Namespace) -> None:
    """Evaluate at the paper's gamma, write the report, and print the Sharpe ratio by size."""
    import sys
    from dataclasses import replace

    from ridgeless import datasets
    from ridgeless.cli.output import note
    from ridgeless.cli.publishing import print_result, write_result
    from ridgeless.report.findings import Finding
    from ridgeless.studies.backtest.settings import PAPER_GAMMA
    from ridgeless.studies.evaluate.report.page import backtest_page
    from ridgeless.studies.evaluate.run import evaluate_asset

    data = datasets.demo()
    caveat = Finding(
        "These are not the paper's predictors.",
        f"The demo uses {data.predictors.shape[1]} series that need no download. For the paper's "
        "15 and its published figures, run: ridgeless replicate",
    )
    with engine_options(arguments) as options:
        options |= {"window": arguments.window, "sizes": SIZES, "draws": arguments.draws}
        if show := sys.stderr.isatty():
            note("Backtesting. A first run also compiles.")
        result = evaluate_asset(
            data.returns, data.predictors, gamma=PAPER_GAMMA, progress=show, **options
        )
        origin = {"Command": command_line(arguments), "Data": data.source}
        page = backtest_page(result.study, replace(result, origin=origin))
        page = replace(page, title="Timing the US market", findings=[*page.findings, caveat])
        report = write_result(result, page, arguments)
    print_result(result, page, report, arguments.json)
    if arguments.json:
        note(f"{caveat.claim} {caveat.evidence}")
