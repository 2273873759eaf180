"""Full truncation, for roots and powers whose base a step can make negative.

The scheme's own state may leave the domain. The coefficients, and the path that is reported, see it moved back to the
edge. Where the edge is not a bound on one state, the base alone is raised to zero.
"""

import functools
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import sympy

from pyuima.arrays import Array
from pyuima.codegen.graph import Term, apply, as_term
from pyuima.codegen.source import array_function, numpy_function
from pyuima.display.latex import formula_text
from pyuima.errors import ParameterError
from pyuima.model.model import Model
from pyuima.simulation.job import Batch
from pyuima.simulation.step import Input, constants, symbols


def _unguarded_powers(expression: sympy.Expr, model: Model) -> Iterator[sympy.Pow]:
    """Innermost first. The branches of an `ifelse` are the user's own guard, and are left alone."""
    if isinstance(expression, sympy.Piecewise):
        return
    for part in expression.args:
        yield from _unguarded_powers(part, model)
    if expression.is_Pow and not expression.exp.is_Integer:
        base = expression.base
        if base.has(*model.states) and not base.is_nonnegative:
            yield expression


class Domain:
    """The states at which a model's roots and powers are defined."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._coefficients = [entry for entry in (*model.drift, *model.diffusion) if not entry.is_number]
        coefficients = [*self._coefficients, *model.jump]
        self.powers = list(dict.fromkeys(power for entry in coefficients for power in _unguarded_powers(entry, model)))
        self._edges = [edge for power in self.powers if (edge := self._edge(power))]
        self._lower, self._upper = symbols("lower", len(model.states)), symbols("upper", len(model.states))
        self._inside = {
            model.states[i]: apply(
                "minimum", apply("maximum", *map(as_term, (model.states[i], self._lower[i]))), as_term(self._upper[i])
            )
            for i, _ in self._edges
        }

    @property
    def inputs(self) -> list[Input]:
        bounds = constants([*self._lower, *self._upper], lambda batch: np.concatenate(self.bounds(batch)))
        return [bounds] if self._edges else []

    def term(self, expression: sympy.Expr) -> Term:
        """A coefficient, or an expression derived from coefficients, truncated."""
        given, stand_ins = dict(self._inside), dict[sympy.Expr, sympy.Expr]()
        exponents = {power.base: power.exp for power in self.powers}
        for power in _unguarded_powers(expression, self.model):
            if power.base in exponents and power not in stand_ins:
                base, least = as_term(power.base.xreplace(stand_ins), given), _least_base(exponents[power.base])
                given[stand_in := sympy.Dummy()] = apply("maximum", base, least)
                stand_ins[power] = stand_in**power.exp
        return as_term(expression.xreplace(stand_ins), given)

    @functools.cached_property
    def margins(self) -> list[Term]:
        """Each is negative outside the domain."""
        return [as_term(power.base) - _least_base(power.exp) for power in self.powers]

    @functools.cached_property
    def margin_function(self) -> Callable[..., Sequence[Array]]:
        return numpy_function([self.model.states, [self.model.time], self.model.symbols], self.margins)

    @np.errstate(all="ignore")
    def require_inside(self, start: Array, time: float, theta: Array) -> None:
        margins = self.margin_function(start, [np.float64(time)], theta) if self.powers else []
        for power, margin in zip(self.powers, margins, strict=True):
            if margin < 0:
                raise ParameterError(f"The start {start.tolist()} lies where {formula_text(power)} is undefined.")
        for entry, value in zip(self._coefficients, self._coefficient_function(start, [time], theta), strict=True):
            if not np.isfinite(value):
                raise ParameterError(
                    f"The coefficient {formula_text(entry)} is {value} at the start, where the time is {time:g} and "
                    f"the state is {start.tolist()}. Check these and the parameters."
                )

    @functools.cached_property
    def _coefficient_function(self) -> Callable[..., Array]:
        return array_function([self.model.states, [self.model.time], self.model.symbols], self._coefficients)

    def bounds(self, batch: Batch) -> tuple[Array, Array]:
        """The edges next below and above the initial state, each (equation, path)."""
        lower, upper = np.full(batch.start.shape, -np.inf), np.full(batch.start.shape, np.inf)
        for (i, _), values in zip(self._edges, self._edge_functions, strict=True):
            a, b, c, exponent = values(batch.theta)
            # The roots of a x^2 + b x + c without cancellation. At the first, the slope has the sign of b.
            q = -(b + np.copysign(np.sqrt(b * b - 4 * a * c), b)) / 2
            roots = np.where((exponent % 1 != 0) & (b * b > 4 * a * c), [c / q + 0.0, q / a], np.nan)
            rising, falling = np.where(np.signbit(b), roots[::-1], roots)
            lower[i] = np.where(rising <= batch.start[i], np.maximum(lower[i], rising), lower[i])
            upper[i] = np.where(falling >= batch.start[i], np.minimum(upper[i], falling), upper[i])
        return lower, upper

    @functools.cached_property
    def _edge_functions(self) -> list[Callable[..., Array]]:
        return [array_function([self.model.symbols], formulas) for _, formulas in self._edges]

    def _edge(self, power: sympy.Pow) -> tuple[int, list[sympy.Expr]] | None:
        """For a base a x^2 + b x + c in one state x: the state's position, and a, b, c and the exponent."""
        variables = {*self.model.states, self.model.time}
        (state, *others) = power.base.free_symbols & variables
        if others or power.exp.has(*variables) or not power.base.is_polynomial(state):
            return None
        slope = power.base.diff(state)
        if (curvature := slope.diff(state)).has(state):
            return None
        formulas = [curvature / 2, slope.subs(state, 0), power.base.subs(state, 0), power.exp]
        return self.model.states.index(state), formulas


def _least_base(exponent: sympy.Expr) -> Term:
    """0, unless the exponent turns out to be whole."""
    return apply("where", apply("mod", as_term(exponent), as_term(1)), as_term(0), as_term(-np.inf))


domain_of = functools.lru_cache(maxsize=64)(Domain)
