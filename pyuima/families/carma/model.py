"""`setCarma`: v = loc + scale b'X, dX = A X dt + e dL."""

from dataclasses import dataclass
from functools import cached_property

import sympy

from pyuima.codegen.formula import symbol
from pyuima.display.latex import equations_text, formula_latex, formula_text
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
from pyuima.inputs import Formulas
from pyuima.model.coefficients import CoefficientReader
from pyuima.model.define import checked_hurst
from pyuima.model.measure import GivenMeasure
from pyuima.rlang.arguments import r_function


@dataclass(frozen=True, repr=False)
class CarmaInfo(Result):
    """The orders, and the arguments of `setCarma` that name things."""

    p: int = 1
    q: int = 0
    loc_par: str | None = None
    scale_par: str | None = None
    ar_par: str = "a"
    ma_par: str = "b"
    lin_par: str | None = None
    Carma_var: str = "v"
    Latent_var: str = "x"
    XinExpr: bool = False

    @property
    def autoregressive(self) -> tuple[str, ...]:
        """ap, ..., a1: the coefficients of a(z), from the constant up."""
        return tuple(f"{self.ar_par}{k}" for k in range(self.p, 0, -1))

    @property
    def moving_average(self) -> tuple[str, ...]:
        return tuple(f"{self.ma_par}{k}" for k in range(self.q + 1))

    @property
    def linear(self) -> tuple[str, ...]:
        """The coefficients of the noise's factor, if it has some of its own."""
        return tuple(f"{self.lin_par}{k}" for k in range(self.p + 1) if self.lin_par not in (None, self.ma_par))

    @property
    def scale(self) -> tuple[str, ...]:
        return () if self.scale_par is None else (self.scale_par,)

    @property
    def location(self) -> tuple[str, ...]:
        return () if self.loc_par is None else (self.loc_par,)

    @property
    def of_noise(self) -> tuple[str, ...]:
        """The parameters that multiply dL in the equations."""
        direct = (*self.scale, self.moving_average[-1]) if self.q == self.p - 1 else ()
        return (*direct, *self.linear)

    def observed(self, state: sympy.MatrixBase) -> sympy.Expr:
        """loc + scale b'X."""
        weighted = sympy.Mul(*map(symbol, self.scale)) * column(self.moving_average, self.p).dot(state)
        return weighted + sum(map(symbol, self.location))


@dataclass(frozen=True, repr=False, eq=False)
class Carma(CompanionModel):
    """Made by `setCarma`. Its states are v and X."""

    info: CarmaInfo = CarmaInfo()

    @cached_property
    def own_names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*self.info.of_noise, *self.names_in("drift", "location")]))

    @cached_property
    def all_names(self) -> tuple[str, ...]:
        return self.names_in("drift", "diffusion", "jump", "measure", "location", "xinit")

    @cached_property
    def observed(self) -> sympy.Expr:
        """v, in terms of X."""
        return self.info.observed(sympy.Matrix(self.states[1:]))

    @property
    def jump_steps(self) -> int:
        return self.info.p - self.info.q

    def require_linear(self, verb: str) -> None:
        """Refuse the models that can only be simulated."""
        if self.info.lin_par or self.hurst != 0.5:
            raise ModelError(f"{verb} does not cover CARMA models with lin_par or hurst. They can only be simulated.")

    @property
    def _noise(self) -> tuple[sympy.Expr, str]:
        """The factor of the noise in the last equation, and its differential."""
        if self.jump_coeff is not None:
            return self.jump_coeff[-1], "dZ"
        return self.diffusion[-1], "dW" if self.hurst == 0.5 else "dW^H"

    def equation_lines(self) -> list[str]:
        rows = [(x, [(rate, "dt")]) for x, rate in zip(self.states[1:], self.drift[1:], strict=True)]
        rows[-1][1].append(self._noise)
        return [f"{self.states[0]} = {formula_text(self.observed)}", *equations_text(rows).splitlines()]

    def latex_lines(self) -> list[str]:
        info, (factor, noise) = self.info, self._noise
        state, shift = (
            formula_latex(symbol(info.Latent_var.upper())),
            "".join(formula_latex(s) + " + " for s in column(info.location)),
        )
        scale = "".join(formula_latex(s) + r"\," for s in column(info.scale))
        noise = noise if factor == 1 else rf"\left({formula_latex(factor)}\right){noise}"
        vectors = {state: sympy.ImmutableMatrix(self.states[1:]), "b": column(info.moving_average, info.p)}
        return [
            rf"{formula_latex(self.states[0])} &= {shift}{scale}b^\top {state}",
            rf"d{state} &= A {state}\,dt + e\,{noise}",
            definitions_latex(**vectors | {"e": last_unit(info.p), "A": symbolic_companion(info.autoregressive)}),
        ]


def checked_orders(p: int, q: int) -> tuple[int, int]:
    p, q = checked_order(p, "p", 1), checked_order(q, "q", 0)
    if q >= p:
        raise ModelError(f"CARMA(p, q) needs q < p, but p = {p} and q = {q}.")
    return p, q


