"""`saveJSON` and `loadJSON`."""

import json
import os
import uuid
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from pyuima.errors import InputError, PyuimaWarning
from pyuima.estimation.fit import Fit
from pyuima.inputs import FilePath, UserFunctions
from pyuima.io.sources import FileError
from pyuima.model.model import Model
from pyuima.model.yuima import Yuima, setYuima
from pyuima.rlang.arguments import as_path, r_function
from pyuima.rlang.random import own_stream
from pyuima.storage.data import data_record, read_data
from pyuima.storage.fits import fit_record, model_before, read_fit
from pyuima.storage.models import for_one_path, model_record, python_functions, read_model, require_same
from pyuima.storage.values import Record, plain

#: A change that an earlier release would misread takes the next version, and the files of every earlier one still load.
FORMAT, VERSION = "pyuima", 1
#: What reading raises where an entry is missing or has the wrong type or shape.
DAMAGE = (LookupError, TypeError, ValueError, AttributeError, OverflowError, RecursionError)


@r_function()
def saveJSON(object: Model | Fit, path: FilePath, overwrite: bool = False) -> None:
    """Save a model, or a fit with its model and data, as a JSON file that every later release can load.

    The text is read back before it is written, and the file appears whole or not at all.

    Args:
        object: A model, or the fit of any estimator.
        path: The file to write.
        overwrite: Whether to replace a file that exists.

    Returns:
        None.

    Example:
        >>> import tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     saveJSON(setModel("-k*x", "s"), f"{folder}/model.json")
        ...     loadJSON(f"{folder}/model.json").parameter.all
        ['k', 's']
    """
    if not isinstance(object, Model | Fit):
        hint = " Save its .model." if isinstance(object, Yuima) else ""
        raise InputError(f"saveJSON saves a model or a fit, not a {type(object).__name__}.{hint}")
    target = as_path(path).resolve()
    if target.exists() and not overwrite:
        raise FileError(f"{path} exists. Give overwrite=True to replace it.", "overwrite")
    text = _text(object)
    draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("x", encoding="utf-8") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise FileError(f"Cannot write {path}: {error.strerror}.") from None
    finally:
        if draft.exists():
            draft.unlink()


@r_function()
def loadJSON(path: FilePath, functions: UserFunctions | None = None) -> Model | Fit:
    """Load a model or a fit that `saveJSON` wrote. Formulas are parsed, and nothing in the file is run.

    Args:
        path: The file.
        functions: The Python functions that the model's formulas call, if any, by name as in `setModel`.

    Returns:
        The model, or the fit, which `summary`, `confint`, `predict` and the other verbs take.

    Example:
        >>> import tempfile
        >>> fit = fitModel("gbm", setData(data("SPX500"), delta=1 / 252))
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     saveJSON(fit, f"{folder}/fit.json")
        ...     coef(loadJSON(f"{folder}/fit.json")).equals(coef(fit))
        True
    """
    try:
        document = json.loads(as_path(path).read_bytes())
    except OSError as error:
        raise FileError(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise FileError(f"{path} is damaged, or is not JSON: {error}.") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise FileError(f"{path} is JSON, but saveJSON did not write it.")
    if (found := document.get("version")) != VERSION:
        advice = " Upgrade pyuima." if isinstance(found, int) and found > VERSION else ""
        raise FileError(f"{path} has version {found} of the format, and this release reads up to {VERSION}.{advice}")
    try:
        return _read(document, functions or {})
    except InputError as error:
        raise FileError(f"Cannot load {path}. {error}") from error
    except DAMAGE as error:
        fault = f"it has no entry {error}" if isinstance(error, KeyError) else error
        raise FileError(f"{path} is damaged: {fault}.") from error


def _text(saved: Model | Fit) -> str:
    """The file's text, with a line for each part. It is checked by loading it."""
    if isinstance(saved, Fit):
        model = for_one_path(model_before(saved), [block.names[0] for block in saved.data.covariates])
        parts = {"fit": fit_record(saved), "data": data_record(saved.data)}
    else:
        model, parts = for_one_path(saved, []), {}
    heading = {"format": FORMAT, "version": VERSION, "model": model_record(model)}
    document, functions = plain(heading | parts, "object"), python_functions(model)
    try:
        with _quietly():
            require_same(model, read_model(document["model"], functions))
        _read(document, functions)
    except DAMAGE as error:
        raise InputError(f"This cannot be saved, because the file would not load. {error}") from error
    lines = (f'"{name}": {json.dumps(part, allow_nan=False)}' for name, part in document.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


@contextmanager
def _quietly() -> Iterator[None]:
    """The warnings were given when the model was made and fitted, and the user's random numbers are left alone."""
    with warnings.catch_warnings(action="ignore", category=PyuimaWarning), own_stream(0):
        yield


def _read(document: Record, functions: UserFunctions) -> Model | Fit:
    with _quietly():
        model = read_model(document["model"], functions)
        return read_fit(document["fit"], setYuima(read_data(document["data"]), model)) if "fit" in document else model
