"""The library's errors and warnings as single lines that speak of options."""

from typing import Any

import click

from pyuima.doubts import Doubt
from pyuima.errors import InputError, Setting
from pyuima.io.sources import FileError

#: The flags that are not spelled as the library's options are.
FLAGS = {"columns": "--column", "dayfirst": "--dayfirst or --monthfirst", "time": "--time or --no-time"}


def tell(kind: str, message: str) -> None:
    click.echo(f"{kind}: {' '.join(message.split())}", err=True)


def as_flag(setting: Setting) -> str:
    return f"{FLAGS.get(setting.option, '--' + setting.option.replace('_', '-'))} {setting.value}".rstrip()


def show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    tell("Warning", Doubt.behind(message).worded(as_flag))


def error_text(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    text = error.worded(as_flag) if isinstance(error, InputError) else str(error)
    if isinstance(error, FileError) and error.option and (flag := as_flag(Setting(error.option, "", ""))) not in text:
        text += f" ({flag})"
    # A formula's error goes on to point at the place, which one line cannot do.
    return " ".join(line for line in text.splitlines() if line.strip(" ^"))
