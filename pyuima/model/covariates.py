"""Covariates: names in a model's formulas that stand for known functions of time.

Whatever handles coefficients that vary in time thus handles covariates. `driving.py` gives them their values.
"""

from __future__ import annotations

import functools
import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, is_dataclass, replace
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import sympy

from pyuima.arrays import Array
from pyuima.codegen.formula import symbol
from pyuima.codegen.user_functions import Callee, UserCall
from pyuima.errors import DataError, ModelError, one_of
from pyuima.inputs import Names
from pyuima.rlang.arguments import as_names

if TYPE_CHECKING:
    from pyuima.model.model import Model

Part = TypeVar("Part")

#: What a covariate does between two rows.
INTERPOLATIONS = ("held", "linear")
#: The kind of a panel's own time, which is a function of the time on the subjects' common axis.
OWN_TIME = "own time"
#: The share of a step by which its times may be off through rounding.
SLACK = 1e-9


@dataclass(frozen=True, eq=False)
class Course:
    """A function of time in pieces: from each of `times` it starts at one of `values`, with one of `slopes`.

    It is NaN before the first and after `end`.
    """

    times: Array
    values: Array
    slopes: Array
    end: float

    @functools.cached_property
    def digest(self) -> str:
        return hashlib.sha256(np.concatenate([self.times, self.values, self.slopes, [self.end]]).data).hexdigest()

    @functools.cached_property
    def _edges(self) -> Array:
        """A little before each piece, so that a time that rounding has lowered still finds its own."""
        gaps = np.diff(self.times, append=max(self.end, self.times[-1]))
        slack = 4 * np.spacing(abs(self.times)) + SLACK * np.minimum(gaps, np.append(gaps[0], gaps[:-1]))
        return np.append(self.times - slack, self.end + 2 * slack[-1] + 4 * np.spacing(abs(self.end)))

    @functools.cached_property
    def _pieces(self) -> Array:
        return np.pad([self.times, self.values, self.slopes], ((0, 0), (1, 1)), constant_values=np.nan)

    def piece(self, times: Any) -> Any:
        return self._edges.searchsorted(times, side="right")

    def followed_by(self, later: Course, time: float) -> Course:
        """This up to `time`, and from then on `later`, whose own times count from there."""
        old, first = self.times < time, max(int(later.piece(0.0)) - 1, 0)
        times = np.concatenate([self.times[old], [time], time + later.times[first + 1 :]])
        values = np.concatenate([self.values[old], [later(0.0)], later.values[first + 1 :]])
        return Course(times, values, np.append(self.slopes[old], later.slopes[first:]), time + later.end)

    def next_time(self, times: Any) -> Any:
        """Where the next piece begins, or infinity."""
        return np.append(self.times, [np.inf, np.inf])[self.piece(times)]

    def __call__(self, times: Any) -> Any:
        start, value, slope = self._pieces[:, self.piece(times)]
        return value + slope * np.maximum(times - start, 0)


class Covariate(Callee):
    """`kind` is one of `INTERPOLATIONS`, or `OWN_TIME`. `function` is None until the covariate has values."""

    def __new__(cls, name: str, kind: str, course: Course | None = None) -> Covariate:
        covariate = super().__new__(cls, name, course)  # type: ignore[arg-type]
        covariate.kind = kind
        return covariate

    def _hashable_content(self) -> tuple[Any, ...]:
        return (self.name, self.kind, self.function.digest if self.function else "")

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return Covariate, (self.name, self.kind, self.function)

    def evaluate(self, *arguments: Any) -> Any:
        if self.function is None:
            raise DataError(
                f"The covariate '{self.name}' has no values. Give the model data with such a column, by setYuima."
            )
        return self.function(*arguments)

    def slope(self, call: UserCall, position: int) -> sympy.Expr:
        if self.kind != "linear":
            return sympy.Integer(self.kind == OWN_TIME)
        slopes = self.function and replace(self.function, values=self.function.slopes, slopes=0 * self.function.slopes)
        return UserCall(Covariate(f"{self.name}'", "held", slopes), *call.args[1:])


def covariate_calls(given: Names | Mapping[str, str] | None, time: sympy.Symbol) -> dict[sympy.Symbol, sympy.Expr]:
    """What stands in the formulas for each of the names that the user gave as covariates."""
    names = [] if given is None else as_names(given, "covariates")
    kinds = given if isinstance(given, Mapping) else dict.fromkeys(names, "held")
    if time.name in kinds:
        raise ModelError(f"'{time}' is both a covariate and the time.")
    return {
        symbol(str(name)): UserCall(Covariate(str(name), one_of(INTERPOLATIONS, kind, f"covariates['{name}']")), time)
        for name, kind in kinds.items()
    }


