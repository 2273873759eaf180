"""`pyuima fit`: from a file to ranked models, residual checks and a forecast."""

import json
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd
import typer

from pyuima.cli import options
from pyuima.cli.analysis import analyse, model_of
from pyuima.cli.report import picture_format, report_json, report_text, save_picture
from pyuima.errors import DataError, DataWarning, InputError, choose, quoted, warn
from pyuima.families.family import DataKind, family_of
from pyuima.families.hidden.states import filterStates
from pyuima.fitting.fit_model import ESTIMATORS
from pyuima.io.reading import inspect_file
from pyuima.io.report import Reading
from pyuima.io.sources import FileError
from pyuima.io.writing import write_csv
from pyuima.model.model import Model
from pyuima.model.named import named_entry
from pyuima.observations.data import Data
from pyuima.observations.panel_intake import setPanel
from pyuima.observations.trading import clock_name
from pyuima.observations.units import time_text
from pyuima.rlang.random import set_seed


def _text(purpose: str, metavar: str = "NAME", *flags: str) -> Any:
    return typer.Option(*flags, metavar=metavar, help=purpose)


def _number(purpose: str, metavar: str) -> Any:
    return typer.Option(parser=options.number, metavar=metavar, help=purpose)


def _rows(purpose: str) -> Any:
    return typer.Option(min=1, metavar="ROWS", help=purpose)


Texts = list[str] | None


