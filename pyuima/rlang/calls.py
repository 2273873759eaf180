"""The user's call, spelled as R's summaries print it."""

import ast
import functools
import inspect
import itertools
import linecache
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import CodeType
from typing import Any

from pyuima.errors import user_frame
from pyuima.rlang.arguments import argument_names

# R's deparser starts a new line after the argument that passes this column.
LINE_CUTOFF = 60
R_CONSTANTS = {"True": "TRUE", "False": "FALSE", "None": "NULL"}


@dataclass(frozen=True, eq=False, repr=False)
class RecordedCall:
    """A call that can be printed, and made again on other data."""

    function: Callable[..., Any]
    #: By name, without the first.
    arguments: dict[str, Any]
    text: str

    @classmethod
    def of(cls, function: Callable[..., Any], arguments: Mapping[str, Any]) -> "RecordedCall":
        """The running call of `function`, whose `arguments` are its `locals()` on entry."""
        kept = {}
        for name, parameter in itertools.islice(_signature(function).parameters.items(), 1, None):
            value = arguments[name]
            if parameter.kind is parameter.VAR_KEYWORD:
                kept.update(value)
            elif value is not parameter.default:
                kept[name] = dict(value) if isinstance(value, dict) else value
        return cls(function, kept, written_call(function, arguments))

    def again(self, first: Any, **changes: Any) -> Any:
        return self.function(first, **(self.arguments | changes))

    def __repr__(self) -> str:
        return self.text


def written_call(function: Callable[..., Any], arguments: Mapping[str, Any]) -> str:
    """The running call of `function`: as the user wrote it where the source can be had, else from `arguments`."""
    frame = user_frame()[0]
    return _call_in_source(function, frame.f_code, frame.f_code.co_filename, frame.f_lasti) or _layout(
        function.__name__, [f"{name} = {text}" for name, text in _describe(function, arguments).items()]
    )


@functools.lru_cache(maxsize=256)
def _call_in_source(function: Callable[..., Any], code: CodeType, file: str, offset: int) -> str | None:
    first, last, start, end = next(itertools.islice(code.co_positions(), offset // 2, None))
    lines = [linecache.getline(file, number).encode() for number in range(first or 0, (last or 0) + 1)]
    lines[-1] = lines[-1][:end]
    try:
        call = ast.parse(b"".join(lines)[start:].decode(), mode="eval").body
    except (SyntaxError, ValueError):
        return None
    if not isinstance(call, ast.Call) or ast.unparse(call.func).rpartition(".")[2] != function.__name__:
        return None
    names = argument_names(function)
    written = [*zip(names, call.args, strict=False), *((keyword.arg, keyword.value) for keyword in call.keywords)]
    written.sort(
        key=lambda pair: next((i for i, name in enumerate(names) if name.startswith(pair[0] or "*")), len(names))
    )
    texts = [
        (name, _r_constant(node.value) if isinstance(node, ast.Constant) else ast.unparse(node))
        for name, node in written
    ]
    return _layout(function.__name__, [f"{name} = {text}" if name else f"**{text}" for name, text in texts])


def _r_constant(value: object) -> str:
    return f'"{value}"' if isinstance(value, str) else R_CONSTANTS.get(str(value), str(value))


_signature = functools.cache(inspect.signature)


def _describe(function: Callable[..., Any], arguments: Mapping[str, Any]) -> dict[str, str]:
    """Simple values that differ from their defaults stand for themselves, and other objects for their argument."""
    texts = {}
    for name, parameter in _signature(function).parameters.items():
        value = arguments.get(name, parameter.default)
        if isinstance(value, str | int | float):
            if value != parameter.default:
                texts[name] = _r_constant(value)
        elif value is not parameter.default and parameter.kind is not parameter.VAR_KEYWORD:
            texts[name] = name
    return texts


def _layout(name: str, arguments: list[str]) -> str:
    lines = [f"{name}("]
    for argument in arguments:
        if len(lines[-1]) > LINE_CUTOFF:
            lines.append("    ")
        lines[-1] += f"{argument}, "
    return "\n".join(lines).removesuffix(", ") + ")"
