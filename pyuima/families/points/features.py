"""One counter's intensity and its derivatives in the parameters, as combinations of a few sums over the past.

Those sums are the *features*. The coefficients depend on the parameters alone, so the data are passed over once for
each distinct feature, however many derivatives there are.
"""

import functools
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import sympy

from pyuima.arrays import Array
from pyuima.codegen.derivatives import Derivatives
from pyuima.codegen.formula import symbol
from pyuima.codegen.graph import ONE, ZERO, Term, as_term
from pyuima.codegen.source import array_function, numpy_function
from pyuima.codegen.user_functions import UserCall
from pyuima.families.points import sums
from pyuima.families.points.carma_kernel import CarmaKernel
from pyuima.families.points.events import History, Rows, Targets
from pyuima.families.points.integrals import running_integrals
from pyuima.families.points.model import LAG, PointProcess
from pyuima.families.points.recursion import UNWEIGHTED
from pyuima.families.points.separation import Product, products

#: The panels with which the integral of a baseline that varies in time begins.
BASELINE_PANELS = 256


class Feature(NamedTuple):
    #: The position of its product in the counter's list.
    product: int
    weight: Term
    #: For an exponential, the power of the lag that multiplies it.
    shape: Term | int


Combination = dict[Feature, Term]


@dataclass(frozen=True, eq=False)
class Group:
    """The features that share a source, a weight and a shape with its derivatives, and so one pass over the data."""

    model: PointProcess
    #: The state whose jumps are summed, or None for a term of the baseline.
    source: int | None
    product: Product
    weight: Term
    shapes: list[Term | int]

    def _function(self, formulas: list[Term | sympy.Expr], *leading: list[sympy.Symbol]) -> Callable[..., Array]:
        return array_function([*leading, [*map(symbol, self.model.intensity_names)]], formulas)

    @functools.cached_property
    def _weight(self) -> Callable[..., Array]:
        return self._function([self.weight], [*self.model.row_symbols])

    @functools.cached_property
    def _is_mixed(self) -> bool:
        return bool(self.product.shape.has(*self.model.row_symbols))

    @functools.cached_property
    def _carma(self) -> CarmaKernel | None:
        shape = self.product.shape
        return shape.args[0] if isinstance(shape, UserCall) and isinstance(shape.args[0], CarmaKernel) else None

    @functools.cached_property
    def _shapes(self) -> Callable[..., Array]:
        return self._function(self.shapes, [LAG], [*self.model.row_symbols] if self._is_mixed else [])

    @functools.cached_property
    def _constants(self) -> Callable[..., list[float]]:
        formulas = self.product.shape.args[2:] if self._carma else [self.product.rate]
        return numpy_function([[*map(symbol, self.model.intensity_names)]], formulas)

    def _variables(self, history: History, times: Array, rows: Rows) -> list[Array]:
        return history.variables(times, rows, len(self.model.intensity.counters))

    def fill(self, theta: Array, history: History, targets: Targets, out: Array, first: int) -> Array:
        """Put the features into `out`, and return their integrals up to `targets.times[first:]`."""
        if self.source is None:
            return self._baseline(theta, history, targets.times, out, first)
        sources, rows, sizes = history.jumps(self.source)
        weights = UNWEIGHTED if sizes is None else sizes
        if self.weight is not ONE:
            weights = self._weight(self._variables(history, sources, rows), theta)[0] * (1 if sizes is None else sizes)
        line, arguments = targets.after(self.source), (weights, out, first)
        if self.product.rate is not None:
            return line.exponential_sums(float(self._constants(theta)[0]), *arguments)
        if self._carma:
            amplitudes, rates = self._carma.modes(np.array(self._constants(theta)))
            is_real = not rates.imag.any()
            return line.mixture_sums(amplitudes[None], rates.real if is_real else rates, *arguments)
        if not self._is_mixed:
            return sums.smooth_sums(lambda lags: self._shapes([lags], [], theta), line, *arguments)
        variables = np.array(self._variables(history, sources, rows))
        return sums.pair_sums(lambda lags, events: self._shapes([lags], variables[:, events], theta), line, *arguments)

    def _baseline(self, theta: Array, history: History, times: Array, out: Array, first: int) -> Array:
        if self.weight is ONE:
            out[:] = 1
            return times[None, first:]

        def values(at: Array) -> Array:
            return self._weight(self._variables(history, at, history.rows_before(at)), theta)

        out[:], formula = values(times), self.product.weight
        changes = [history.jumps(k).times for k, state in enumerate(self.model.states) if formula.has(state)]
        panels = np.linspace(0, history.span, BASELINE_PANELS + 1 if formula.has(self.model.time) else 2)
        return running_integrals(values, np.concatenate([panels, *changes]), times[first:])


