"""`ridgeless cross-section`."""

import argparse
from dataclasses import fields
from typing import TYPE_CHECKING, Any

from ridgeless.cli.notes import describe
from ridgeless.cli.options import (
    add_engine_options,
    add_output_options,
    add_period_options,
    add_text_options,
    command_line,
    engine_options,
    given,
)
from ridgeless.data.options import RISK_FREE_UNITS, TARGET_FREQUENCIES
from ridgeless.data.stocks.options import LAYOUTS, PanelOptions

if TYPE_CHECKING:
    from ridgeless.studies.cross_section.result import CrossSection

WEIGHTS_FILE = "next_weights.csv"
_READING = tuple(field.name for field in fields(PanelOptions))
_MODEL = (
    *("method", "window", "sizes", "ridge", "draws", "gamma"),
    *("rerank", "scale_ridge", "refit", "precision", "cost", "test_assets"),
)
_SWITCH = argparse.BooleanOptionalAction


def add_parser(commands: Any) -> argparse.ArgumentParser:
    """Declare the command."""
    parser: argparse.ArgumentParser = commands.add_parser(
        "cross-section",
        help="choose among stocks, or combine factors, out of sample",
        description="Fit a large factor model, or pooled return forecasts, to a panel of stocks, "
        "and report whether it adds to a linear model and the market. A row holds the return "
        "earned during its period and the characteristics known at that period's end: do not lag "
        "them yourself.",
    )
    parser.add_argument(
        "file",
        metavar="FILE",
        help="CSV or other text (also zipped or gzipped), xlsx, xls, Parquet or a folder of it",
    )
    _add_columns(parser)
    _add_reading(parser)
    _add_model(parser)
    add_engine_options(parser, default_draws="2 for sdf, 1 for pooled, 3 for factors")
    add_output_options(parser, "cross-section")
    return parser


def run(arguments: argparse.Namespace) -> None:
    """Say how the panel was read, fit, and write the report and the next period's weights."""
    import sys

    from ridgeless.cli.output import note, print_json, print_summary
    from ridgeless.data.stocks.reading import read_panel
    from ridgeless.files import write_file
    from ridgeless.report.page import write_folder
    from ridgeless.report.tables import to_csv
    from ridgeless.studies.cross_section.report import cross_section_page, tables
    from ridgeless.studies.cross_section.run import cross_section
    from ridgeless.studies.cross_section.settings import check_options

    # Before the file, which may take a while to read.
    check_options({name: getattr(arguments, name) for name in (*_MODEL, "seed")})
    with engine_options(arguments) as options:
        panel = read_panel(arguments.file, threads=arguments.threads, **given(arguments, _READING))
        describe(panel.notes)
        options |= given(arguments, _MODEL) | {"progress": sys.stderr.isatty()}
        result = cross_section(panel, **options)
        del panel
        note("Writing the report.")
        page = cross_section_page(result, {"Command": command_line(arguments)})
        write_file(arguments.out / WEIGHTS_FILE, to_csv(tables.next_weights(result)))
        report = write_folder(page, arguments.out, arguments.threads, {"study": result})
    if arguments.json:
        print_json(_json(result) | {"next_weights": arguments.out / WEIGHTS_FILE}, report)
    else:
        print_summary(tables.summary_table(result), page.findings)
    note(f"Weights for {result.next_period}: {arguments.out / WEIGHTS_FILE}\nReport: {report}")


