"""`ridgeless deep`."""

import argparse
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ridgeless.cli.options import (
    add_machine_options,
    add_output_options,
    add_text_options,
    command_line,
    given,
    held_folder,
    refuse,
)
from ridgeless.errors import InputError

if TYPE_CHECKING:
    from ridgeless.studies.deep.examples import Examples
    from ridgeless.studies.deep.result import DeepStudy

MODEL_FILE, PREDICTIONS_FILE = "model.npz", "predictions.csv"
_IMAGE_OPTIONS = ("preset", "mirror", "image_size", "full")
_READ_OPTIONS = ("target", "predictors", "exclude", "sheet", "encoding", "date_column", "day_first")
_TABLE_OPTIONS = (*_READ_OPTIONS, "task", "lag")


def add_parser(commands: Any) -> argparse.ArgumentParser:
    """Declare the command."""
    parser: argparse.ArgumentParser = commands.add_parser(
        "deep",
        help="train a deep regression ensemble on images or a table",
        description="Train layers of random-feature ridge regressions, with no gradient descent, "
        "and score them on a test set beside simpler models.",
    )
    add, switch = parser.add_argument, argparse.BooleanOptionalAction
    add(
        "--data",
        metavar="PATH",
        help="a folder of IDX files, an npz file, a folder of images for each class, or a table "
        "(default: Fashion-MNIST)",
    )
    add("--test-fraction", metavar="F", type=float, help="without a test split (default: 0.2)")
    add("--layers", metavar="N", type=int, help="the greatest depth to try")
    add = parser.add_argument_group("images").add_argument
    add("--preset", choices=("quick", "default", "large"), help="the model's size")
    add(
        "--mirror",
        action=switch,
        help="treat an image and its mirror image alike (default: unless the training images "
        "show that left and right matter)",
    )
    add(
        "--image-size",
        metavar="N",
        type=int,
        help="resize image files to this longer side (default: their own, up to 48)",
    )
    add(
        "--full",
        action="store_const",
        const=True,
        help="train the pixel-only comparison on all the images, as well as on a sample",
    )
    add = parser.add_argument_group("a table").add_argument
    add("--target", metavar="COLUMN", help="the column to predict")
    add("--task", choices=("classification", "regression"), help="(default: from the target)")
    add(
        "--lag",
        action=switch,
        help="each row predicts the next row's target, or (no) its own (default: lag a time "
        "series, and not a table without dates)",
    )
    for flag, text in (("--predictors", "use these (default: all)"), ("--exclude", "omit these")):
        add(flag, nargs="+", action="extend", metavar="COLUMN", help=text)
    add("--sheet", metavar="NAME", help="a workbook's sheet or a zip archive's member")
    add_text_options(add)
    add_machine_options(parser.add_argument_group("computing"), takes_gpu="wherever there is one")
    add_output_options(parser, "deep")
    return parser


def run(arguments: argparse.Namespace) -> None:
    """Read, train, score, fill the output folder, and print."""
    started = time.perf_counter()
    _check(arguments)
    from ridgeless.cli.output import note, print_json, print_summary
    from ridgeless.report.page import write_folder
    from ridgeless.studies.deep.report.page import deep_page
    from ridgeless.studies.deep.report.tables import comparison_table
    from ridgeless.studies.deep.run import deep_study

    examples = _read(arguments)
    counts = f"{len(examples.train):,} {examples.unit}s to train on, {len(examples.test):,} to test"
    note("\n".join([*examples.notes, f"{counts}. Test set: {examples.split}."]))
    options = given(arguments, ("preset", "mirror", "full", "seed", "threads", "device"))
    options["progress"] = sys.stderr.isatty()
    if arguments.layers is not None:
        options["n_layers"] = arguments.layers
    with held_folder(arguments) as out:
        study = deep_study(examples, checkpoint=out / "checkpoints", **options)
        if study.resumed:
            note("The model is that of an earlier run in this folder.")
        note("Writing the report.")
        _write_model_and_predictions(study, arguments)
        page = deep_page(study, {"Command": command_line(arguments)})
        report = write_folder(page, out, arguments.threads)
    if arguments.json:
        print_json(_json(study, arguments, time.perf_counter() - started), report)
    else:
        print_summary(comparison_table(study), page.findings)
    note(f"Report: {report}")


def _check(arguments: argparse.Namespace) -> None:
    """Refuse options that would have no effect, before anything slow."""
    if arguments.target is None:
        refuse(arguments, _TABLE_OPTIONS, "is for a table. Add --target, or leave it out.")
    elif arguments.data is None:
        raise InputError("--target names a column of a table. Give the table as --data FILE.")
    elif Path(arguments.data).is_dir() or arguments.data.lower().endswith(".npz"):
        raise InputError("--target is for a table, not a folder or an npz file. Leave it out.")
    else:
        refuse(arguments, _IMAGE_OPTIONS, "is for images. Leave it out, or --target.")
    if arguments.data is None and arguments.image_size is not None:
        raise InputError(
            "--image-size is for a folder of image files. Add --data, or leave it out."
        )
    for name, least in (("seed", 0), ("threads", 1), ("layers", 1)):
        if (value := getattr(arguments, name)) is not None and value < least:
            raise InputError(f"--{name} must be at least {least}; got {value}.")


def _read(arguments: argparse.Namespace) -> "Examples":
    from ridgeless.data.images import fashion_mnist, read_images
    from ridgeless.data.options import ReadOptions
    from ridgeless.studies.deep.examples import image_examples
    from ridgeless.studies.deep.table import table_examples

    split = {"test_fraction": arguments.test_fraction, "seed": arguments.seed}
    if arguments.target is not None:
        options = ReadOptions(**given(arguments, _READ_OPTIONS))
        return table_examples(arguments.data, options, arguments.task, arguments.lag, **split)
    if arguments.data is None:
        return image_examples(fashion_mnist(), **split)
    reading = given(arguments, ("image_size", "threads"))
    return image_examples(
        read_images(arguments.data, progress=sys.stderr.isatty(), **reading), **split
    )


def _write_model_and_predictions(study: "DeepStudy", arguments: argparse.Namespace) -> None:
    from ridgeless.estimators.storage import save
    from ridgeless.files import write_file
    from ridgeless.report.tables import to_csv

    save(study.model, arguments.out / MODEL_FILE)
    write_file(arguments.out / "tables" / PREDICTIONS_FILE, to_csv(study.predictions))


def _json(study: "DeepStudy", arguments: argparse.Namespace, seconds: float) -> dict[str, Any]:
    examples, score = study.examples, study.headline["score"]
    return {
        "accuracy": score if examples.has_classes else None,
        "evidence": study.has_evidence,
        "naive": examples.naive,
        "seconds": seconds,
        "test_r2": None if examples.has_classes else score,
        "standard_error": study.headline["standard_error"],
        "task": "classification" if examples.has_classes else "regression",
        "lagged": examples.is_lagged,
        "trained_on": len(examples.train),
        "tested_on": len(examples.test),
        "depth": int(study.chosen["depth"]),
        "fit_seconds": study.fit_seconds,
        "resumed": study.resumed,
        "comparisons": study.comparisons,
        "stages": study.stages,
        "model": arguments.out / MODEL_FILE,
    }
