"""`setCogarch`: dG = sqrt(V) dL, V = a0 + a'Y, dY = B Y dt + e V d[L, L]."""

from dataclasses import dataclass
from functools import cached_property

import sympy

from pyuima.codegen.formula import number, symbol
from pyuima.display.latex import formula_latex, formula_text
from pyuima.display.result import Result
from pyuima.errors import ModelError
from pyuima.families.companion.model import (
    CompanionModel,
    checked_name,
    checked_order,
    column,
    definitions_latex,
    last_unit,
    require_distinct,
    scalar_noise,
    symbolic_companion,
)
from pyuima.model.measure import GivenMeasure
from pyuima.rlang.arguments import r_function
from pyuima.rlang.finite import finite_number


@dataclass(frozen=True, repr=False)
class CogarchInfo(Result):
    """The orders, and the arguments of `setCogarch` that name things."""

    p: int = 1
    q: int = 1
    ar_par: str = "b"
    ma_par: str = "a"
    loc_par: str = "a0"
    Cogarch_var: str = "g"
    V_var: str = "v"
    Latent_var: str = "y"
    XinExpr: bool = False

    @property
    def weights(self) -> tuple[str, ...]:
        """a1, ..., ap."""
        return tuple(f"{self.ma_par}{k}" for k in range(1, self.p + 1))

    @property
    def polynomial(self) -> tuple[str, ...]:
        """bq, ..., b1: the coefficients of B's characteristic polynomial, from the constant up."""
        return tuple(f"{self.ar_par}{k}" for k in range(self.q, 0, -1))

    @property
    def names(self) -> tuple[str, ...]:
        return (self.loc_par, *self.weights, *self.polynomial[::-1])


@dataclass(frozen=True, repr=False, eq=False)
class Cogarch(CompanionModel):
    """Made by `setCogarch`. Its states are G, V and Y."""

    info: CogarchInfo = CogarchInfo()

    @cached_property
    def own_names(self) -> tuple[str, ...]:
        return self.info.names

    @cached_property
    def all_names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*self.names_in("drift"), *self.names_in("xinit", "measure")]))

    @cached_property
    def variance(self) -> sympy.Expr:
        """a0 + a'Y."""
        return symbol(self.info.loc_par) + column(self.info.weights, self.info.q).dot(self.states[2:])

    def equation_lines(self) -> list[str]:
        price, variance, *state = self.states
        lines = [f"d{y} = ({formula_text(rate)}) dt" for y, rate in zip(state, self.drift[2:], strict=True)]
        lines[-1] += f" + {variance} d[Z, Z]"
        return [f"d{price} = sqrt({variance}) dZ", f"{variance} = {formula_text(self.variance)}", *lines]

    def latex_lines(self) -> list[str]:
        info = self.info
        price, variance, level = map(formula_latex, (*self.states[:2], symbol(info.loc_par)))
        state = formula_latex(symbol(info.Latent_var))
        vectors = {state: sympy.ImmutableMatrix(self.states[2:]), "a": column(info.weights, info.q)}
        return [
            rf"d{price} &= \sqrt{{{variance}}}\,dZ",
            rf"{variance} &= {level} + a^\top {state}",
            rf"d{state} &= B {state}\,d{formula_latex(self.time)} + e\,{variance}\,d[Z, Z]",
            definitions_latex(**vectors | {"e": last_unit(info.q), "B": symbolic_companion(info.polynomial)}),
        ]


def checked_orders(p: int, q: int) -> tuple[int, int]:
    p, q = checked_order(p, "p", 1), checked_order(q, "q", 1)
    if p > q:
        raise ModelError(f"COGARCH(p, q) needs p <= q, but p = {p} and q = {q}. In CARMA the orders are the other way.")
    return p, q


