"""R's rules for argument names: dots, Python keywords and unique prefixes."""

import functools
import inspect
import keyword
import operator
from collections.abc import Callable, Iterable
from os import PathLike
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from pyuima.errors import InputError, of_type, quoted, suggestion

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")


def python_name(name: str) -> str:
    """R's `true.parameter` and `lambda` as Python spells them: `true_parameter`, `lambda_`."""
    name = name.replace(".", "_")
    return name + "_" if keyword.iskeyword(name) else name


def argument_names(function: Callable[..., Any]) -> list[str]:
    parameters = inspect.signature(function).parameters.values()
    return [p.name for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)]


def _flag_names(function: Callable[..., Any]) -> list[str]:
    """The arguments that are True or False. Python would take any text for True."""
    kinds = (bool, bool | None, "bool", "bool | None")
    return [name for name, annotation in function.__annotations__.items() if annotation in kinds]


def full_name(given: str, own: list[str], forwarded: list[str], taken: Iterable[str], function: str) -> str:
    """The argument that `given` stands for. Exact names come first, then prefixes of the function's own names."""
    name = python_name(given)
    if name in own or name in forwarded:
        return name
    for names in (own, forwarded):
        matches = [full for full in dict.fromkeys(names) if full.startswith(name) and full not in taken]
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise InputError(f"{function}: the argument '{given}' could be any of {quoted(matches)}.")
    raise InputError(f"{function} has no argument '{given}'. {suggestion(name, own + forwarded)}")


def r_function(
    *forwards_to: Callable[..., Any],
) -> Callable[[Callable[Arguments, Returned]], Callable[Arguments, Returned]]:
    """Give a public function R's argument rules.

    `forwards_to` lists the functions that receive its `**kwargs`, whose names it then accepts too. A function with
    `**kwargs` that lists none gets unknown names as they were written.
    """

    def decorate(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
        own = argument_names(function)
        forwarded = [name for target in forwards_to for name in argument_names(target)]
        exact = {*own, *forwarded}
        takes_any = not forwards_to and bool(function.__code__.co_flags & inspect.CO_VARKEYWORDS)

        # As in R, a name that follows `...` must be written in full.
        has_dots = takes_any and bool(function.__code__.co_flags & inspect.CO_VARARGS)
        flags = {name for target in (function, *forwards_to) for name in _flag_names(target)}

        def resolved(keywords: dict[str, Any]) -> dict[str, Any]:
            named: dict[str, Any] = {}
            for given, value in keywords.items():
                passes = has_dots or (
                    takes_any and not any(name.startswith(python_name(given)) for name in own if name not in keywords)
                )
                name = given if passes else full_name(given, own, forwarded, keywords, function.__name__)
                if name in named:
                    raise InputError(f"{function.__name__}: the argument '{name}' is given twice.")
                named[name] = value
            return named

        @functools.wraps(function)
        def call(*args: Arguments.args, **keywords: Arguments.kwargs) -> Returned:
            named: Any = keywords if exact.issuperset(keywords) else resolved(keywords)
            for name, value in (*zip(own, args, strict=False), *named.items()) if flags else ():
                if isinstance(value, str) and name in flags:
                    raise InputError(f"{function.__name__}: {name} must be True or False, not the text {value!r}.")
            return function(*args, **named)

        return call

    return decorate


def as_count(value: Any, argument: str, least: int = 1) -> int:
    """A whole number, which R scripts also write as `1e4`."""
    try:
        count = int(value) if isinstance(value, float) and value.is_integer() else operator.index(value)
    except TypeError:
        count = least - 1
    if count < least:
        raise InputError(f"{argument} must be a whole number of at least {least}, not {value!r}.")
    return count


def as_names(given: str | Iterable[str], argument: str) -> list[str]:
    """One name or several, since R has no string that is not a vector."""
    return [given] if isinstance(given, str) else list(of_type(given, Iterable, argument, "a name or a list of names"))


def as_path(given: str | PathLike[str]) -> Path:
    return Path(of_type(given, str | PathLike, "path", "the name of a file")).expanduser()
