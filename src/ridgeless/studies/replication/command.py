"""`ridgeless replicate`."""

import argparse
from typing import Any

from ridgeless.cli.options import (
    add_engine_options,
    add_output_options,
    command_line,
    engine_options,
)

_JSON_TABLES = (
    *("table", "strategies", "samples", "short_positions", "divestment", "correlations"),
    *("importance", "curve_points"),
)


def add_parser(commands: Any) -> argparse.ArgumentParser:
    """Declare the command."""
    parser: argparse.ArgumentParser = commands.add_parser(
        "replicate",
        help="Table I and Figures 7 to 11 of the paper, beside the published values",
        description="Replicate Kelly, Malamud and Zhou (2024) on the Welch-Goyal data, and test "
        "what the paper says of the strategy.",
    )
    parser.add_argument("--data", metavar="FILE", help="a Welch-Goyal file (default: download it)")
    parser.add_argument(
        "--window",
        metavar="T",
        type=int,
        nargs="+",
        action="extend",
        help="training windows in months (default: 12, 60 and 120)",
    )
    parser.add_argument(
        "--full", action="store_true", help="the paper's whole grid of sizes, with 1,000 draws"
    )
    add_engine_options(parser, default_draws="200, 20 and 10 for the paper's windows")
    add_output_options(parser, "replicate")
    return parser


def run(arguments: argparse.Namespace) -> None:
    """Replicate, write the report, and print Table I."""
    from ridgeless.cli.output import note, print_json, print_summary
    from ridgeless.report.page import write_folder
    from ridgeless.studies.replication.report.findings import findings
    from ridgeless.studies.replication.report.page import replication_page
    from ridgeless.studies.replication.report.tables import table_one
    from ridgeless.studies.replication.run import replicate

    with engine_options(arguments) as options:
        result = replicate(
            arguments.data,
            window=arguments.window,
            full=arguments.full,
            draws=arguments.draws,
            progress=True,
            **options,
        )
        note("Writing the report.")
        page = replication_page(result).with_fact("To reproduce", command_line(arguments))
        report = write_folder(page, arguments.out, arguments.threads, result.studies)
    if arguments.json:
        start, end = result.sample
        sample = {"start": start, "end": end, "paper": result.on_paper_sample}
        tables = {name: getattr(result, name) for name in _JSON_TABLES}
        print_json(tables | {"sample": sample, "evidence": result.has_evidence}, report)
    else:
        print_summary(table_one(result), findings(result))
    note(f"Report: {report}")