def fit(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A CSV, TSV or xlsx file.")],
    model: Annotated[Texts, _text(f"One or several of {options.MODEL_NAMES}.", "NAME", "--model", "-m")] = None,
    drift: options.Drift = None,
    diffusion: options.Diffusion = None,
    state: options.States = None,
    estimator: Annotated[str, _text(f"{', '.join(ESTIMATORS)}; auto is the most accurate for the model.")] = "auto",
    noise: Annotated[bool, typer.Option("--noise", help="The values have normal errors, of unknown size tau.")] = False,
    start: options.Start = None,
    lower: options.Lower = None,
    upper: options.Upper = None,
    fixed: options.Fixed = None,
    column: Annotated[Texts, _text("A column of values; one per observed state.", "NAME", "--column", "-c")] = None,
    time: Annotated[Texts, _text("The column of times, if it is not found.")] = None,
    kind: Annotated[str | None, _text("The column that names each event's kind, if it is not found.")] = None,
    subject: Annotated[
        str | None, _text("The column of subjects or tracks, if it is not found.", "NAME", "--id")
    ] = None,
    random: Annotated[Texts, _text("A parameter that varies between subjects; NAME=lognormal if not normal.")] = None,
    covariate: Annotated[Texts, _text("A column that --drift or --diffusion uses by name.")] = None,
    no_time: Annotated[bool, typer.Option("--no-time", help="No column holds times.")] = False,
    unit: Annotated[str | None, _text("The unit in which dates are counted, such as years.  [default: days]")] = None,
    clock: Annotated[str | None, _text("calendar, or trading.  [default: trading if weekends are skipped]")] = None,
    delta: Annotated[float | None, _number("Make every row one step, such as 1/252.", "STEP")] = None,
    log: Annotated[bool, typer.Option("--log", help="Fit the logarithms of the values.")] = False,
    holdout: Annotated[int | None, _rows("Leave out the last rows, and score the forecast on them.")] = None,
    ahead: Annotated[int | None, _rows("Forecast so many rows.")] = None,
    horizon: Annotated[float | None, _number("Forecast for so long, in the unit of time.", "TIME")] = None,
    seed: Annotated[int, _text("The seed of simulated forecasts.", "N")] = 1,
    plot: Annotated[Path | None, _text("Draw the forecast and the residuals: .png, .svg or .pdf.", "FILE")] = None,
    output: Annotated[Path | None, _text("Write the forecast as CSV.", "FILE", "--output", "-o")] = None,
    states: Annotated[Path | None, _text("Write the hidden states as CSV.", "FILE")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON in place of text.")] = False,
    force: options.Force = False,
    date_format: Annotated[str | None, _text("Such as %d.%m.%Y; or serial, unix or number.", "FORMAT")] = None,
    dayfirst: Annotated[bool | None, typer.Option("--dayfirst/--monthfirst", help="How to read 01/02/2024.")] = None,
    decimal: Annotated[str | None, _text("The decimal mark: . or ,", "MARK")] = None,
    delimiter: Annotated[str | None, _text("The character between cells.", "MARK")] = None,
    missing: Annotated[Texts, _text("A further text for a missing value, such as -999.", "TEXT")] = None,
    encoding: Annotated[str, _text("The encoding of a text file.")] = "utf-8-sig",
    sheet: Annotated[str | None, _text("The sheet of a workbook.")] = None,
) -> None:
    """Fit models to a file's series, rank them, check the best one's residuals, and forecast."""
    models = _models(options.listed(model), options.typed_model(drift, diffusion, state, covariate))
    choose(ESTIMATORS, estimator, "--estimator")
    given = {"start": start, "lower": lower, "upper": upper, "fixed": fixed}
    values = {name: options.assignments(texts, f"--{name}") for name, texts in given.items()}
    if sum(extent is not None for extent in (holdout, ahead, horizon)) > 1:
        raise InputError("Give only one of --holdout, --ahead and --horizon.")
    targets = {"--plot": plot, "--output": output, "--states": states}
    for flag, path in targets.items():
        options.require_writable(path, force, file)
        if path and (other := next(own for own in targets if targets[own] == path)) != flag:
            raise InputError(f"{other} and {flag} name the same file.")
    if plot:
        picture_format(plot)

    spelling: dict[str, Any] = {
        "date_format": date_format,
        "dayfirst": dayfirst,
        "decimal": decimal,
        "delimiter": delimiter,
    }
    layout: dict[str, Any] = {
        "time": False if no_time else time,
        "missing": missing or (),
        "encoding": encoding,
        "sheet": sheet,
    }
    made = {label: model_of(model) for label, model in models.items()}
    reads = _data_kind(
        made, {"--delta": delta is not None, "--log": log, "--no-time": no_time, "--id": bool(subject)}, kind
    )
    columns = column and list(dict.fromkeys([*column, *options.listed(covariate)]))
    found = _read(file, columns, reads, made, {**layout, **spelling, "id": kind or subject})
    series = _logarithms(found, options.listed(covariate)) if log else found.series
    timing = {"unit": unit, "clock": clock_name(clock)} | ({} if delta is None else {"delta": delta})
    if reads.has_values and found.id is not None and (subject or not _suits_as_series(found, made)):
        data = setPanel(series, found.id, delta=delta, unit=unit, clock=clock_name(clock) or "calendar")
    else:
        data = reads.make(series, **timing)
    _require_series_for(made, data)
    if states and not noise and all(len(data.names) >= own.equation_number for own in made.values()):
        raise InputError("--states needs a model with hidden states. Give --noise, or fewer columns than equations.")
    if unit and delta is None and series.index.dtype.kind not in "mM":
        advice = "If they stand for dates, give --date-format serial or unix."
        warn(f"The times are plain numbers, so they are taken to count {unit} as they stand. {advice}", DataWarning)
    set_seed(seed)
    wants_forecast = any(option is not None for option in (ahead, horizon, plot, output))
    extent = {"n_ahead": ahead, "horizon": horizon} if wants_forecast else None
    analysis = analyse(data, models, estimator, values, holdout, extent, noise, options.laws(random))

    typer.echo(json.dumps(report_json(analysis), indent=2) if as_json else report_text(analysis))
    if plot:
        save_picture(analysis, plot)
    if output:
        write_csv(analysis.forecasts[analysis.best].table, output, overwrite=force)
    if states:
        best = next((own for own in analysis.fits.values() if own.model.kind.hidden_states(own.model)), None)
        write_csv(filterStates(best or analysis.fits[analysis.best]).table, states, overwrite=force)


def _models(names: list[str], typed: Model | None) -> dict[str, str | Model]:
    models: dict[str, str | Model] = {name: name for name in names if named_entry(name, "--model")}
    if typed is not None:
        models["typed"] = typed
    if not models:
        raise InputError(f"Give a --model ({options.MODEL_NAMES}), or --drift and --diffusion.")
    return models


def _data_kind(models: dict[str, Model], series_options: dict[str, bool], kind: str | None) -> DataKind:
    kinds = {label: family_of(model).reads for label, model in models.items()}
    if len(set(kinds.values())) > 1:
        wanted = "; ".join(f"'{label}' takes {own.title.lower()}" for label, own in kinds.items())
        raise InputError(f"These models do not take the same data: {wanted}.")
    label, reads = kinds.popitem()
    spare = {"--kind": kind is not None} if reads.has_values else series_options
    if given := [flag for flag, is_given in spare.items() if is_given]:
        raise InputError(f"{given[0]} does not apply to '{label}', which takes {reads.title.lower()}.")
    return reads


def _read(file: Path, columns: Texts, reads: DataKind, models: dict[str, Model], settings: dict[str, Any]) -> Reading:
    """Data that need no values are the times alone, unless columns are chosen or are named as a model's states."""
    if not (reads.has_values or columns):
        found = inspect_file(file, False, **settings)
        if not found.time:
            raise FileError(f"No column of times was found among {quoted(found.columns)}.", "time")
        if not any(name in found.columns for model in models.values() for name in model.state_variable):
            return found
    return inspect_file(file, columns, **settings)


def _suits_as_series(found: Reading, models: dict[str, Model]) -> bool:
    """Whether a long table's names, such as tickers, are those of the models' equations and not of subjects."""
    labels = found.series[found.id]
    counts = {model.equation_number for model in models.values()}
    return labels.dtype.kind not in "iuf" and found.series.shape[1] == 2 and counts == {labels.nunique()}


def _logarithms(found: Reading, covariates: list[str]) -> pd.DataFrame:
    table = found.series.to_frame() if found.series.ndim == 1 else found.series.copy()
    names = [name for name in table.select_dtypes("number") if name not in (found.id, *covariates)]
    for name in names:
        if len(faulty := table[name][table[name] <= 0]):
            where = time_text(faulty.index[0])
            raise DataError(f"--log needs positive values, but '{name}' is {faulty.iloc[0]:g} at {where}.")
        table[name] = np.log(table[name])
    return table.rename(columns={name: f"log {name}" for name in names})


def _require_series_for(models: dict[str, Model], data: Data) -> None:
    for label, model in models.items():
        names = data.with_covariates(model.covariates).names
        if len(names) not in (counts := model.kind.series_counts(model)):
            count = " or ".join(map(str, counts)) if len(counts) < 3 else f"{counts[0]} to {counts[-1]}"
            held = quoted(names[:12]) + ", ..." * (len(names) > 12)
            raise FileError(f"The model '{label}' takes {count} series, and there are {len(names)}: {held}.", "columns")