def _add_columns(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the columns").add_argument
    for flag, text in (
        ("--date", "the dates (default: a column that plainly holds them)"),
        ("--id", "the stocks' identifiers; without it, each column is a stock"),
        ("--target", "the return earned during the row's period"),
        ("--market-value", "for value weights and size groups (default: me, MthCap and the like)"),
        ("--price", "its sign is dropped, and a stock without one is not held (default: PRC)"),
        ("--shares", "times the price, gives the market value (default: SHROUT)"),
        ("--delisting-return", "compounded into the return (default: DLRET, beside RET)"),
        ("--delisting-code", "CRSP's; a failure without a return loses 30%% (default: DLSTCD)"),
        ("--risk-free", "subtract this rate from the returns"),
    ):
        add(flag, metavar="COLUMN", help=text)
    delistings = "add the delisting returns (default: unless the return has them already)"
    add("--delistings", action=_SWITCH, help=delistings)
    add("--risk-free-unit", choices=RISK_FREE_UNITS, help="the first two are per period")
    for flag, text in (
        ("--characteristics", "names or quoted patterns (default: all but codes and the future)"),
        ("--exclude", "omit these characteristics, or these columns of a wide table"),
    ):
        add(flag, nargs="+", action="extend", metavar="COLUMN", help=text)
    past = "add reversal, momentum and volatility (default: if there is nothing else)"
    add("--past-returns", action=_SWITCH, help=past)


def _add_reading(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("reading the file").add_argument
    layouts = "a row per date and stock; a column per stock; or ready-made factors, in either shape"
    add("--layout", choices=LAYOUTS, help=f"{layouts} (default: long with --id, else wide)")
    add("--lead", action=_SWITCH, help="the target is next period's return (default: by its name)")
    add("--percent", action=_SWITCH, help="the returns are in percent, or (no) decimals")
    add("--prices", action=_SWITCH, help="the target holds prices, not returns")
    add("--log-returns", action=_SWITCH, help="the returns are logarithms (default: by their name)")
    reused = "a price that quadruples across a gap is another company's (default: after 2 months)"
    add("--reused-tickers", action=_SWITCH, help=reused)
    add("--frequency", choices=TARGET_FREQUENCIES, help="compound the returns to this frequency")
    add("--min-stocks", metavar="N", type=int, help="skip periods with fewer (default: 30)")
    lacking = "omit rows that lack more than this share of the characteristics"
    add("--max-missing", metavar="SHARE", type=float, help=lacking)
    add("--sheet", metavar="NAME", help="a workbook's sheet or a zip archive's member")
    add_text_options(add, date_column=False)
    add_period_options(add)


def _add_model(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the model").add_argument
    methods = "a stochastic discount factor, or pooled forecasts traded by decile (default: sdf)"
    add("--method", choices=("sdf", "pooled"), default="sdf", help=methods)
    add("--window", metavar="T", type=int, help="training periods (default: 24, growing to 60)")
    add("--sizes", metavar="P", type=int, nargs="+", help="(default: to 2,400; pooled, to 2,000)")
    add("--ridge", metavar="Z", type=float, nargs="+", help="shrinkage (default: powers of 10)")
    add(
        "--scale-ridge", action=_SWITCH, default=False, help="multiply it by the size (default: no)"
    )
    add("--gamma", metavar="G", type=float, nargs="+", help="bandwidths (default: 0.5 to 1)")
    rerank = "what is done to each feature within a period (default: rank; pooled, demean)"
    add("--rerank", choices=("none", "demean", "rank"), help=rerank)
    refit = "periods between pooled fits (default: a year, less at first)"
    add("--refit", metavar="N", type=int, help=refit)
    add("--precision", choices=("float32", "float64"), help="of the features (default: float32)")
    assets = "a column of excess returns for each asset to price (default: the linear factors)"
    add("--test-assets", metavar="FILE", help=assets)
    cost = "of the value traded (default: %(default)s)"
    add("--cost", metavar="C", type=float, default=0.001, help=cost)


def _json(result: "CrossSection") -> dict[str, Any]:
    from ridgeless.studies.cross_section.report.findings import verdict

    time, groups, finding = result.history.indexes["time"], result.size_groups, verdict(result)
    return {
        "method": result.settings.method,
        "periods": len(time),
        "start": time[0],
        "end": time[-1],
        "window": result.settings.window,
        "verdict": f"{finding.claim} {finding.evidence}",
        "evidence": result.has_evidence,
        "headline": result.headline,
        "linear": result.linear,
        "market": result.market,
        "curves": result.metrics.mean("draw").to_dataframe().reset_index(),
        "size_groups": None if groups is None else groups.to_dict("index"),
        "characteristics": result.settings.characteristics,
        "counts": result.counts,
        "next_period": result.next_period,
    }
