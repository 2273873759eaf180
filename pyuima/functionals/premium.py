"""The arbitrage-free price of a European option on one state of a model."""

import math
from dataclasses import replace

import numpy as np
import sympy

from pyuima.codegen.formula import symbol
from pyuima.errors import ModelError
from pyuima.families.family import family_of
from pyuima.functionals.functional import PayoffFunctional
from pyuima.functionals.solution import Solution
from pyuima.model.kinds import Trait
from pyuima.rlang.random import own_stream
from pyuima.simulation.ensemble import Ensemble

#: No formula can hold these names, so they clash with none of the model's.
NAMES = ("`rate`", "`strike`", "`scale`")


def fair_premium(ensemble: Ensemble, equation: int, is_log: bool, sign: int, strike: float, rate: float) -> float:
    """The discounted mean of max(sign (price - strike), 0), once the price is made to grow at the rate of interest.

    Only the price's own drift changes, so no other risk earns a premium. Jumps move its mean, which a factor undoes.
    """
    model, theta, x0, times = ensemble.model, ensemble.theta, ensemble.states[0, :, 0], ensemble.times
    try:
        family_of(model).transition(model)
    except ModelError:
        raise ModelError(f"There is no arbitrage-free price for {model.kind.members}. Give premium.") from None
    if ensemble.names != model.state_variable:
        raise ModelError("The ensemble's series are not its model's states, so the model gives no price. Give premium.")
    state, (growth, struck, scale), drift = model.states[equation], map(symbol, NAMES), model.drift.as_mutable()
    drift[equation] = growth - model.covariance[equation, equation] / 2 if is_log else growth * state
    uses = (
        *((part, names) for part, names in model.uses if part != "drift"),
        ("drift", (*model.names_in("drift"), NAMES[0])),
    )
    neutral, price = replace(model, drift=drift.as_immutable(), uses=uses), sympy.exp(state) if is_log else state

    def mean(payoff: sympy.Expr, factor: float) -> float:
        functional = PayoffFunctional(neutral, payoff, growth, NAMES[1:], t0=float(times[0]))
        values = dict(zip((*model.names, *NAMES), (*theta, rate, strike, factor), strict=True))
        with own_stream(0):
            return Solution(
                functional, np.array([values[name] for name in functional.names]), x0, times[-1:] - times[0]
            ).values.item(0)

    spot = math.exp(x0[equation]) if is_log else float(x0[equation])
    factor = 1.0 if Trait.DIFFUSION_GENERATOR in model.kind.traits or not spot else spot / mean(price, 1.0)
    # A put is bounded, which suits every method, and the call follows by parity.
    put = mean(sympy.Max(struck - scale * price, 0), factor)
    return max(put if sign < 0 else put + spot - strike * math.exp(-rate * (times[-1] - times[0])), 0.0)
