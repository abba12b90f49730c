"""`ridgeless demo`."""

import argparse
from typing import Any

from ridgeless.cli.options import add_engine_options, add_output_options, engine_options

_DRAWS = 20
_SIZES = (2, 6, 12, 24, 60, 160, 400, 1000, 4000, 12_000)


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
    add_engine_options(parser, default_draws=str(_DRAWS))
    add_output_options(parser, "demo")
    parser.set_defaults(draws=_DRAWS)
    return parser


def run(arguments: argparse.Namespace) -> None:
    """Backtest at both bandwidths, write the report, and print the Sharpe ratio by size."""
    from tqdm import tqdm

    from ridgeless import backtest, datasets
    from ridgeless.cli.output import backtest_json, note, print_json, print_summary
    from ridgeless.evaluation.trading import TradingRule, trade
    from ridgeless.report.demo import Demo, demo_findings, demo_page, sharpe_table
    from ridgeless.report.page import write_folder
    from ridgeless.studies.replication.published import GAMMA

    data = datasets.demo()
    with engine_options(arguments) as options:
        options |= {"window": arguments.window, "sizes": _SIZES, "draws": arguments.draws}
        # Shown on a terminal only, and erased at the end.
        label = "Backtesting (a first run also compiles)"
        with tqdm(desc=label, total=2 * arguments.draws, disable=None, leave=False) as bar:
            paper, auto = (
                backtest(data.returns, data.predictors, gamma=gamma, progress=bar.update, **options)
                for gamma in (GAMMA, "auto")
            )
        paper.save(arguments.out / "studies" / "gamma_2.nc")
        auto.save(arguments.out / "studies" / "gamma_auto.nc")
        forecasts = paper.forecasts.isel(size=-1, ridge=-1).to_series()
        returns, volatility = data.returns.loc[forecasts.index], paper.return_scale.to_series()
        trading = trade(
            forecasts, returns, volatility, paper.settings.periods_per_year, TradingRule()
        )
        demo = Demo(paper, auto, trading, data.source)
        report = write_folder(demo_page(demo), arguments.out)
    if arguments.json:
        extras = {"gamma": GAMMA, "headline_auto_gamma": auto.headline.to_pandas().to_dict()}
        print_json(backtest_json(paper, trading) | extras, report)
        note("These are not the paper's predictors; for those, run: ridgeless replicate")
    else:
        print_summary(sharpe_table(demo), demo_findings(demo))
    note(f"Report: {report}")
