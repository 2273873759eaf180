"""The library's errors and warnings as single lines that speak of options."""

from typing import Any

import typer

from pyuima.doubts import Doubt, Setting
from pyuima.io.sources import FileError

#: The flags for the reader's arguments, where they are not spelled alike.
FLAGS = {"columns": "--column", "dayfirst": "--dayfirst or --monthfirst", "time": "--time or --no-time"}
#: The advice of errors in Python's terms, and in the command line's.
REWORDINGS = {
    "give setData a delta": "give --delta",
    "method='exact'": "--method exact",
    " with dayfirst.": ".",
    "true_parameter": "--parameter",
    "overwrite=True": "--force",
}


def tell(kind: str, message: str) -> None:
    typer.echo(f"{kind}: {' '.join(message.split())}", err=True)


def as_flag(setting: Setting) -> str:
    return f"--{setting.option} {setting.value}".rstrip()


def show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    tell("Warning", Doubt.behind(message).worded(as_flag))


def error_text(error: Exception) -> str:
    # A formula's error goes on to point at the place, which one line cannot do.
    text = " ".join(line for line in str(error).splitlines() if line.strip(" ^"))
    if isinstance(error, FileError) and error.option:
        text += f" ({FLAGS.get(error.option, '--' + error.option.replace('_', '-'))})"
    for python, shell in REWORDINGS.items():
        text = text.replace(python, shell)
    return text
