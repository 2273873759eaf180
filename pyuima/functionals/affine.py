"""Affine models, recognised from their formulas.

Where the drift, the squared diffusion and the discount are of degree one in coordinates y, each a state or its
logarithm, E exp(-integral of discount + i u y_k(tau)) = exp(A + B . y), and A and B solve Riccati's equations.
"""

import functools
import itertools
from typing import NamedTuple

import numpy as np
import sympy

from pyuima.arrays import Array
from pyuima.families.jumps.moves import law_at
from pyuima.functionals.functional import PayoffFunctional
from pyuima.functionals.riccati import riccati
from pyuima.laws.law import Law
from pyuima.numerics.blocks import cached_slices
from pyuima.transitions.moments.generator import formula_function


class Affine(NamedTuple):
    functional: PayoffFunctional
    #: Whether each coordinate is the logarithm of its state.
    is_log: tuple[bool, ...]
    #: The one state that the payoff reads, if any.
    target: int | None
    #: The generator's coefficients and minus the discount: their constants, and then their slopes in each coordinate.
    entries: tuple[sympy.Expr, ...]
    #: The factor by which the noise's jumps move the target.
    jump_factor: sympy.Expr

    @property
    def has_steady_noise(self) -> bool:
        """Whether no variance depends on the coordinates."""
        d = len(self.is_log)
        return not any(np.reshape(self.entries, (1 + d, -1))[1:, d:-1].flat)

    def coordinates(self, x0: Array) -> Array:
        return np.where(self.is_log, np.log(x0), x0)

    def exponents(self, theta: Array, frequencies: Array, tilt: float, taus: Array, accuracy: float) -> Array:
        """A and B, as (tau, 1 + equation, frequency). Where the model varies in time, there is one tau.

        `tilt` is added to i u, in a model without jumps.
        """
        functional, maturity = self.functional, self.functional.t0 + taus.max()
        entries = formula_function((), functional.model.time, functional.symbols, self.entries)
        start = np.zeros((1 + len(self.is_log), len(frequencies)), complex)
        start[1 + (self.target or 0)] = 1j * frequencies + tilt
        solve = functools.partial(
            riccati, lambda elapsed: entries([], [maturity - elapsed], theta), functional.varies_in_time
        )
        # In blocks, the low frequencies also take longer steps.
        exponents = np.dstack([solve(start[:, own], taus, accuracy) for own in cached_slices(len(frequencies), 80)])
        if self.jump_factor != 0:
            exponents[:, 0] += self._jump_exponents(theta, frequencies, taus)
        return exponents

    def jump_size(self, theta: Array) -> float:
        """The root mean square of the target's jumps; for other Levy noise, of its move in a unit of time."""
        if self.jump_factor == 0:
            return 0.0
        law, factor, _ = self._jumps(theta)
        return abs(factor) * float(np.sqrt(law.mean**2 + law.variance))

    def _jumps(self, theta: Array) -> tuple[Law, float, float]:
        """Their law, their factor and their rate."""
        functional, model = self.functional, self.functional.model
        constants = formula_function((), model.time, functional.symbols, (self.jump_factor, model.jump_rate))
        return law_at(model, functional.of_model(theta)), *constants([], [0], theta)

    def _jump_exponents(self, theta: Array, frequencies: Array, taus: Array) -> Array:
        law, factor, rate = self._jumps(theta)
        if self.functional.model.measure_type == "CP":
            return np.outer(rate * taus, law.characteristic(factor * frequencies) - 1)
        return np.log(np.array([law.over(tau).characteristic(factor * frequencies) for tau in taus]) + 1e-300 + 0j)


@functools.lru_cache(maxsize=64)
def affine_form(functional: PayoffFunctional) -> Affine | None:
    """The problem in affine coordinates, if there are any and the payoff reads at most one state."""
    model = functional.model
    targets = [i for i, state in enumerate(model.states) if functional.payoff.has(state)]
    if len(targets) > 1 or len(model.marks) > 1:
        return None
    is_geometric = tuple(
        not _expanded(model.covariance[i, i] / state**2).has(state)
        and _expanded(model.drift[i].xreplace({state: sympy.S.Zero})) == 0
        and (model.covariance[i, i] != 0 or model.jump[i].has(state))
        for i, state in enumerate(model.states)
    )
    for is_log in dict.fromkeys([is_geometric, (False,) * len(model.states)]):
        if form := _in_coordinates(functional, is_log, targets[0] if targets else None):
            return form
    return None


def _expanded(formula: sympy.Expr) -> sympy.Expr:
    """Products, powers of sums and logarithms. The other passes of `expand` only take time."""
    return formula.expand(basic=False, power_base=False, power_exp=False)


def _in_coordinates(functional: PayoffFunctional, is_log: tuple[bool, ...], target: int | None) -> Affine | None:
    model = functional.model
    states, d = model.states, len(model.states)
    scales = [state if own else 1 for state, own in zip(states, is_log, strict=True)]
    pairs = itertools.combinations_with_replacement(range(d), 2)
    seconds = {(i, j): model.covariance[i, j] / (scales[i] * scales[j] * (1 + (i == j))) for i, j in pairs}
    drifts = [model.drift[i] / scales[i] - int(is_log[i]) * seconds[i, i] for i in range(d)]
    # Each state's symbol now stands for its coordinate.
    change = {state: sympy.exp(state) for state, own in zip(states, is_log, strict=True) if own}
    rows = []
    for formula in (*drifts, *seconds.values(), -functional.discount):
        terms = sympy.Add.make_args(_expanded(formula.xreplace(change)))
        parts = [term.as_independent(*states, as_Add=False) for term in terms]
        if any(part not in (0, 1, *states) for _, part in parts):
            return None
        rows.append([sympy.Add(*(factor for factor, part in parts if part == own)) for own in (1, *states)])
    factor = sympy.S.Zero
    for i, jump in enumerate(model.jump):
        if jump == 0:
            continue
        move = sympy.expand_log(sympy.log(sympy.expand(1 + jump / states[i]))) if is_log[i] else jump
        own = sympy.expand(move / model.marks[0])
        # Jumps of a state on which nothing depends only add independent noise to it.
        feeds_back = any(row[1 + i] != 0 for row in rows)
        if feeds_back or sympy.Tuple(own, model.jump_rate).has(*states, *model.marks, model.time):
            return None
        factor = own if i == target else factor
    return Affine(functional, is_log, target, tuple(itertools.chain(*zip(*rows, strict=True))), factor)