@r_function()
def setCarma(
    p: int,
    q: int,
    loc_par: str | None = None,
    scale_par: str | None = None,
    ar_par: str = "a",
    ma_par: str = "b",
    lin_par: str | None = None,
    Carma_var: str = "v",
    Latent_var: str = "x",
    XinExpr: bool = False,
    Cogarch: bool = False,
    *,
    measure: GivenMeasure | None = None,
    measure_type: str | None = None,
    xinit: Formulas | None = None,
    hurst: float | None = 0.5,
) -> Carma:
    """Describe a CARMA(p, q) process: v = loc + scale b'X, dX = A X dt + e dL.

    A has ones above its diagonal and the last row (-ap, ..., -a1), b is (b0, ..., bq, 0, ...), and e is the last unit
    vector. L is a Brownian motion unless `measure` is given.

    Args:
        p: The autoregressive order, which is the dimension of X.
        q: The moving-average order, from 0 to p - 1.
        loc_par: The name of the level. Without one the level is 0.
        scale_par: The name of a scale. With one, fits hold b0 at 1.
        ar_par: The stem of the names a1, ..., ap.
        ma_par: The stem of the names b0, ..., bq.
        lin_par: With "g", dL is multiplied by g0 + g1 x0 + ..., and with the stem `ma_par` by v. Such a model can be
            simulated but not fitted.
        Carma_var: The name of v.
        Latent_var: The stem of the names x0, x1, ... of X.
        XinExpr: Whether X starts at the parameters x00, x01, ...
        Cogarch: Has no effect. See `setCogarch`.
        measure: The law of L, as in `setModel`.
        measure_type: `"CP"` or `"code"`, as in `setModel`.
        xinit: The first X, by default 0. A first entry for v is allowed, but v always follows from X.
        hurst: The Hurst index of a fractional L, which can be simulated but not fitted.

    Returns:
        The model. `info` holds its orders and names.

    Example:
        >>> setCarma(2, 1, loc_par="mu").parameter.all
        ['b0', 'b1', 'a2', 'a1', 'mu']
    """
    p, q = checked_orders(p, q)
    optional = {"loc_par": loc_par, "scale_par": scale_par, "lin_par": lin_par}
    given = {"ar_par": ar_par, "ma_par": ma_par, "Carma_var": Carma_var, "Latent_var": Latent_var}
    for argument, name in (given | {key: name for key, name in optional.items() if name is not None}).items():
        checked_name(name, argument)
    info = CarmaInfo(p, q, loc_par, scale_par, ar_par, ma_par, lin_par, Carma_var, Latent_var, bool(XinExpr))
    noise, of_law = scalar_noise(measure, measure_type) if measure or measure_type else (None, ())
    if noise and hurst != 0.5:
        raise ModelError("The noise is either fractional or given by measure. Leave out one of them.")
    latent, shape = [f"{Latent_var}{k}" for k in range(p)], (*info.scale, *info.moving_average, *info.autoregressive)
    start, of_start = _start(info, xinit)
    require_distinct(*shape, *info.location, *info.linear, *of_law, Carma_var, *latent, "t", *("z" if noise else ""))
    require_distinct(*of_start, Carma_var, *latent, "t")

    state, zeros = column(latent), sympy.ImmutableMatrix.zeros(p + 1, 1)
    factor = column(info.linear).dot([1, *state]) if info.linear else symbol(Carma_var) if lin_par else 1

    def with_observed(moves: sympy.MatrixBase) -> sympy.ImmutableMatrix:
        return sympy.ImmutableMatrix([info.observed(moves) - info.observed(0 * moves), *moves])

    first, kicks = sympy.ImmutableMatrix([info.observed(start), *start]), with_observed(last_unit(p) * factor)
    in_first = tuple(name for name in dict.fromkeys([*shape, *info.location, *of_start]) if first.has(symbol(name)))
    uses = {
        "drift": shape,
        "jump" if noise else "diffusion": info.of_noise,
        "measure": of_law,
        "location": info.location,
    }
    return Carma(
        drift=with_observed(symbolic_companion(info.autoregressive) * state),
        diffusion=zeros if noise else kicks,
        xinit=first,
        states=tuple(column([Carma_var, *latent])),
        time=symbol("t"),
        uses=(*uses.items(), ("xinit", in_first)),
        hurst=checked_hurst(hurst),
        jump_coeff=kicks if noise else None,
        measure=noise,
        marks=(symbol("z"),) if noise else (),
        info=info,
    )


def _start(info: CarmaInfo, xinit: Formulas | None) -> tuple[sympy.ImmutableMatrix, tuple[str, ...]]:
    """The first X, and the names in it."""
    if xinit is None:
        xinit = [f"{info.Latent_var}0{k}" for k in range(info.p)] if info.XinExpr else 0
    reader = CoefficientReader({})
    entries = [*reader.matrix(xinit, "xinit")]
    if len(entries) not in (1, info.p, info.p + 1):
        raise ModelError(f"xinit has {len(entries)} values, but the state has {info.p}.")
    start = sympy.ImmutableMatrix((entries * info.p)[-info.p :])
    return start, reader.parameters("xinit", start, set())
