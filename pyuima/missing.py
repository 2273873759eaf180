"""The functions of R yuima that pyuima lacks. Calling one says so, where Python would only say that it is undefined."""

from collections.abc import Callable
from typing import NoReturn

from pyuima.rlang.arguments import python_name

#: Each function that is lacking, by its Python name, with its topic.
MISSING: dict[str, str] = {}


def absence(name: str) -> str:
    return f"pyuima does not have yuima's {name}: it does not cover {MISSING[python_name(name)]}"


def _lacking(name: str, topic: str) -> Callable[..., NoReturn]:
    def refuse(*arguments: object, **named: object) -> NoReturn:
        raise NotImplementedError(f"{absence(name)}.")

    MISSING[name] = topic
    refuse.__name__ = refuse.__qualname__ = name
    refuse.__doc__ = f"{absence(name)}."
    return refuse
