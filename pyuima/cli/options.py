"""Options that several commands share, and their meaning."""

import math
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click

from pyuima.errors import InputError
from pyuima.model.define import setModel
from pyuima.model.model import Model
from pyuima.model.named import NAMED_MODELS
from pyuima.rlang.numbers import read_number

Command = TypeVar("Command", bound=Callable[..., Any])

MODEL_NAMES = ", ".join(NAMED_MODELS)
COUNT, FILE = click.IntRange(min=1), click.Path(path_type=Path)


def number(text: str) -> float:
    if math.isnan(value := read_number(text)):
        raise click.BadParameter(f"{text!r} is not a number such as 0.25 or 1/252.")
    return value


def listed(texts: Sequence[str]) -> list[str]:
    """The entries of an option that may be repeated or hold commas. Those within brackets, as in carma(2,1), stay."""
    return [entry.strip() for text in texts for entry in re.split(r",(?![^(]*\))", text) if entry.strip()]


def assignments(texts: Sequence[str]) -> dict[str, float]:
    if faulty := [entry for entry in listed(texts) if entry.count("=") != 1]:
        raise click.BadParameter(f"{faulty[0]!r} is not NAME=VALUE.")
    return {name.strip(): number(value) for name, value in (entry.split("=") for entry in listed(texts))}


def option(usage: str, purpose: str, **settings: Any) -> Callable[[Command], Command]:
    """An option as its help shows it: "--steps -n N" takes a value, and "--log" is a switch."""
    *flags, value = usage.split()
    if value.startswith("-"):
        return click.option(*flags, value, help=purpose, is_flag=True, **settings)
    return click.option(*flags, metavar=value, help=purpose, **settings)


def repeated(usage: str, purpose: str, read: Callable[[Sequence[str]], object] = list) -> Callable[[Command], Command]:
    return option(usage, purpose, multiple=True, callback=lambda context, parameter, texts: read(texts))


def values(flags: str, purpose: str) -> Callable[[Command], Command]:
    return repeated(f"{flags} NAME=VALUE", f"{purpose} Repeat it, or separate by commas.", assignments)


drift = repeated("--drift TEXT", 'A drift, such as "a*(b-x)"; one per equation.')
diffusion = repeated("--diffusion TEXT", 'A diffusion, such as "s*sqrt(x)".')
state = repeated("--state NAME", "The state in those, if not x.", listed)
force = option("--force", "Replace output files that exist.")


def typed_model(
    drift: list[str], diffusion: list[str], states: list[str], covariates: Sequence[str] = ()
) -> Model | None:
    if blank := ["0"] * len(drift or diffusion):
        return setModel(drift or blank, diffusion or blank, state_variable=states or None, covariates=covariates)
    if covariates:
        raise InputError("--covariate names a column that --drift or --diffusion uses, but neither is given.")
    return None


def require_writable(path: Path | None, force: bool, source: Path | None = None) -> None:
    """Refuse an output before the work that would fill it."""
    if path is None:
        return
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: {'it is a folder' if path.is_dir() else 'its folder does not exist'}.")
    if source and path.exists() and source.exists() and path.samefile(source):
        raise InputError(f"{path} exists, and is the input file. Choose another name.")
    if path.exists() and not force:
        raise InputError(f"{path} exists. Choose another name, or give --force.")
