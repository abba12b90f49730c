"""`ridgeless forecast`."""

import argparse
from typing import TYPE_CHECKING, Any

from ridgeless.cli import model
from ridgeless.cli.notes import describe
from ridgeless.cli.options import add_output_options, engine_options

if TYPE_CHECKING:
    from ridgeless import Forecast


def add_parser(commands: Any) -> argparse.ArgumentParser:
    """Declare the command."""
    parser: argparse.ArgumentParser = commands.add_parser(
        "forecast",
        help="the next period's forecast and position",
        description="Forecast the period after the last row, and size a position on it. Both are "
        "what a later backtest with the same settings shows for that period.",
    )
    model.add_arguments(parser)
    model.add_trading_arguments(parser)
    add_output_options(parser, None)
    return parser


def run(arguments: argparse.Namespace) -> None:
    """Refuse an incomplete last row, or forecast from it."""
    from ridgeless import forecast, read
    from ridgeless.cli.output import note, to_json
    from ridgeless.cli.settings import request
    from ridgeless.data.coverage import explain_codes
    from ridgeless.files import write_file
    from ridgeless.studies.forecast.run import incomplete_row

    # These describe the data as they were at the backtest, and would freeze or rush a forecast.
    asked = request(arguments, only_typed=("end", "last_complete"))
    data = read(asked.files, options=asked.read)
    if data.incomplete:
        advice = explain_codes(data.codes, data.incomplete)
        advice += " If a daily predictor stops short for a holiday, pass --last-complete."
        raise incomplete_row(data.last_period, data.incomplete, advice)
    with engine_options(arguments, asked.inputs) as options:
        del options["checkpoint"]
        options |= asked.model | asked.trading
        result = forecast(data.returns, data.predictors, check_units=False, **options)
        has_begun = data.last_date >= result.period.start_time
        values = {
            "is_past": result.is_past,
            "warnings": result.warnings,
            "as_of": result.as_of,
            "period": result.period,
            "period_has_begun": has_begun,
            "horizon": result.settings.horizon,
            "forecast": result.forecast,
            "expected_return": result.expected_return * (100 if asked.read.percent else 1),
            "units": "percent" if asked.read.percent else "decimal",
            "position": result.position,
        }
        if data.returns.ndim > 1:
            values["missing"] = result.missing
        if arguments.out is not None:
            write_file(arguments.out / "forecast.json", to_json(values) + "\n")
    describe(data.account)
    horizon = result.settings.horizon
    periods = result.period if horizon == 1 else f"the {horizon} periods from {result.period}"
    body = _one_asset(result) if data.returns.ndim == 1 else _many_assets(result)
    cautions = list(result.warnings)
    if has_begun:
        warning = (
            f"This forecast is for {result.period}, which has already begun: the data run to "
            f"{data.last_date:%Y-%m-%d}."
        )
        if not (asked.read.end or asked.read.last_complete):
            warning += " If that period is over, pass --last-complete to forecast the next."
        cautions.append(warning)
        body += f"\n{warning}"
    if arguments.json:
        for caution in cautions:
            note(caution)
        print(to_json(values))
    else:
        print(*result.warnings, f"As of {result.as_of}, for {periods}:", body, sep="\n")


def _one_asset(result: "Forecast") -> str:
    return (
        f"  position         {result.position:+.3f} of capital\n"
        f"  expected return  {result.expected_return:+.3%}\n"
        f"  forecast         {result.forecast:+.6g} in scaled units"
    )


def _many_assets(result: "Forecast") -> str:
    import pandas as pd

    formats = {"position": "{:+.3f}", "expected_return": "{:+.3%}", "forecast": "{:+.6g}"}
    table = pd.DataFrame({name: getattr(result, name) for name in formats})
    return (
        table.to_string(formatters={k: spec.format for k, spec in formats.items()}, na_rep="-")
        + "\nA position is a share of the capital given to that asset."
        + "".join(f"\nNo forecast for {asset}. {why}" for asset, why in result.missing.items())
    )