class Features:
    """The features of one counter's intensity or, with `derivatives`, of its gradient and Hessian too."""

    def __init__(self, model: PointProcess, counter: int, derivatives: bool) -> None:
        rule, variables, symbols = model.intensity, model.row_symbols, [*map(symbol, model.intensity_names)]
        entries = [(None, rule.baseline[counter]), *zip(rule.sources, rule.kernel[counter, :], strict=True)]
        #: Each with its source.
        self.products = [(source, own) for source, formula in entries for own in products(formula, variables)]
        used = set().union(*(formula.free_symbols for _, formula in entries))
        #: Of the parameters that this intensity uses.
        self.positions = [position for position, own in enumerate(symbols) if own in used]
        self._slope = Derivatives(at_zeros=True)

        value: Combination = {
            Feature(k, as_term(own.weight), as_term(own.shape) if own.rate is None else 0): as_term(own.factor)
            for k, (_, own) in enumerate(self.products)
        }
        own_terms = [as_term(symbols[position]) for position in self.positions] if derivatives else []
        gradient = [self._derivative(value, variable) for variable in own_terms]
        hessian = [self._derivative(slope, variable) for slope, variable in itertools.product(gradient, own_terms)]
        combinations = [value, *gradient, *hessian]
        self.groups = list(self._grouped(model, combinations, derivatives))
        order = [Feature(k, group.weight, shape) for k, group in self.groups for shape in group.shapes]
        place = {feature: k for k, feature in enumerate(order)}
        cells = [(row * len(order) + place[f], c) for row, own in enumerate(combinations) for f, c in own.items()]
        self.count, self._rows, self._cells = len(order), len(combinations), np.array([k for k, _ in cells], np.intp)
        self._coefficients = numpy_function([symbols], [coefficient for _, coefficient in cells])
        factors = [part for _, own in self.products for part in (own.weight, own.shape)]
        doubtful = [part for part in factors if not (part.is_nonnegative or part.has(CarmaKernel))]
        positive = {own: sympy.Dummy(positive=True) for own in symbols}
        #: The parameters whose being positive keeps every feature of the intensity so, or None if that is not enough.
        self._signs: list[int] | None = [k for k, own in enumerate(symbols) if any(part.has(own) for part in doubtful)]
        counters = {None, *(rule.counters if rule.has_unit_jumps else ())}
        if (
            not all(part.xreplace(positive).is_nonnegative for part in doubtful)
            or dict(self.products).keys() - counters
        ):
            self._signs = None

    def is_positive(self, theta: Array, coefficients: Array) -> bool:
        """Whether the intensity with these coefficients is plainly never negative."""
        return self._signs is not None and all(theta[k] > 0 for k in self._signs) and coefficients.min(initial=0) >= 0

    def _derivative(self, combination: Combination, variable: Term) -> Combination:
        """By the product rule. The derivative of exp(-r u) u^k in r is minus the next power's feature."""
        found: Combination = defaultdict(lambda: ZERO)
        for feature, coefficient in combination.items():
            found[feature] += self._slope(coefficient, variable)
            if (weight := self._slope(feature.weight, variable)) is not ZERO:
                found[feature._replace(weight=weight)] += coefficient
            if isinstance(feature.shape, int):
                rate = as_term(self.products[feature.product][1].rate)
                found[feature._replace(shape=feature.shape + 1)] -= coefficient * self._slope(rate, variable)
            elif (shape := self._slope(feature.shape, variable)) is not ZERO:
                found[feature._replace(shape=shape)] += coefficient
        return {feature: coefficient for feature, coefficient in found.items() if coefficient is not ZERO}

    def _grouped(
        self, model: PointProcess, combinations: list[Combination], whole: bool
    ) -> Iterator[tuple[int, Group]]:
        shapes: dict[tuple[int, Term], dict[Term | int, None]] = defaultdict(dict)
        for feature in itertools.chain(*combinations):
            shapes[feature.product, feature.weight][feature.shape] = None
        for (k, weight), own in shapes.items():
            listed: list[Term | int] = [0, 1, 2] if whole and 1 in own else list(own)
            yield k, Group(model, *self.products[k], weight, listed)

    def coefficients(self, theta: Array) -> Array:
        """(combination, feature): the intensity, then its derivatives in `positions`, then those in each pair."""
        table = np.zeros(self._rows * self.count)
        table[self._cells] = self._coefficients(theta)
        return table.reshape(self._rows, self.count)

    def at(self, theta: Array, history: History, targets: Targets, first: int) -> tuple[Array, Array]:
        """The features just before the targets, and their integrals up to each target from `first` on."""
        times = targets.times
        values, integrals, row = np.empty((self.count, len(times))), np.empty((self.count, len(times) - first)), 0
        for _, group in self.groups:
            rows = slice(row, row := row + len(group.shapes))
            integrals[rows] = group.fill(theta, history, targets, values[rows], first)
        return values, integrals


features_of = functools.lru_cache(maxsize=512)(Features)
