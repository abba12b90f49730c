"""Gives a public function the keywords of its request, so that they are declared only there."""

import inspect
import textwrap
from collections.abc import Callable, Iterable, Sequence
from difflib import get_close_matches
from functools import wraps
from typing import ParamSpec, TypeVar, cast

from ridgeless.errors import OptionError
from ridgeless.options.declaring import Option, Options, declared

_Keywords = ParamSpec("_Keywords")
_Request = TypeVar("_Request", bound=Options)
_Result = TypeVar("_Result")


def takes(
    request: Callable[_Keywords, _Request], positional: Sequence[str] = ()
) -> Callable[[Callable[[_Request], _Result]], Callable[_Keywords, _Result]]:
    """Turn a function of one request into a function of that request's fields.

    Editors and type checkers read the fields from the dataclass. `help` and notebooks get them
    from the signature, and from a section that is added to the docstring.

    Parameters
    ----------
    request : dataclass
        It inherits groups of `Options`, and its own plain fields hold the data.
    positional : sequence of str
        The options that may also be passed by position, in their order.
    """
    group = cast(type[Options], request)

    def decorate(run: Callable[[_Request], _Result]) -> Callable[_Keywords, _Result]:
        returned = inspect.signature(run).return_annotation
        signature = inspect.Signature(_parameters(group, positional), return_annotation=returned)

        @wraps(run)
        def public(*arguments: _Keywords.args, **keywords: _Keywords.kwargs) -> _Result:
            refuse_unknown(keywords, list(signature.parameters))
            values = signature.bind(*arguments, **keywords).arguments
            made = group(**values)
            object.__setattr__(made, "passed", values)
            return run(cast(_Request, made))

        public.__signature__ = signature  # type: ignore[attr-defined]
        public.__annotations__ = {name: p.annotation for name, p in signature.parameters.items()}
        public.__annotations__["return"] = returned
        public.__doc__ = f"{inspect.getdoc(run)}\n\n{_documentation(group, signature)}"
        return public

    return decorate


def refuse_unknown(names: Iterable[str], known: Sequence[str]) -> None:
    """Stop at a name that is not an option, and suggest the nearest one."""
    unknown = sorted(set(names) - set(known))
    if not unknown:
        return
    nearest = get_close_matches(unknown[0], known, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    raise OptionError(f"There is no option {unknown[0]!r}.{hint} The options: {', '.join(known)}.")


def _parameters(group: type[Options], positional: Sequence[str]) -> list[inspect.Parameter]:
    """The data, then the positional options, then the others in the order of their groups."""
    options = declared(group)
    fields = dict(inspect.signature(group).parameters)
    for name, declaration in options.items():
        fields[name] = fields[name].replace(default=declaration.default)
    data = [name for name in fields if name not in options]
    first = [fields.pop(name) for name in (*data, *positional)]
    rest = [fields[name] for name in options if name in fields]
    return [
        *(field.replace(kind=field.POSITIONAL_OR_KEYWORD) for field in first),
        *(field.replace(kind=field.KEYWORD_ONLY) for field in rest),
    ]


def _documentation(group: type[Options], signature: inspect.Signature) -> str:
    lines = ["Other Parameters", "----------------"]
    for name, declaration in declared(group).items():
        lines.append(f"{name} : {signature.parameters[name].annotation}")
        lines.append(textwrap.indent(textwrap.fill(description(declaration), 92), "    "))
    return "\n".join(lines)


def description(declaration: Option) -> str:
    """An option's help, details and default, as sentences."""
    sentences = [f"{declaration.help[0].upper()}{declaration.help[1:]}.", declaration.details]
    if declaration.default_text:
        sentences.append(f"Default: {declaration.default_text}.")
    return " ".join(filter(None, sentences))
