"""`ridgeless.forecast(settings=...)`: the Python twin of `ridgeless forecast --settings`."""

import inspect
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, ParamSpec, Protocol, cast, overload

from ridgeless.errors import OptionError
from ridgeless.options.settings import read_settings, stored_study
from ridgeless.options.signatures import refuse_unknown
from ridgeless.studies.command import Call, Command
from ridgeless.studies.cross_section.monthly.command import COMMAND as TRADE_LIST
from ridgeless.studies.forecast.command import COMMAND as TIMING
from ridgeless.studies.forecast.command import run
from ridgeless.studies.forecast.run import forecast as _from_data
from ridgeless.studies.result import Output, PathLike

if TYPE_CHECKING:
    from ridgeless.studies.forecast.result import Forecast

_Keywords = ParamSpec("_Keywords")
_ADDED = ("settings", "holdings", "out")


class Forecaster(Protocol[_Keywords]):
    """A function of returns and options, or of stored settings and changes to them."""

    @overload
    def __call__(self, panel: object = None, /, *, settings: PathLike, **options: Any) -> Any: ...

    @overload
    def __call__(self, *data: _Keywords.args, **options: _Keywords.kwargs) -> "Forecast": ...


def _also_from_settings(forecast: "Callable[_Keywords, Forecast]") -> Forecaster[_Keywords]:
    """Let the function take `settings`, and with them the options of a trade list."""

    @wraps(forecast)
    def public(*data: Any, **options: Any) -> Output:
        added = {name: options.pop(name, None) for name in _ADDED}
        options |= {name: value for name, value in added.items() if value is not None}
        if "settings" in options:
            return _from_settings(data, **options)
        if given := [name for name in _ADDED if name in options]:
            raise OptionError(f"{given[0]} needs settings, the folder of an earlier run.")
        return forecast(*data, **options)

    signature = inspect.signature(forecast)
    returns, *others = signature.parameters.values()
    keywords = [inspect.Parameter(n, inspect.Parameter.KEYWORD_ONLY, default=None) for n in _ADDED]
    parameters = [returns.replace(default=None), *others, *keywords]
    public.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    return cast("Forecaster[_Keywords]", public)


forecast = _also_from_settings(_from_data)


def _from_settings(
    data: tuple[object, ...], /, settings: PathLike, out: PathLike | None = None, **options: Any
) -> Output:
    named = [options.pop(name) for name in ("panel", "returns") if name in options]
    given = [each for each in (*data, *named) if each is not None]
    if stored_study(settings) == TRADE_LIST.study:
        call = _call(TRADE_LIST, settings, options)
        folder = None if out is None else Path(out).expanduser()
        result = _trade_list(given or call.files, replace(call, out=folder))
    else:
        result = _timing(given, settings, options)
    if out is not None:
        result.write(out, settings=settings)
    return result


def _timing(given: list[Any], settings: PathLike, options: dict[str, Any]) -> Output:
    """The forecast from the stored files, from others, or from returns and predictors."""
    call = _call(TIMING, settings, options)
    # If the stored run read files, tables are read as they were: with their units and lags.
    if not call.files and not all(isinstance(each, str | os.PathLike) for each in given):
        predictors = [options.pop("predictors")] if "predictors" in options else []
        return run(replace(call, typed=options), *given, *predictors)
    files = given or call.files
    if not files:
        raise OptionError(
            f"{call.settings} names no file of data. Pass the returns and the predictors first."
        )
    return run(replace(call, files=files))


def _trade_list(sources: Sequence[object], call: Call) -> Output:
    from ridgeless.studies.cross_section.monthly.run import trade_list

    if len(sources) != 1:
        raise OptionError(
            f"A trade list takes one panel, and got {len(sources)}. Pass it first: the settings "
            "name one only if it was read from a file."
        )
    return trade_list(sources[0], call)


def _call(command: Command, settings: PathLike, options: dict[str, Any]) -> Call:
    refuse_unknown(options, [option.name for option in command.declarations])
    stored = read_settings(settings, command.study, command.storable)
    stored.require_objects(options)
    values = {name: v for name, v in stored.values.items() if name not in command.only_typed}
    return Call(stored.files, options, values, lambda notes: None, stored.path)
