"""Python's values as strict JSON, which has no NaN and no infinity."""

import math
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from pyuima.arrays import Array
from pyuima.errors import InputError
from pyuima.laws.families.from_scipy import ScipyLaw

#: An object of the file.
Record: TypeAlias = dict[str, Any]


def plain(value: Any, name: str) -> Any:
    """`value` in JSON's types, with null for NaN and R's "Inf" for infinity. A refusal calls it `name`."""
    value = value._asdict() if hasattr(value, "_asdict") else value
    if isinstance(value, Mapping | pd.Series):
        return {str(key): plain(entry, str(key)) for key, entry in value.items()}
    if isinstance(value, np.ndarray | np.generic | pd.Index):
        is_finite = value.dtype.kind in "biuf" and np.isfinite(value).all()
        return value.tolist() if is_finite else plain(value.tolist(), name)
    if isinstance(value, list | tuple | range | set):
        return [plain(entry, name) for entry in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else "Inf" if value > 0 else "-Inf"
    if value is None or isinstance(value, str | int | float):
        return value
    if hasattr(getattr(value, "dist", None), "rvs"):
        return {"scipy": value.dist.name, "arguments": plain(ScipyLaw(value).arguments, name)}
    raise InputError(f"'{name}' cannot be saved: it holds a {type(value).__name__}, which JSON cannot.")


def numbers(stored: Any) -> Array:
    """NumPy reads null as NaN and "Inf" as infinity."""
    return np.array(stored, float)


def thawed(stored: Any) -> Any:
    """A stored value, with any distribution of scipy's in it frozen again."""
    if not isinstance(stored, dict):
        return stored
    if stored.keys() != {"scipy", "arguments"}:
        return {key: thawed(entry) for key, entry in stored.items()}
    from scipy import stats

    if not isinstance(law := vars(stats).get(stored["scipy"]), stats.rv_continuous | stats.rv_discrete):
        raise InputError(f"scipy has no distribution '{stored['scipy']}'.")
    arguments = stored["arguments"].items()
    return law(**{key: numbers(entry)[()] if isinstance(entry, str) else entry for key, entry in arguments})


def present(record: Record) -> Record:
    """The entries that are not None."""
    return {key: value for key, value in record.items() if value is not None}
