"""Laws made of a user's own functions."""

import inspect
import keyword
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from pyuima.codegen.user_functions import Callee
from pyuima.errors import InputError, ModelError
from pyuima.laws.law import Law, Size, Values
from pyuima.laws.parametric import ParametricLaw
from pyuima.rlang import random


@dataclass(frozen=True)
class UserFunction:
    #: Named after its argument of `setLaw`. A `Callee` can be pickled even if it holds a lambda.
    callee: Callee
    #: Python's names for the arguments after the first.
    keywords: tuple[str, ...]

    @classmethod
    def of(cls, role: str, function: Callable[..., Any]) -> "UserFunction":
        try:
            _, *rest = inspect.signature(function).parameters.values()
        except (TypeError, ValueError):
            raise InputError(f"{role} must be a function of n or x and the parameters, not {function!r}.") from None
        wanted = (
            p for p in rest if p.kind is p.POSITIONAL_OR_KEYWORD or (p.kind is p.KEYWORD_ONLY and p.default is p.empty)
        )
        return cls(Callee(role, function), tuple(p.name for p in wanted))

    @property
    def names(self) -> list[str]:
        """`keywords` as a model spells them: `lambda_` is `lambda`."""
        return [name[:-1] if name.endswith("_") and keyword.iskeyword(name[:-1]) else name for name in self.keywords]

    def __call__(self, first: Any, values: dict[str, Any]) -> np.ndarray:
        keywords = {key: values[name] for key, name in zip(self.keywords, self.names, strict=True)}
        return np.asarray(self.callee.function(first, **keywords))


@dataclass(frozen=True, repr=False)
class UserDefinition(ParametricLaw):
    functions: tuple[UserFunction, ...]
    time_var: str

    def law(self, values: list[Any]) -> Law:
        return UserLaw(self, dict(zip(self.parameters, values, strict=True)), 1.0)

    def function(self, role: str) -> UserFunction:
        for function in self.functions:
            if function.callee.name == role:
                return function
        raise ModelError(f"This needs the law's '{role}', which setLaw was not given.")

    def __repr__(self) -> str:
        calls = (f"{function.callee.name}({', '.join(['.', *function.names])})" for function in self.functions)
        return f"setLaw({', '.join(calls)})"


@dataclass(frozen=True, eq=False)
class UserLaw(Law):
    name = "user-defined"
    definition: UserDefinition
    values: dict[str, Any]
    time: Values

    @property
    def dimension(self) -> int:
        return self.definition.dimension

    @property
    def point_shape(self) -> tuple[int, ...]:
        return (self.dimension,) if self.dimension > 1 else ()

    def draw(self, generator: Generator, size: Size) -> np.ndarray:
        # The user's sampler draws from R's stream, so that stream is made to follow `generator`.
        with random.own_stream(np.random.SeedSequence(generator.integers(2**32, size=4))):
            return self.draw_from_stream(size)

    def sample(self, count: int) -> np.ndarray:
        return self.draw_from_stream(count)

    def draw_from_stream(self, size: Size) -> np.ndarray:
        shape = np.broadcast_shapes(size)
        draws = self.time_by_time(shape, lambda time, places: self.draws_at(time, len(places)))
        return draws.reshape(shape + self.point_shape)

    def draws_at(self, time: float, count: int) -> np.ndarray:
        # Samplers give d x n or n x d. Asking for one more where n = d tells which.
        asked = count + (count == self.dimension > 1)
        draws = self.call("rng", asked, time).astype(float)
        if self.dimension == 1 and draws.size == asked:
            return draws.ravel()
        if draws.shape not in ((asked, self.dimension), (self.dimension, asked)):
            raise ModelError(f"rng returned shape {draws.shape} for n={asked}, but the law has dim={self.dimension}.")
        return (draws if len(draws) == asked else draws.T)[:count]

    def log_density_inside(self, x: np.ndarray) -> Values:
        return np.log(self.evaluate("density", x))

    def cdf(self, q: ArrayLike) -> np.ndarray:
        return self.evaluate("cdf", q)

    def quantile(self, p: ArrayLike) -> np.ndarray:
        return self.evaluate("quant", p)

    def characteristic(self, u: Values) -> np.ndarray:
        return self.evaluate("characteristic", u)

    def over(self, step: Values) -> Law:
        time_var = self.definition.time_var
        timeless = [f.callee.name for f in self.definition.functions if time_var not in f.names]
        if timeless and np.any(step != 1):
            raise ModelError(
                f"An increment's law depends on the step, so setLaw's {timeless[0]} needs an argument '{time_var}'."
            )
        return replace(self, time=self.time * step)

    def call(self, role: str, first: Any, time: float) -> np.ndarray:
        return self.definition.function(role)(first, self.values | {self.definition.time_var: time})

    def evaluate(self, role: str, x: ArrayLike) -> np.ndarray:
        points = np.asarray(x, float)
        shape = points.shape[: points.ndim - len(self.point_shape)]
        rows = points.reshape(-1, *self.point_shape)

        def at(time: float, places: np.ndarray) -> np.ndarray:
            values = self.call(role, rows[places].T, time).ravel()
            if len(values) != len(places):
                raise ModelError(
                    f"{role} must return one value for each point: it gave {len(values)} for {len(places)}."
                )
            return values

        return self.time_by_time(shape, at).reshape(shape)

    def time_by_time(self, shape: tuple[int, ...], work: Callable[[float, np.ndarray], np.ndarray]) -> np.ndarray:
        """`work(time, places)` for each distinct time, as a user's function expects one; results in flat order."""
        times = np.broadcast_to(self.time, shape).ravel()
        if not times.size:
            return np.empty(0)
        order = np.argsort(times, kind="stable")
        groups = np.split(order, np.flatnonzero(np.diff(times[order])) + 1)
        by_group = np.concatenate([work(float(times[places[0]]), places) for places in groups])
        results = np.empty_like(by_group)
        results[order] = by_group
        return results
