"""The generator of a diffusion, L f = f_t + a . grad f + tr(S Hess f) / 2, with drift a and squared diffusion S.

d/dt E f(t, X(t)) = E (L f)(t, X(t)), so every conditional moment follows from it. A model's jumps are left out.
"""

import functools
import heapq
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from operator import add
from typing import Any

import sympy

from pyuima.arrays import Array
from pyuima.codegen.derivatives import Derivatives
from pyuima.codegen.graph import ZERO, Term, as_term
from pyuima.codegen.source import array_function
from pyuima.model.model import Model

#: A monomial or a derivative, as its power in each state.
Powers = tuple[int, ...]
Polynomial = dict[Powers, Term]
#: A differential operator: the coefficient of the derivative in the variables at these positions.
Operator = dict[tuple[int, ...], Polynomial]

#: A series is taken not to close once its degree has grown by this factor.
GREATEST_GROWTH = 12


class Generator:
    """L, as a sum of coefficients times derivatives. `generator(model)` gives a model's own."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.derivative = Derivatives()
        d = model.equation_number
        first = {(i,): model.drift[i] for i in range(d)}
        second = {(i, j): model.covariance[i, j] / (2 if i == j else 1) for i in range(d) for j in range(i + 1)}
        self._expressions = {states: value for states, value in (first | second).items() if value != 0}
        #: The coefficient of the derivative in the states at these positions.
        self.coefficients = {states: as_term(value) for states, value in self._expressions.items()}

    def __call__(self, function: Any) -> Term:
        """L f, for a sympy expression or a term. On the graph, repeated application stays cheap."""
        function, states = as_term(function), [as_term(state) for state in self.model.states]
        parts = (
            coefficient * functools.reduce(self.derivative, [states[i] for i in positions], function)
            for positions, coefficient in self.coefficients.items()
        )
        return sum(parts, self.derivative(function, as_term(self.model.time)))

    @functools.cached_property
    def formulas(self) -> list[sympy.Expr]:
        """The drifts and then the upper triangle of S: the rates of the first two moments, in their order."""
        d = self.model.equation_number
        return [*self.model.drift, *(self.model.covariance[i, j] for i in range(d) for j in range(i, d))]

    @functools.cached_property
    def evaluate(self) -> Callable[..., Array]:
        """(states, [time], parameters) -> `formulas`."""
        return array_function([self.model.states, [self.model.time], self.model.symbols], self.formulas)

    @functools.cached_property
    def depends_on_time(self) -> bool:
        return any(self.model.time in coefficient.free_symbols for coefficient in self._expressions.values())

    @functools.cached_property
    def polynomials(self) -> Operator | None:
        """`coefficients` as polynomials about any centre, which the states stand for. None if one is no polynomial."""
        states = self.model.states
        found: Operator = {}
        for positions, value in self._expressions.items():
            if (own := value.as_poly(*states)) is None or any(factor.has(*states) for factor in own.coeffs()):
                return None
            found[positions] = taylor_polynomial(as_term(own.as_expr()), states, own.total_degree(), self.derivative)
        return found

    def closed_basis(self, monomials: Iterable[Powers]) -> list[Powers] | None:
        """The least set of monomials that holds these, and whose span L maps into itself.

        None means that there is no finite one: the series does not close. It closes for a drift of degree 1 with S of
        degree 2, and also for some triangular systems, such as dY = X^2 dt with X linear.
        """
        if self.polynomials is None:
            return None
        basis = set(monomials)
        highest = GREATEST_GROWTH * max(map(sum, basis))
        # Following the highest degree first soon reveals a series that grows for ever.
        waiting = sorted((-sum(monomial), monomial) for monomial in basis)
        while waiting:
            monomial = heapq.heappop(waiting)[1]
            if sum(monomial) > highest:
                return None
            for new in image(self.polynomials, monomial).keys() - basis:
                basis.add(new)
                heapq.heappush(waiting, (-sum(new), new))
        return sorted(basis)

    @functools.cached_property
    def closes(self) -> bool:
        """Whether the first two moments follow a finite linear system."""
        return self.closed_basis(monomials_up_to(self.model.equation_number, 2)) is not None


@functools.lru_cache(maxsize=64)
def generator(model: Model) -> Generator:
    return Generator(model)


@functools.lru_cache(maxsize=256)
def formula_function(
    states: tuple[sympy.Symbol, ...],
    time: sympy.Symbol,
    symbols: tuple[sympy.Symbol, ...],
    formulas: tuple[sympy.Expr, ...],
) -> Callable[..., Array]:
    """(states, [time], parameters) -> other formulas than the generator's."""
    return array_function([states, [time], symbols], formulas)


def taylor_polynomial(function: Term, variables: Sequence[Any], degree: int, derivative: Derivatives) -> Polynomial:
    """f(x + y) as a polynomial in y up to `degree`, with coefficients that are terms in the `variables` x."""
    found = {(0,) * len(variables): function}
    for i, variable in enumerate(map(as_term, variables)):
        for powers, term in list(found.items()):
            for power in range(1, degree - sum(powers) + 1):
                if (term := derivative(term, variable) / power) is ZERO:
                    break
                found[(*powers[:i], power, *powers[i + 1 :])] = term
    return found


def differentiated(monomial: Powers, positions: tuple[int, ...]) -> tuple[int, Powers]:
    """The factor and the powers of a monomial's derivative in the variables at these positions."""
    factor, powers = 1, list(monomial)
    for position in positions:
        factor *= powers[position]
        powers[position] -= 1
    return factor, tuple(powers)


def image(operator: Operator, monomial: Powers) -> Polynomial:
    """What an operator makes of a monomial."""
    result: Polynomial = defaultdict(lambda: ZERO)
    for positions, polynomial in operator.items():
        factor, rest = differentiated(monomial, positions)
        for powers, coefficient in polynomial.items() if factor else ():
            result[plus(rest, powers)] += factor * coefficient
    return dict(result)


def plus(left: Powers, right: Powers) -> Powers:
    return tuple(map(add, left, right))


def monomials_up_to(dimension: int, order: int) -> list[Powers]:
    """The monomials of degree 1 to `order`, in the order in which moments are always listed."""
    return [powers for degree in range(1, order + 1) for powers in monomials_of_degree(dimension, degree)]


def monomials_of_degree(dimension: int, degree: int) -> list[Powers]:
    """x1^2, x1 x2, ..., x2^2, ...: at degree 2, the order of `numpy.triu_indices`."""
    if dimension == 1:
        return [(degree,)]
    firsts = range(degree, -1, -1)
    return [(first, *rest) for first in firsts for rest in monomials_of_degree(dimension - 1, degree - first)]
