"""The cumulants of a diffusion with small noise, as series in the noise's size e.

Let z solve the equation at e = 0. Then Y = (X - z) / e is a diffusion whose coefficients are series in e with
polynomials in Y for their terms. Its generator gives linear equations for M[j, a], the coefficient of e^j in E[Y^a],
and those with j <= m and j + |a| <= 2 m + 2 are closed. They give all the cumulants up to order m.
"""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import sympy

from pyuima.arrays import Array
from pyuima.codegen.graph import ZERO, Term
from pyuima.codegen.source import array_function
from pyuima.errors import InputError, ModelError
from pyuima.expansions.series import Series, collected, factorial, logarithm, product, stepped, taylor
from pyuima.numerics.time_stepping import solve_ode
from pyuima.transitions.moments.generator import Powers, differentiated, monomials_up_to, plus

#: So many moments take about a minute.
MOST_MOMENTS = 20_000
TOLERANCE = 1e-11


@dataclass(frozen=True)
class SmallNoise:
    """dX = drift dt + diffusion dW, where the diffusion vanishes with `size`, from `start` over the times `span`."""

    drift: Sequence[sympy.Expr]
    #: A row for each equation.
    diffusion: Sequence[Sequence[sympy.Expr]]
    states: Sequence[sympy.Symbol]
    time: sympy.Symbol
    size: sympy.Symbol
    parameters: Mapping[sympy.Symbol, float]
    start: Array
    span: tuple[float, float]

    def __post_init__(self) -> None:
        for entry in itertools.chain(*self.diffusion):
            if (rest := entry.xreplace({self.size: sympy.S.Zero})) != 0 and sympy.simplify(rest) != 0:
                raise ModelError(f"An expansion needs noise that vanishes at {self.size} = 0, and {entry} does not.")

    def limit(self, outputs: Sequence[sympy.Expr]) -> Array:
        """The values of `outputs`, formulas in the last state, when there is no noise."""
        end, _ = self._solve([], 0)
        return self._at_end([output.subs(self.size, 0) for output in outputs], end)

    def cumulants(self, outputs: Sequence[sympy.Expr], order: int) -> tuple[Array, Series]:
        """The limit of `outputs`, and log E exp(v . (outputs - limit) / e) as a series in e and v."""
        count = len(self.states)
        if math.comb(2 * order + 3 + count, count + 1) > MOST_MOMENTS:
            raise InputError(
                f"order={order} is too high for {count} equation(s): it takes over {MOST_MOMENTS} moments."
            )
        unknowns = [(0,) * (count + 1), *(own for own in monomials_up_to(count + 1, 2 * order + 2) if own[0] <= order)]
        end, values = self._solve(unknowns, order)
        moments, limits, deviations = dict(zip(unknowns, values.tolist(), strict=True)), [], []
        for output in outputs:
            formulas = taylor(output, self.size, self.states, order + 1)
            series = dict(zip(formulas, self._at_end(list(formulas.values()), end).tolist(), strict=True))
            limits.append(series.pop(unknowns[0], 0.0))
            deviations.append({stepped(powers, 0, -1): value for powers, value in series.items()})
        generating = _moment_generating(deviations, moments, order)
        return np.array(limits), logarithm(generating, lambda powers: sum(powers[1:]) <= powers[0] + 2)

    def _at_end(self, formulas: Sequence[sympy.Expr | Term], end: Array) -> Array:
        evaluate = array_function([self.states, [self.time], list(self.parameters)], formulas)
        if not np.isfinite(values := evaluate(end, self.span[1:], self.parameters.values())).all():
            raise ModelError(f"The functional or its slope is undefined at {end}, where the path without noise ends.")
        return values

    def _generator(self, order: int) -> Iterator[tuple[tuple[int, ...], Powers, Term]]:
        """Each term of Y's generator: the positions of its derivative, its powers of e and Y, and its factor."""
        parts: list[tuple[tuple[int, ...], sympy.Expr]] = [((i,), drift) for i, drift in enumerate(self.drift, 1)]
        for (i, left), (k, right) in itertools.combinations_with_replacement(enumerate(self.diffusion, 1), 2):
            parts += [((i, k), a**2 / 2 if i == k else a * b) for a, b in zip(left, right, strict=True)]
        for positions, formula in parts:
            # Each derivative in Y divides by e.
            for powers, factor in taylor(formula, self.size, self.states, order + len(positions)).items():
                if powers[0] >= len(positions):
                    yield positions, stepped(powers, 0, -len(positions)), factor

    def _solve(self, unknowns: Sequence[Powers], order: int) -> tuple[Array, Array]:
        """z and the moments at the end. Each rate is a sum of a weight times a coefficient times an unknown."""
        count, zero = len(self.states), (0,) * (len(self.states) + 1)
        formulas = [taylor(drift, self.size, self.states, 0).get(zero, ZERO) for drift in self.drift]
        # The moment M[0, 0], which stays 1, follows z among the unknowns.
        position = {powers: count + i for i, powers in enumerate(unknowns or [zero])}
        terms = [(i, 1, i, count) for i in range(count)] + [(row, 0, 0, count) for row in position.values()]
        for positions, powers, formula in self._generator(order) if unknowns else ():
            for own in unknowns:
                weight, source = differentiated(own, positions)
                if weight and own[0] >= powers[0]:
                    source = (own[0] - powers[0], *plus(source, powers)[1:])
                    terms.append((position[own], weight, len(formulas), position[source]))
            formulas.append(formula)
        rows, weights, coefficients, sources = np.array(sorted(terms)).T
        evaluate = array_function([self.states, [self.time], list(self.parameters)], formulas)

        def rates(times: Array, values: Array) -> Array:
            factors = evaluate(values[:count], [times], self.parameters.values())
            return weights[:, None] * factors[coefficients] * values[sources]

        start = np.concatenate([self.start, [1.0], np.zeros(len(position) - 1)])
        values = solve_ode(rates, rows.searchsorted(np.arange(len(start))), start, *self.span, TOLERANCE)
        if values is None:
            raise ModelError(
                f"The path without noise cannot be followed from {self.start} to time {self.span[1]:g}. It explodes, "
                "meets a point where a coefficient or its slope is undefined, or is very stiff."
            )
        return values[:count], values[count:]


def _moment_generating(outputs: Sequence[Series], moments: Series, order: int) -> Series:
    """E exp(v . outputs), for outputs that are series in e and Y, as far as the cumulants up to `order` need it."""
    zero = next(iter(moments))
    monomials = {(0,) * len(outputs): {zero: 1.0}}
    for powers in monomials_up_to(len(outputs), order + 2):
        i = powers.index(max(powers))
        monomials[powers] = product(monomials[stepped(powers, i, -1)], outputs[i], order)
    return collected(
        ((j, *powers), value * moments[j - own[0], *own[1:]] / factorial(powers) if j >= own[0] else 0.0)
        for powers, monomial in monomials.items()
        for own, value in [*monomial.items(), (zero, 0.0)]
        for j in range(order + 1)
    )
