"""Affine models, recognised from their formulas.

Where the drift, the squared diffusion and the discount are of degree one in coordinates y, each a state or its
logarithm, E exp(-integral of discount + i u y_k(tau)) = exp(A + B . y), and A and B solve Riccati's equations.
"""

import functools
from typing import NamedTuple

import numpy as np
import sympy

from pyuima.arrays import Array
from pyuima.functionals.functional import PayoffFunctional
from pyuima.laws.law import Law
from pyuima.transitions.moments.generator import formula_function


class Affine(NamedTuple):
    functional: PayoffFunctional
    #: Whether each coordinate is the logarithm of its state.
    is_log: tuple[bool, ...]
    #: The one state that the payoff reads, if any.
    target: int | None
    #: For each drift, each entry of S and the discount: its constant, and then its slope in each coordinate.
    entries: tuple[sympy.Expr, ...]
    #: The factor by which the noise's jumps move the target.
    jump_factor: sympy.Expr

    def coordinates(self, x0: Array) -> Array:
        return np.where(self.is_log, np.log(x0), x0)

    def exponents(self, theta: Array, frequencies: Array, tilt: int, taus: Array, accuracy: float) -> Array:
        """A and B, as (1 + equation, frequency, tau). Where the model varies in time, there is one tau.

        `tilt` is added to i u, in a model without jumps.
        """
        from scipy.integrate import solve_ivp

        functional, d = self.functional, len(self.is_log)
        entries = formula_function((), functional.model.time, functional.symbols, self.entries)
        maturity = functional.t0 + taus.max()
        steady = None if functional.varies_in_time else entries([], [maturity], theta).reshape(-1, 1 + d).T

        def rates(elapsed: float, flat: Array) -> Array:
            own = entries([], [maturity - elapsed], theta).reshape(-1, 1 + d).T if steady is None else steady
            slopes = flat.reshape(1 + d, -1)[1:]
            squares = (slopes[:, None] * slopes).reshape(d * d, -1)
            return (own[:, :d] @ slopes + own[:, d:-1] @ squares / 2 - own[:, -1:]).ravel()

        start = np.zeros((1 + d, len(frequencies)), complex)
        start[1 + (self.target or 0)] = 1j * frequencies + tilt
        if np.isfinite(rates(0.0, start.ravel())).all():
            shared = {
                "t_eval": taus if len(taus) > 1 else None,
                "first_step": taus.max() / (1 + 0.02 * len(frequencies)),
            }
            path = solve_ivp(rates, (0, taus.max()), start.ravel(), "DOP853", rtol=accuracy, atol=accuracy, **shared)
            if path.success:
                exponents = path.y[:, -len(taus) :].reshape(*start.shape, len(taus))
                exponents[0] += self._jump_exponents(theta, frequencies, taus)
                return exponents
        return np.full((*start.shape, len(taus)), np.nan)

    def jump_size(self, theta: Array) -> float:
        """The root mean square of the target's jumps; for other Levy noise, of its move in a unit of time."""
        if self.jump_factor == 0:
            return 0.0
        law, factor, _ = self._jumps(theta)
        return abs(factor) * float(np.sqrt(law.mean**2 + law.variance))

    def _jumps(self, theta: Array) -> tuple[Law, float, float | None]:
        """Their law, their factor and any intensity."""
        functional, measure = self.functional, self.functional.model.measure
        assert measure is not None
        constants = (self.jump_factor, measure.intensity or sympy.S.Zero)
        factor, intensity = formula_function((), functional.model.time, functional.symbols, constants)([], [0], theta)
        law = measure.df.at(dict(zip(functional.names, theta, strict=True)))
        return law, factor, None if measure.intensity is None else intensity

    def _jump_exponents(self, theta: Array, frequencies: Array, taus: Array) -> Array | float:
        if self.jump_factor == 0:
            return 0.0
        law, factor, intensity = self._jumps(theta)
        if intensity is not None:
            return np.outer(law.characteristic(factor * frequencies) - 1, intensity * taus)
        return np.log(np.transpose([law.over(tau).characteristic(factor * frequencies) for tau in taus]) + 1e-300 + 0j)


@functools.lru_cache(maxsize=64)
def affine_form(functional: PayoffFunctional) -> Affine | None:
    """The problem in affine coordinates, if there are any and the payoff reads at most one state."""
    model = functional.model
    targets = [i for i, state in enumerate(model.states) if functional.payoff.has(state)]
    if len(targets) > 1 or len(model.marks) > 1:
        return None
    is_geometric = tuple(
        not sympy.expand(model.covariance[i, i] / state**2).has(state)
        and sympy.expand(model.drift[i].subs(state, 0)) == 0
        and (model.covariance[i, i] != 0 or model.jump[i].has(state))
        for i, state in enumerate(model.states)
    )
    for is_log in dict.fromkeys([is_geometric, (False,) * len(model.states)]):
        if form := _in_coordinates(functional, is_log, targets[0] if targets else None):
            return form
    return None


def _in_coordinates(functional: PayoffFunctional, is_log: tuple[bool, ...], target: int | None) -> Affine | None:
    model = functional.model
    states, d = model.states, len(model.states)
    scales = [state if own else 1 for state, own in zip(states, is_log, strict=True)]
    variances = [model.covariance[i, j] / (scales[i] * scales[j]) for i in range(d) for j in range(d)]
    drifts = [model.drift[i] / scales[i] - int(is_log[i]) * variances[i * d + i] / 2 for i in range(d)]
    # Each state's symbol now stands for its coordinate.
    change = {state: sympy.exp(state) for state, own in zip(states, is_log, strict=True) if own}
    entries = []
    for formula in (*drifts, *variances, functional.discount):
        formula = sympy.expand(sympy.expand(formula).xreplace(change))
        slopes = [formula.coeff(state) for state in states]
        entries += [formula.as_independent(*states, as_Add=True)[0], *slopes]
        rest = sympy.expand(formula - entries[-1 - d] - sum(map(sympy.Mul, slopes, states)))
        if rest != 0 or any(slope.has(*states) for slope in slopes):
            return None
    factor = sympy.S.Zero
    for i, jump in enumerate(model.jump):
        if jump == 0:
            continue
        move = sympy.expand_log(sympy.log(sympy.expand(1 + jump / states[i]))) if is_log[i] else jump
        own, intensity = sympy.expand(move / model.marks[0]), model.measure and model.measure.intensity
        # Jumps of a state on which nothing depends only add independent noise to it.
        feeds_back = any(slope != 0 for slope in entries[1 + i :: 1 + d])
        if feeds_back or sympy.Tuple(own, intensity or 0).has(*states, *model.marks, model.time):
            return None
        factor = own if i == target else factor
    return Affine(functional, is_log, target, tuple(entries), factor)
