"""What every command does: parse, call, publish."""

import argparse
import os
import shlex
import sys
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ridgeless.cli.notes import describe, note
from ridgeless.errors import OptionError, RidgelessError
from ridgeless.options.flags import add_flags, take_back_files, typed_values
from ridgeless.options.settings import Stored, read_settings, stored_study
from ridgeless.studies.command import Call, Command

if TYPE_CHECKING:
    from ridgeless.studies.result import Output

_FILES_IN_USAGE = {"none": "", "one": " FILE", "several": " [FILE ...]"}


def variant_for(command: Command, argv: Sequence[str]) -> Command:
    """The command, or its variant for the settings that these words name."""
    if not command.variants or list(argv[:1]) != [command.name]:
        return command
    parser = argparse.ArgumentParser(add_help=False)
    parser.add_argument("--settings", nargs="?")
    settings = parser.parse_known_args(argv)[0].settings
    study = None
    with suppress(RidgelessError):  # The run reports settings that cannot be read.
        study = settings and stored_study(settings)
    return next((each for each in command.variants if each.study == study), command)


def add_arguments(parser: argparse.ArgumentParser, command: Command) -> None:
    """Add the command's files and flags, and those that all commands have."""
    # The full usage would fill a screen with the options that are listed under it.
    parser.usage = f"%(prog)s{_FILES_IN_USAGE[command.files]} [options]"
    parser.set_defaults(files=[], scheduler=None)
    if command.files != "none":
        parser.add_argument("files", nargs="*", metavar="FILE", help=command.files_help)
    parser.add_argument(
        "--settings",
        metavar="FILE",
        help="the settings file of an earlier run, or its folder; typed options win",
    )
    add_flags(parser, command.flags)
    add = parser.add_argument_group("running it").add_argument
    if any(option.name == "client" for option in command.declarations):
        add("--scheduler", metavar="ADDRESS", help="run on this Dask scheduler's workers")
    if command.has_default_folder:
        default = Path("out", command.name)
        text = "the folder for the report and its files; the same command resumes from it"
        text += f" (default: {default})"
        add("--out", metavar="DIR", type=_folder, default=default, help=text)
    else:
        add("--out", metavar="DIR", type=_folder, help="also write the result in this folder")
    add("--json", action="store_true", help="print one JSON object and nothing else")


def run(command: Command, parser: argparse.ArgumentParser, arguments: argparse.Namespace) -> None:
    """Call the study, write its folder and print its result."""
    typed_files = _typed_files(command, arguments)
    try:
        typed = typed_values(arguments, command.flags)
    except OptionError as error:
        parser.error(str(error))
    stored = _stored(command, arguments.settings)
    stored.require_objects(typed)
    files = typed_files or stored.files
    _check_count(command, files)
    values = {name: v for name, v in stored.values.items() if name not in command.only_typed}
    for option in command.flags:  # Before any file is read, which may take a while.
        if option.name in typed:
            option.checked(typed[option.name])

    typed["progress"] = sys.stderr.isatty()
    with ExitStack() as stack:
        if arguments.out is not None:
            from ridgeless.folders import output_folder

            inputs = [*files, *_named_files(command, values | typed)]
            if stored.path is not None:
                inputs.append(os.fspath(stored.path))
            held = output_folder(arguments.out, command.name, inputs=inputs, writes=command.writes)
            typed["checkpoint"] = stack.enter_context(held) / "checkpoints"
        if arguments.scheduler is not None:
            from ridgeless.machine.cluster import connect

            typed["client"] = stack.enter_context(connect(arguments.scheduler))
        result = command.run(Call(files, typed, values, describe, stored.path, arguments.out))
        if arguments.out is not None:
            if "report" in command.json_paths:
                note("Writing the report.")
            threads = typed.get("threads")
            assert isinstance(threads, int | None)
            result.write(arguments.out, threads=threads, settings=stored.path)
    _publish(command, result, arguments.out, arguments.json)
    if command.offers_forecast:
        _offer_forecast(result, arguments.out, stored.path)


def _offer_forecast(result: "Output", folder: Path, source: Path | None) -> None:
    from ridgeless.studies.result import Result

    assert isinstance(result, Result)
    # Backslashes would be put in single quotes, which Windows' command prompt does not know.
    settings = shlex.quote(result._settings_path(folder, source).as_posix())
    note(f"For the next forecast: ridgeless forecast --settings {settings}")


def _publish(command: Command, result: "Output", folder: Path | None, as_json: bool) -> None:
    from ridgeless.report.screens import json_text

    paths = {} if folder is None else {k: folder / v for k, v in command.json_paths.items()}
    if as_json:
        for caution in result.cautions:
            note(caution)
    print(json_text(result.to_dict() | paths) if as_json else result.to_text(), flush=True)
    if "report" in paths:
        note(f"Report: {paths['report']}")
    if folder is not None and command.closing is not None:
        note(command.closing(result, folder))


def _typed_files(command: Command, arguments: argparse.Namespace) -> list[str]:
    files: list[str] = arguments.files
    if command.files != "none" and not files:
        files = take_back_files(arguments, command.flags)
    for file in files:
        if file.lower().endswith(".toml"):
            raise OptionError(f"{file} holds settings, not data. Pass it as --settings {file}.")
    return files


def _stored(command: Command, settings: str | None) -> Stored:
    if settings is None:
        return Stored()
    return read_settings(settings, command.study or command.name, command.storable)


def _check_count(command: Command, files: list[str]) -> None:
    if command.files == "one" and len(files) != 1:
        raise OptionError(
            f"ridgeless {command.name} takes one FILE, and got {len(files)}. Put it straight after "
            "the command, and quote a name that has spaces."
        )


def _named_files(command: Command, values: dict[str, object]) -> list[str]:
    named = (each.name for each in command.flags if each.kind.names_path(values.get(each.name)))
    return [str(values[name]) for name in named]


def _folder(name: str) -> Path:
    # A shell leaves the tilde of `--out=~/results` alone.
    return Path(os.path.expanduser(name))  # noqa: PTH111 (Path's version raises on unknown users)