@r_function()
def setCogarch(
    p: int,
    q: int,
    ar_par: str = "b",
    ma_par: str = "a",
    loc_par: str = "a0",
    Cogarch_var: str = "g",
    V_var: str = "v",
    Latent_var: str = "y",
    jump_variable: str = "z",
    time_variable: str = "t",
    measure: GivenMeasure | None = None,
    measure_type: str | None = None,
    XinExpr: bool = False,
    startCogarch: float = 0,
    work: bool = False,
) -> Cogarch:
    """Describe a COGARCH(p, q) log price: dG = sqrt(V) dL, V = a0 + a'Y, dY = B Y dt + e V d[L, L].

    B has ones above its diagonal and the last row (-bq, ..., -b1), a is (a1, ..., ap, 0, ...), and e is the last unit
    vector. Fits take L to have mean 0 and variance 1 per unit time.

    Args:
        p: The number of weights a1, ..., ap, from 1 to `q`.
        q: The dimension of Y.
        ar_par: The stem of the names b1, ..., bq.
        ma_par: The stem of the names a1, ..., ap.
        loc_par: The name of the lowest variance.
        Cogarch_var: The name of G.
        V_var: The name of V.
        Latent_var: The stem of the names y1, ..., yq.
        jump_variable: The name of a jump of L.
        time_variable: The name of the time.
        measure: The law of L, as in `setModel`. By default it is normal inverse Gaussian, with variance 1 and the
            shape `alpha`.
        measure_type: `"CP"` or `"code"`, as in `setModel`.
        XinExpr: Whether Y starts at the parameters y01, ..., y0q. Otherwise it starts at 0.
        startCogarch: The first value of G.
        work: Has no effect.

    Returns:
        The model. `info` holds its orders and names.

    Example:
        >>> setCogarch(1, 2, measure=dict(df="rvgamma(z, 1, sqrt(2), 0, 0)")).parameter.all
        ['a1', 'b2', 'b1', 'a0']
    """
    p, q = checked_orders(p, q)
    given = {"ar_par": ar_par, "ma_par": ma_par, "loc_par": loc_par, "Cogarch_var": Cogarch_var, "V_var": V_var}
    given |= {"Latent_var": Latent_var, "jump_variable": jump_variable, "time_variable": time_variable}
    for argument, name in given.items():
        checked_name(name, argument)
    info = CogarchInfo(p, q, ar_par, ma_par, loc_par, Cogarch_var, V_var, Latent_var, bool(XinExpr))
    noise, of_law = scalar_noise(measure or {"df": "rNIG(z, alpha, 0, alpha, 0)"}, measure_type)
    own, latent = (*info.weights, *info.polynomial, loc_par), [f"{Latent_var}{k}" for k in range(1, q + 1)]
    starts = tuple(f"{Latent_var}0{k}" for k in range(1, q + 1) if XinExpr)
    require_distinct(*own, *starts, *of_law, Cogarch_var, V_var, *latent, jump_variable, time_variable)

    variance, mark, weights, start = symbol(V_var), symbol(jump_variable), column(info.weights, q), column(starts, q)
    rates, kicks = symbolic_companion(info.polynomial) * column(latent), last_unit(q) * variance * mark**2
    first = [number(finite_number(startCogarch, "startCogarch")), symbol(loc_par) + weights.dot(start), *start]
    return Cogarch(
        drift=sympy.ImmutableMatrix([0, weights.dot(rates), *rates]),
        diffusion=sympy.ImmutableMatrix.zeros(q + 2, 1),
        xinit=sympy.ImmutableMatrix(first),
        states=tuple(column([Cogarch_var, V_var, *latent])),
        time=symbol(time_variable),
        uses=(("drift", own), ("measure", of_law), ("xinit", (loc_par, *(info.weights if starts else ()), *starts))),
        jump_coeff=sympy.ImmutableMatrix([sympy.sqrt(variance), weights.dot(kicks), *kicks]),
        measure=noise,
        marks=(mark,),
        info=info,
    )