def _expressions(part: Any) -> Iterator[Any]:
    if isinstance(part, sympy.Basic):
        yield part
    elif is_dataclass(part) or isinstance(part, tuple):
        for inner in part if isinstance(part, tuple) else (getattr(part, field.name) for field in fields(part)):
            yield from _expressions(inner)


def user_calls(model: Model) -> set[UserCall]:
    """The calls of the user's functions and of covariates, in any of the model's formulas."""
    return {call for expression in _expressions(model) for call in expression.atoms(UserCall)}


@functools.lru_cache(maxsize=256)
def calls_in(model: Model) -> dict[Covariate, sympy.Expr]:
    """The model's covariates by order of name, each with its call."""
    found = {call.args[0]: call for call in user_calls(model) if isinstance(call.args[0], Covariate)}
    return {covariate: found[covariate] for covariate in sorted(found, key=lambda covariate: covariate.name)}


def substituted(part: Part, rule: Mapping[Any, Any]) -> Part:
    """A model, or a part of one, with `rule` applied to all its formulas. The variables that it declares stay."""
    new: Any = part
    if isinstance(part, sympy.Basic):
        new = part.xreplace(rule)
    elif isinstance(part, tuple):
        entries = [substituted(entry, rule) for entry in part]
        new = part._make(entries) if hasattr(part, "_make") else tuple(entries)
    elif is_dataclass(part) and not isinstance(part, type):
        old = {field.name: getattr(part, field.name) for field in fields(part) if field.name != "time"}
        changes = {name: found for name, value in old.items() if (found := substituted(value, rule)) is not value}
        new = replace(part, **changes) if changes else part
    return part if new is part or new == part else new


def as_printed(model: Model) -> Model:
    """The model with plain names for its covariates."""
    calls = calls_in(model)
    return substituted(model, {call: symbol(own.name) for own, call in calls.items()}) if calls else model


def with_any_values(model: Model) -> Model:
    """The model with unrelated formulas in time for its covariates, to tell what holds whatever their values."""
    rule = {call: model.time * sympy.sin(k + 1 + model.time) for k, call in enumerate(calls_in(model).values())}
    return substituted(model, rule) if rule else model


def within(times: Any, lengths: Any, share: Any) -> Any:
    """The times a share of the way through some steps. They stop just short of the end, where a held value changes."""
    longest = (1 - 4 * SLACK) * lengths - 16 * np.spacing(abs(times) + lengths)
    return times + np.minimum(share * lengths, np.maximum(longest, 0))


def pieces(model: Model, times: Any, lengths: Any) -> Iterator[tuple[Any, Any]]:
    """Some steps cut at the covariates' rows, as times and lengths. A step that is used up has pieces of no length."""
    courses = [own.function for own in calls_in(model) if own.function and own.kind != OWN_TIME]
    while courses:
        following = np.min([course.next_time(times) for course in courses], axis=0)
        if not (is_cut := following < within(times, lengths, 1.0)).any():
            break
        own = np.where(is_cut, following - times, lengths)
        yield times, own
        times, lengths = np.where(is_cut, following, times), lengths - own
    yield times, lengths


def changing_within(model: Model, times: Array, lengths: Array) -> list[str]:
    """The covariates that leave, within some of these steps, the piece with which the step begins."""
    names = []
    for covariate in calls_in(model):
        if course := covariate.function:
            first, last = course.piece(times), course.piece(within(times, lengths, 1.0))
            turns = course.slopes if covariate.kind == "linear" else course.values
            turns_before = np.append([0, 0], np.cumsum(~np.isclose(turns[1:], turns[:-1], rtol=1e-9, atol=0)))
            if (turns_before.take(last, mode="clip") > turns_before[first]).any():
                names.append(covariate.name)
    return names


def steady(model: Model, times: Any, lengths: Any) -> bool:
    """Whether the drift and the diffusion keep one formula, free of time, within each of these steps."""
    if (held := _held_only(model)) is None or any(covariate.function is None for covariate in held):
        return False
    ends = within(times, lengths, 1.0) if held else times
    return all(np.all(covariate.function.piece(times) == covariate.function.piece(ends)) for covariate in held)


@functools.lru_cache(maxsize=256)
def _held_only(model: Model) -> list[Covariate] | None:
    """The held covariates of the drift and the diffusion, or None if time enters them in another way too."""
    formulas = sympy.Tuple(*model.drift, *model.diffusion)
    held = {own: call for own, call in calls_in(model).items() if own.kind == "held" and formulas.has(call)}
    return None if formulas.xreplace({call: sympy.Dummy() for call in held.values()}).has(model.time) else list(held)
