"""`pyuima simulate`: paths as CSV."""

from pathlib import Path

import click
import numpy as np
import pandas as pd

from pyuima.cli import options
from pyuima.cli.options import COUNT, number, option
from pyuima.errors import InputError
from pyuima.families.family import family_of
from pyuima.io.writing import csv_text, write_csv
from pyuima.model.named import named_entry
from pyuima.model.parameters import by_name, parameter_vector
from pyuima.rlang import generics

#: Where there is no exact scheme, this many of Euler's steps make one row.
UNSEEN_STEPS = 10


@click.command()
@option("name --model -m NAME", f"One of {options.MODEL_NAMES}.")
@options.drift
@options.diffusion
@options.state
@options.values("--parameter -p", "A parameter's value.")
@options.repeated("--xinit NUMBER", "The first state; one per equation.", options.listed)
@option("--steps -n N", "The number of steps.", type=COUNT, default=1000)
@option("--terminal TIME", "The last time.  [default: 1]", type=number)
@option("--delta STEP", "Or the step, such as 1/252.", type=number)
@option("--paths --nsim N", "The number of paths.", type=COUNT, default=1)
@option("--method NAME", "exact, milstein, tamed or euler; auto is exact where the model allows.", default="auto")
@option("--refine N", "Steps taken for each written.  [default: 10 where auto is euler]", type=COUNT)
@option("--seed N", "Makes the paths repeatable.", type=int)
@option("--output -o FILE", "Write to this file.", type=options.FILE)
@options.force
def simulate(
    name: str | None,
    drift: list[str],
    diffusion: list[str],
    state: list[str],
    parameter: dict[str, float],
    xinit: list[str],
    steps: int,
    terminal: float | None,
    delta: float | None,
    paths: int,
    method: str,
    refine: int | None,
    seed: int | None,
    output: Path | None,
    force: bool,
) -> None:
    """Simulate a model and write its paths as CSV. A named model has example values for what is left out."""
    options.require_writable(output, force)
    if terminal is not None and delta is not None:
        raise InputError("Give --terminal or --delta, not both.")
    entry, typed = None if name is None else named_entry(name, "--model"), options.typed_model(drift, diffusion, state)
    if (model := entry.model if entry else typed) is None or (entry and typed):
        raise InputError(f"Give either --model ({options.MODEL_NAMES}), or --drift and --diffusion.")
    values = dict(entry.example if entry else {}) | by_name(parameter, model.all_names, "--parameter")
    parameter_vector(model, values, "--parameter")
    if method == "auto":
        method = family_of(model).best_scheme(model)
        refine = refine or (1 if method == "exact" else UNSEEN_STEPS)
    start = list(map(number, xinit)) or (entry and entry.xinit)
    grid = {"Terminal": 1.0 if terminal is None else terminal} if delta is None else {"delta": delta}
    result = generics.simulate(
        model, paths, seed, xinit=start, true_parameter=values, method=method, refine=refine or 1, n=steps, **grid
    )
    if paths == 1:
        table = pd.DataFrame((path := result.data.blocks[0]).values, path.clock.times, model.state_variable)
    else:
        names = [f"{state}.{path + 1}" for path in range(paths) for state in model.state_variable]
        table = pd.DataFrame(np.hstack(result.paths), result.times, names)
    if output is None:
        click.echo(csv_text(table.rename_axis("time")).encode(), nl=False)
    else:
        write_csv(table.rename_axis("time"), output, overwrite=force)
