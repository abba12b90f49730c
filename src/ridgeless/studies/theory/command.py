"""`ridgeless theory`."""

import argparse
from typing import Any

from ridgeless.cli import inputs, model
from ridgeless.cli.notes import describe
from ridgeless.cli.options import add_output_options, command_line, given, held_folder, refuse
from ridgeless.data.options import ReadOptions
from ridgeless.errors import InputError

_FIGURE_OPTIONS = ("signal", "c", "simulate")
_PLAN_OPTIONS = ("best_r2", "sizes", "gamma")
_RANDOM_OPTIONS = ("window", "draws", "seed")


def add_parser(commands: Any) -> argparse.ArgumentParser:
    """Declare the command."""
    parser: argparse.ArgumentParser = commands.add_parser(
        "theory",
        help="Figures 1 to 6 of the paper, or what the theory predicts for your predictors",
        description="Without files, draw the paper's Figures 1 to 6 and a page with sliders. With "
        "files and --best-r2, predict the Sharpe ratio and best shrinkage at each model size.",
    )
    add = parser.add_argument_group("the figures").add_argument
    add("--signal", metavar="B", type=float, help="signal strength (default: 0.2)")
    add("--c", metavar="C", type=float, help="true complexity in Figures 4 to 6 (default: 10)")
    add("--simulate", action="store_const", const=True, help="add points from finite samples")
    add = parser.add_argument_group("the planner").add_argument
    add("--best-r2", metavar="R2", type=float, help="assumed best R2 per period; 0.02 is 2%%")
    add("--sizes", metavar="P", type=int, nargs="+", help="(default: about 20, up to 12,000)")
    add("--gamma", metavar="G", type=model.gamma, help="a number, or auto (default: auto)")
    add = parser.add_argument_group("the simulation and the planner").add_argument
    add("--window", metavar="T", type=int, help="training periods (default: 100; as in a backtest)")
    add("--draws", metavar="N", type=int, help="random draws (default: 100; 4)")
    add("--seed", metavar="N", type=int, help="of the draws (default: 0)")
    inputs.add_arguments(parser)
    drawing = "CPU cores for drawing (default: all)"
    parser.add_argument_group("computing").add_argument(
        "--threads", metavar="N", type=int, help=drawing
    )
    add_output_options(parser, "theory")
    return parser


def run(arguments: argparse.Namespace) -> None:
    """Plan if there are data, and otherwise draw the figures."""
    from ridgeless.options.checks import whole_number

    if arguments.threads is not None:
        whole_number("threads", arguments.threads, least=1)
    inputs.reclaim_files(arguments)
    if arguments.files or inputs.read_options(arguments) != ReadOptions():
        refuse(arguments, _FIGURE_OPTIONS, "is for the figures. Leave it out, or the files.")
        _plan(arguments)
    else:
        refuse(arguments, _PLAN_OPTIONS, "is for the planner. Give it a FILE and --target.")
        if not arguments.simulate:
            refuse(arguments, _RANDOM_OPTIONS, "has no effect on exact curves. Add --simulate.")
        _figures(arguments)


def _figures(arguments: argparse.Namespace) -> None:
    from ridgeless.cli.output import note, print_json, print_summary
    from ridgeless.report.page import write_folder
    from ridgeless.studies.theory.curves import paper_figures
    from ridgeless.studies.theory.report.figures import optimum_table, theory_findings, theory_page

    simulation = given(arguments, _RANDOM_OPTIONS) if arguments.simulate else None
    with held_folder(arguments):
        figures = paper_figures(**given(arguments, ("signal", "c")), simulation=simulation)
        note("Writing the report.")
        page = theory_page(figures).with_fact("Command", command_line(arguments))
        report = write_folder(page, arguments.out, arguments.threads)
    if arguments.json:
        result = {
            "signal": figures.signal,
            "c": figures.c,
            "infeasible": _lists(figures.infeasible),
        }
        for name, curves in (("correct", figures.correct), ("misspecified", figures.misspecified)):
            simulated = None if curves.simulated is None else _lists(curves.simulated)
            result[name] = _lists(curves.limits) | {"simulated": simulated}
        print_json(result, report)
    else:
        print_summary(optimum_table(figures), theory_findings(figures))
    note(f"Report: {report}")


def _plan(arguments: argparse.Namespace) -> None:
    if arguments.best_r2 is None:
        raise InputError(
            "The planner needs --best-r2: the R2 per period that you assume the true model has, "
            "such as 0.02."
        )
    from ridgeless import read
    from ridgeless.cli.output import note, print_json
    from ridgeless.report.page import write_folder
    from ridgeless.studies.theory.report.plan import plan_page
    from ridgeless.theory import plan

    data = read(arguments.files, options=inputs.read_options(arguments))
    describe(data.notes)
    options = given(arguments, _PLAN_OPTIONS + _RANDOM_OPTIONS)
    with held_folder(arguments):
        result = plan(data.returns, data.predictors, **options)
        note("Writing the report.")
        page = plan_page(result).with_fact("Command", command_line(arguments))
        report = write_folder(page, arguments.out, arguments.threads)
    if arguments.json:
        extras = {"table": result.table.reset_index(), "assumptions": result.assumptions}
        print_json(vars(result) | extras, report)
    else:
        print(f"\n{result.summary()}\n", flush=True)
    note(f"Report: {report}")


def _lists(dataset: Any) -> dict[str, Any]:
    return {name: values.to_numpy().tolist() for name, values in dataset.variables.items()}
