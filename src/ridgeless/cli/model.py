"""The arguments that say which model to run and how to trade it."""

import argparse
from pathlib import Path

from ridgeless.cli import inputs
from ridgeless.cli.options import add_engine_options
from ridgeless.cli.parsing import ValuesBeforeFiles


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The data, model and computing. One left out is None, so that a file can set it."""
    inputs.add_arguments(parser)
    parser.add_argument(
        "--settings",
        metavar="FILE",
        help="a TOML file as backtest writes, or its folder; typed options win",
    )
    switch = argparse.BooleanOptionalAction
    add = parser.add_argument_group("the model (defaults are for monthly data)").add_argument
    add("--preset", metavar="NAME", help="everywhere: the recipe of that command")
    add("--window", metavar="T", type=int, help="training periods (default: 12)")
    add("--expanding", action=switch, help="train on all earlier rows, starting with --window")
    add("--execution-lag", metavar="N", type=int, help="trade N periods late (default: 0)")
    add("--sizes", metavar="P", type=int, nargs="+", help="features (default: 2 to 12,000)")
    add("--ridge", metavar="Z", type=float, nargs="+", help="shrinkage (default: 0.001 to 1000)")
    bandwidths = "a number, several that the draws or features share, or auto (default: auto)"
    add("--gamma", metavar="G", nargs="+", action=_Gammas, help=bandwidths)
    kinds = ("fourier", "relu", "tanh", "linear", "kernel")
    add("--features", choices=kinds, help="what is made of the predictors (default: fourier)")
    for name, divisor in (
        ("returns", "the volatility of the year before"),
        ("features", "the standard deviation in the window"),
    ):
        add(f"--scale-{name}", action=switch, help=f"divide by {divisor} (default: yes)")
    add(
        "--scale-predictors",
        nargs="*",
        metavar="rms",
        action=_PredictorScale,
        help="divide by the standard deviation to date, or by the root mean square (default: yes)",
    )
    add(
        "--no-scale-predictors",
        dest="scale_predictors",
        action="store_const",
        const=False,
        help="leave the predictors as they are",
    )
    floor = "the least scale, as a share of the volatility to date (default: 0.1)"
    add("--volatility-floor", metavar="F", type=float, help=floor)
    add("--intercept", action=switch, help="fit an unpenalised constant (default: no)")
    add_engine_options(parser, default_draws="100")
    parser.set_defaults(seed=None)


def add_trading_arguments(parser: argparse.ArgumentParser) -> None:
    """How long a forecast is held, and how it becomes a position."""
    switch = argparse.BooleanOptionalAction
    add = parser.add_argument_group("trading").add_argument
    add("--horizon", metavar="N", type=int, help="forecast the sum of N returns (default: 1)")
    add("--volatility-target", metavar="V", type=float, help="a year (default: 0.1)")
    add("--max-leverage", metavar="L", type=float, help="times capital (default: 2)")
    add("--cost", metavar="C", type=float, help="of the value traded (default: 0.001)")
    add("--long-only", action=switch, help="hold cash instead of a short position")


def gamma(text: str) -> str | float:
    """A bandwidth as typed."""
    try:
        return text if text == "auto" else float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"got {text!r}; write a number, or auto") from None


class _Gammas(ValuesBeforeFiles):
    """`--gamma 2`, `--gamma 1 2` or `--gamma auto`."""

    def split(self, words: list[str]) -> tuple[object, list[str]]:
        values = [gamma(words[0])]
        for word in words[1:]:
            try:
                values.append(gamma(word))
            except argparse.ArgumentTypeError:
                break
        return values[0] if len(values) == 1 else values, words[len(values) :]


class _PredictorScale(ValuesBeforeFiles):
    """`--scale-predictors`, alone or with `rms`."""

    def split(self, words: list[str]) -> tuple[object, list[str]]:
        if words[:1] == ["rms"]:
            return "rms", words[1:]
        if words and not Path(words[0]).suffix and not Path(words[0]).exists():
            raise argparse.ArgumentTypeError(f"got {words[0]!r}; write rms, or nothing")
        return True, words
