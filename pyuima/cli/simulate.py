"""`pyuima simulate`: paths as CSV."""

from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd
import typer

from pyuima.cli import options
from pyuima.errors import InputError
from pyuima.families.family import family_of
from pyuima.io.writing import csv_text, write_csv
from pyuima.model.model import Model
from pyuima.model.named import named_entry
from pyuima.model.parameters import by_name, parameter_vector
from pyuima.rlang import generics

#: Where there is no exact scheme, this many of Euler's steps make one row.
UNSEEN_STEPS = 10


def simulate(
    model: Annotated[
        str | None, typer.Option("--model", "-m", metavar="NAME", help=f"One of {options.MODEL_NAMES}.")
    ] = None,
    drift: options.Drift = None,
    diffusion: options.Diffusion = None,
    state: options.States = None,
    parameter: options.Parameters = None,
    xinit: Annotated[
        list[str] | None, typer.Option(metavar="NUMBER", help="The first state; one per equation.")
    ] = None,
    steps: Annotated[int, typer.Option("--steps", "-n", min=1, metavar="N", help="The number of steps.")] = 1000,
    terminal: Annotated[
        float | None, typer.Option(parser=options.number, metavar="TIME", help="The last time.  [default: 1]")
    ] = None,
    delta: Annotated[
        float | None, typer.Option(parser=options.number, metavar="STEP", help="Or the step, such as 1/252.")
    ] = None,
    paths: Annotated[int, typer.Option("--paths", "--nsim", min=1, metavar="N", help="The number of paths.")] = 1,
    method: Annotated[
        str, typer.Option(metavar="NAME", help="exact, milstein, tamed or euler; auto is exact where the model allows.")
    ] = "auto",
    refine: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Steps taken for each written.  [default: 10 where auto is euler]"),
    ] = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="Makes the paths repeatable.")] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write to this file.")] = None,
    force: options.Force = False,
) -> None:
    """Simulate a model and write its paths as CSV. A named model has example values for what is left out."""
    options.require_writable(output, force)
    if terminal is not None and delta is not None:
        raise InputError("Give --terminal or --delta, not both.")
    chosen, values, start = _model(model, options.typed_model(drift, diffusion, state))
    values |= by_name(options.assignments(parameter, "--parameter"), chosen.all_names, "--parameter")
    parameter_vector(chosen, values, "--parameter")
    if method == "auto":
        method = family_of(chosen).best_scheme(chosen)
        refine = refine or (1 if method == "exact" else UNSEEN_STEPS)
    result = generics.simulate(
        chosen,
        paths,
        seed,
        xinit=[options.number(text) for text in options.listed(xinit)] or start,
        true_parameter=values,
        method=method,
        refine=refine or 1,
        n=steps,
        **({"Terminal": 1.0 if terminal is None else terminal} if delta is None else {"delta": delta}),
    )
    table = _table(result, chosen.state_variable, paths)
    if output is None:
        typer.echo(csv_text(table), nl=False)
    else:
        write_csv(table, output, overwrite=force)


def _model(name: str | None, typed: Model | None) -> tuple[Model, dict[str, float], Any]:
    """The model, and the parameters and first state that it brings."""
    if typed is not None and name is None:
        return typed, {}, None
    if typed is not None or name is None:
        raise InputError(f"Give either --model ({options.MODEL_NAMES}), or --drift and --diffusion.")
    entry = named_entry(name, "--model")
    return entry.model, dict(entry.example), entry.xinit


def _table(result: Any, states: list[str], paths: int) -> pd.DataFrame:
    if paths == 1:
        observed = result.data.blocks[0]
        times, values, names = observed.clock.times, observed.values, states
    else:
        times, values = result.times, np.hstack(result.paths)
        names = [f"{state}.{path + 1}" for path in range(paths) for state in states]
    return pd.DataFrame(values, pd.Index(times, name="time"), names)
