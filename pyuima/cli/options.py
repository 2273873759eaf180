"""Options that several commands share, and their meaning."""

import re
from fractions import Fraction
from pathlib import Path
from typing import Annotated

import typer

from pyuima.errors import InputError
from pyuima.model.define import setModel
from pyuima.model.model import Model
from pyuima.model.named import NAMED_MODELS

MODEL_NAMES = ", ".join(NAMED_MODELS)


def number(text: str) -> float:
    """A decimal, or a fraction such as 1/252."""
    try:
        return float(Fraction(text) if "/" in text else text)
    except (ValueError, ArithmeticError):
        raise typer.BadParameter(f"{text!r} is not a number such as 0.25 or 1/252.") from None


def _pairs(flag: str, purpose: str, *others: str) -> object:
    return typer.Option(flag, *others, metavar="NAME=VALUE", help=f"{purpose} Repeat it, or separate by commas.")


Drift = Annotated[list[str] | None, typer.Option(metavar="TEXT", help='A drift, such as "a*(b-x)"; one per equation.')]
Diffusion = Annotated[list[str] | None, typer.Option(metavar="TEXT", help='A diffusion, such as "s*sqrt(x)".')]
States = Annotated[list[str] | None, typer.Option("--state", metavar="NAME", help="The state in those, if not x.")]
Parameters = Annotated[list[str] | None, _pairs("--parameter", "A parameter's value.", "-p")]
Start = Annotated[list[str] | None, _pairs("--start", "Where the search starts.")]
Lower = Annotated[list[str] | None, _pairs("--lower", "A lower bound.")]
Upper = Annotated[list[str] | None, _pairs("--upper", "An upper bound.")]
Fixed = Annotated[list[str] | None, _pairs("--fixed", "A value to hold.")]
Force = Annotated[bool, typer.Option("--force", help="Replace output files that exist.")]


def listed(texts: list[str] | None) -> list[str]:
    """The entries of an option that may be repeated or hold commas. Those within brackets, as in carma(2,1), stay."""
    return [entry.strip() for text in texts or () for entry in re.split(r",(?![^(]*\))", text) if entry.strip()]


def assignments(texts: list[str] | None, flag: str) -> dict[str, float]:
    entries = listed(texts)
    if faulty := [entry for entry in entries if entry.count("=") != 1]:
        raise typer.BadParameter(f"{faulty[0]!r} is not NAME=VALUE.", param_hint=flag)
    return {name.strip(): number(value) for name, value in (entry.split("=") for entry in entries)}


def laws(texts: list[str] | None) -> dict[str, str]:
    """The law of each random parameter, from NAME or NAME=LAW."""
    return {name.strip(): law.strip() or "normal" for name, _, law in (entry.partition("=") for entry in listed(texts))}


def typed_model(
    drift: list[str] | None, diffusion: list[str] | None, states: list[str] | None, covariates: list[str] | None = None
) -> Model | None:
    if not (drift or diffusion):
        if covariates:
            raise InputError("--covariate names a column that --drift or --diffusion uses, but neither is given.")
        return None
    blank = ["0"] * len(drift or diffusion or ())
    return setModel(
        drift or blank, diffusion or blank, state_variable=listed(states) or None, covariates=listed(covariates)
    )


def require_writable(path: Path | None, force: bool, source: Path | None = None) -> None:
    """Refuse an output before the work that would fill it."""
    if path is None:
        return
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: {'it is a folder' if path.is_dir() else 'its folder does not exist'}.")
    if source and path.exists() and source.exists() and path.samefile(source):
        raise InputError(f"{path} is the input file. Choose another name.")
    if path.exists() and not force:
        raise InputError(f"{path} exists. Choose another name, or give --force.")
