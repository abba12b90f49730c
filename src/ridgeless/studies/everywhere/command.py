"""`ridgeless everywhere`."""

import argparse
from typing import Any

from ridgeless.cli.options import (
    add_engine_options,
    add_output_options,
    command_line,
    engine_options,
    given,
)

_NOT_FUTURES = (
    "The paper times futures and 159 equity factors. These are public stand-ins, described under "
    "'How to reproduce it', so the numbers will not match the paper's. Costs are assumptions."
)


def add_parser(commands: Any) -> argparse.ArgumentParser:
    """Declare the command."""
    parser: argparse.ArgumentParser = commands.add_parser(
        "everywhere",
        help="time six asset classes on public data",
        description="Time stocks, bonds, commodities, currencies and interest rates from each "
        "asset's own momentum and carry, beside three controls. A class whose data cannot be had "
        "is left out, and the report says so.",
    )
    add = parser.add_argument
    add("--data", metavar="DIR", help="holds the publishers' files (default: download them)")
    add(
        "--classes",
        metavar="NAME",
        nargs="+",
        action="extend",
        help="us_equities, international_equities, bonds, commodities, currencies or "
        "interest_rates (default: all)",
    )
    add("--window", metavar="T", type=int, help="training window in months (default: 12)")
    add("--sizes", metavar="P", type=int, nargs="+", help="features (default: 2 to 12,000)")
    add("--ridge", metavar="Z", type=float, nargs="+", help="shrinkage (default: 0.001 to 1000)")
    add("--cost", metavar="C", type=float, help="of the value traded (default: by class)")
    add_engine_options(parser, default_draws="10")
    add_output_options(parser, "everywhere")
    return parser


def run(arguments: argparse.Namespace) -> None:
    """Run every class that has its data, write one report, and print the table by class."""
    import sys
    from dataclasses import replace

    from ridgeless import everywhere
    from ridgeless.cli.publishing import print_result, write_result
    from ridgeless.report.findings import Finding
    from ridgeless.studies.many_assets.report.page import panel_page

    typed = given(arguments, ("window", "sizes", "ridge", "cost", "draws"))
    with engine_options(arguments) as options:
        options |= typed | {"progress": sys.stderr.isatty()}
        result = everywhere(arguments.data, arguments.classes, **options)
        page = panel_page(result, "Complexity everywhere", {"Command": command_line(arguments)})
        caveat = Finding("These are not the paper's data.", _NOT_FUTURES)
        page = replace(page, findings=[*page.findings, caveat])
        report = write_result(result, page, arguments)
    print_result(result, page, report, arguments.json)
