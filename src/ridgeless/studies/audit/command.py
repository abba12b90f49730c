"""`ridgeless audit`."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ridgeless.cli import model
from ridgeless.cli.notes import describe
from ridgeless.cli.options import add_output_options, command_line, engine_options
from ridgeless.errors import InputError

if TYPE_CHECKING:
    from ridgeless.cli.settings import Request
    from ridgeless.studies.audit.result import Audit

_NAGEL = {"scale_returns": False, "ridge": 0, "average": "statistics"}
# Averaged statistics settle sooner than averaged forecasts, and cost more to simulate.
_MOST_NAGEL_DRAWS = 20


def add_parser(commands: Any) -> argparse.ArgumentParser:
    """Declare the command."""
    parser: argparse.ArgumentParser = commands.add_parser(
        "audit",
        help="test a backtest against each published objection",
        description="Backtest, then ask whether the result is momentum, a moving average, a "
        "missing intercept or luck. For the paper's own result: ridgeless audit --paper",
    )
    add = parser.add_argument_group("the audit").add_argument
    add(
        "--paper",
        nargs="?",
        const=True,
        metavar="FILE",
        help="audit the paper's model, under its settings and Nagel's, on a Welch-Goyal FILE or "
        "a download: gamma 2, and inflation not lagged",
    )
    add(
        "--nagel",
        action=argparse.BooleanOptionalAction,
        help="also audit under Nagel's settings: raw returns, ridgeless, statistics averaged",
    )
    add("--tests", nargs="+", action="extend", metavar="NAME", help="run only these (default: all)")
    add(
        "--average",
        choices=("forecasts", "statistics"),
        help="what is averaged over draws (default: forecasts)",
    )
    add("--refits", metavar="N", type=int, help="sets of artificial predictors (default: 59)")
    add("--refit-draws", metavar="N", type=int, help="draws in a refit (default: draws / 50)")
    model.add_arguments(parser)
    add_output_options(parser, "audit")
    return parser


def run(arguments: argparse.Namespace) -> None:
    """Audit under each of the settings, write one report, and print the tests."""
    import sys
    from dataclasses import replace

    from ridgeless import audit
    from ridgeless.cli.output import note, print_json, print_summary
    from ridgeless.cli.settings import request, settings_command, write_settings
    from ridgeless.options.checks import switch
    from ridgeless.report import page as pages
    from ridgeless.studies.audit.report.findings import audit_findings
    from ridgeless.studies.audit.report.page import OWN_SETTINGS, audit_page, tables
    from ridgeless.studies.backtest.settings import PAPER_GAMMA

    asked = request(arguments)
    data, notes = _data(arguments, asked)
    describe(notes)
    own = {"average": "forecasts"} | asked.audit
    nagel = switch("nagel", own.pop("nagel", bool(arguments.paper)))
    is_paper = (
        arguments.paper
        and asked.model.keys() <= {"draws", "seed"}
        and own["average"] == "forecasts"
    )
    settings = _settings_path(arguments.out, asked)
    writes = [] if arguments.paper else [settings.name]
    with engine_options(arguments, asked.inputs, writes) as options:
        options |= {"gamma": PAPER_GAMMA} if arguments.paper else {}
        options |= asked.model | own | {"progress": sys.stderr.isatty()}
        options["check_units"] = False  # Reading has settled the unit.
        first = audit(data.returns, data.predictors, **options)
        audits = {"The paper's settings" if is_paper else OWN_SETTINGS: first}
        result, studies = _json(first), {"study": first.study}
        if nagel:
            options |= _NAGEL | {"draws": min(first.study.settings.draws, _MOST_NAGEL_DRAWS)}
            audits["Nagel's settings"] = second = audit(data.returns, data.predictors, **options)
            result["nagel"], studies["nagel"] = _json(second), second.study
        if arguments.paper:  # No reading option gives the paper's early inflation.
            command = command_line(arguments)
        else:
            used = replace(asked, audit=own | {"nagel": nagel})
            settings = write_settings(settings, used, data, first.study.settings)
            command = settings_command("audit", settings, asked)
        note("Writing the report.")
        origin = {"Command": command, "Data": " ".join(notes)}
        page = audit_page(audits, origin)
        report = pages.write_folder(page, arguments.out, arguments.threads, studies)
    if arguments.json:
        print_json(result, report)
    else:
        for table, each in zip(tables(audits), audits.values(), strict=True):
            print_summary(table, audit_findings(each))
    note(f"Report: {report}")


def _settings_path(folder: Path, asked: "Request") -> Path:
    """Live forecasts read a backtest's settings, so an audit writes its own beside them."""
    from ridgeless.cli.settings import AUDIT_SETTINGS_FILE, SETTINGS_FILE, settings_path
    from ridgeless.folders import writers

    is_taken = (folder / SETTINGS_FILE).exists() and writers(folder) - {"forecast"} != {"audit"}
    return settings_path(folder, asked, AUDIT_SETTINGS_FILE if is_taken else SETTINGS_FILE)


def _data(arguments: argparse.Namespace, asked: "Request") -> tuple[Any, tuple[str, ...]]:
    """The returns and predictors, and how they were read."""
    from ridgeless import ReadOptions, datasets, read

    if not arguments.paper:
        data = read(asked.files, options=asked.read)
        return data, asked.notes(data)
    if asked.files or asked.read != ReadOptions():
        raise InputError(
            "--paper fixes the data, but files or options for reading them were given too. Leave "
            "those out, or use --welch-goyal FILE --gamma 2 --nagel in place of --paper."
        )
    path = None if arguments.paper is True else arguments.paper
    paper = datasets.welch_goyal(path, lag_inflation=False)
    return paper, (f"{paper.source}. As in the paper, inflation is used before it is published.",)


def _json(audit: "Audit") -> dict[str, Any]:
    from dataclasses import asdict

    tests = {
        name: row | {"figures": audit.evidence[str(name)].figures}
        for name, row in audit.tests.to_dict("index").items()
    }
    settings = asdict(audit.study.settings) | asdict(audit.design)
    return {"evidence": audit.has_evidence, "tests": tests, "settings": settings}
