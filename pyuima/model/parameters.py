"""Users' lists of parameter values, matched to a model's names."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from pyuima.arrays import Array
from pyuima.errors import ParameterError, quoted, suggestion
from pyuima.model.model import Model
from pyuima.model.slips import likely_slips
from pyuima.rlang.arguments import python_name


def by_name(given: Any, names: Sequence[str], argument: str, *, ignore_others: bool = False) -> dict[str, Any]:
    """The entries of a dict or Series under the model's spelling of `names`: `lambda_` finds `lambda`.

    An array `beta` gives the values of `beta[1]`, `beta[2]`, ..., where those are the names.
    """
    if given is None or (not hasattr(given, "items") and np.size(given) == 0):
        return {}
    if not hasattr(given, "items"):
        raise ParameterError(
            f"{argument} must give values by name, as in dict({', '.join(f'{n}=...' for n in names)})."
        )
    entries = {}
    for key, value in given.items():
        name = key if key in names else next((n for n in names if python_name(n) == python_name(str(key))), None)
        if name is not None:
            entries[name] = value
        elif parts := [n for n in names if n.startswith(f"{key}[")]:
            if np.size(value) not in (1, len(parts)):
                raise ParameterError(f"{argument} gives {np.size(value)} values for '{key}', which has {len(parts)}.")
            entries.update(zip(parts, np.resize(value, len(parts)), strict=True))
        elif not ignore_others:
            raise ParameterError(f"{argument} has '{key}', which is not a parameter. {suggestion(str(key), names)}")
    return entries


def named_values(
    given: Any, names: Sequence[str], argument: str, *, ignore_others: bool = False, infinite: bool = False
) -> dict[str, float]:
    """`by_name`, for values that must be single numbers; finite ones unless `infinite`."""
    values = by_name(given, names, argument, ignore_others=ignore_others)
    for name, value in values.items():
        try:
            number = float(value if isinstance(value, int | float) else np.asarray(value, dtype=float).item())
        except (TypeError, ValueError):
            number = math.nan
        if math.isnan(number) or (math.isinf(number) and not infinite):
            raise ParameterError(f"{argument} gives {value!r} for '{name}', which needs one finite number.")
        values[name] = number
    return values


def parameter_vector(model: Model, given: Any, argument: str, names: Sequence[str] | None = None) -> Array:
    """A value for each of `names`, by default `model.names`. Others are ignored: one list may serve many models."""
    names = model.names if names is None else names
    values = named_values(given, names, argument, ignore_others=True)
    if missing := [name for name in names if name not in values]:
        raise ParameterError(_missing_message(model, missing, given if hasattr(given, "items") else {}, argument))
    return np.array([values[name] for name in names])


def _missing_message(model: Model, missing: list[str], given: Mapping[Any, Any], argument: str) -> str:
    parts = " and the ".join(part for part, names in model.uses if set(names) & set(missing)) or "formulas"
    spare = [str(key) for key, _ in given.items() if key not in model.all_names]
    nearest = suggestion(missing[0], spare)
    hint = f" It has {nearest.removeprefix('Did you mean ')[:-1]}: is that misspelt?" if nearest.endswith("?") else ""
    slips = "".join(f" {slip}" for name, slip in likely_slips(model).items() if name in missing)
    return f"{argument} has no value for {quoted(missing)}, used in the {parts}.{slips or hint}"
