"""`setLRM`: the model Y = mu . X + sigma L / sqrt(nu), where L is the Student-Lévy process."""

from collections.abc import Sequence
from dataclasses import dataclass

import sympy

from pyuima.codegen.formula import symbol
from pyuima.display.latex import Latex, formula_latex, formula_text
from pyuima.errors import InputError, ModelError, quoted
from pyuima.laws.parametric import ParametricLaw
from pyuima.laws.student import StudentDefinition
from pyuima.model.characteristic import Characteristic
from pyuima.model.model import Model
from pyuima.model.yuima import Yuima, setYuima
from pyuima.observations.data import Data
from pyuima.observations.sampling import Sampling
from pyuima.rlang.arguments import r_function
from pyuima.rlang.generics import toLatex


@dataclass(frozen=True, repr=False, eq=False)
class LevyRegression(Model):
    """Its equations are the regressors'. The data have one more series, the response."""

    response: str = "Y"
    #: The slopes, the scale and the degrees of freedom.
    regression_names: tuple[str, ...] = ()

    @property
    def regressors(self) -> Model:
        uses = [(part, tuple(n for n in names if n not in self.regression_names)) for part, names in self.uses]
        return Model.of(self, uses=tuple(uses))

    @property
    def series_names(self) -> list[str]:
        return [*self.state_variable, self.response]

    @property
    def formula(self) -> sympy.Expr:
        *slopes, scale, nu = map(symbol, self.regression_names)
        return sympy.Matrix(slopes).dot(self.states) + scale * symbol("L") / sympy.sqrt(nu)

    def __repr__(self) -> str:
        lines = [self.kind.heading(self), f"{self.response} = {formula_text(self.formula)}"]
        return "\n".join(
            [*lines, "L(1) ~ Student's t with nu degrees of freedom", "", f"Regressors: {self.regressors}"]
        )

    def _repr_latex_(self) -> Latex:
        response = f"$$\n{formula_latex(symbol(self.response))} = {formula_latex(self.formula)}\n$$"
        return Latex(f"{response}\n\n{toLatex(self.regressors)}")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RegressionYuima(Yuima):
    """A yuima object with R's slots for a regression."""

    unit_Levy: ParametricLaw
    regressors: Model
    LevyRM: str
    coeff: list[str]
    paramRM: list[str]
    paramAll: list[str]
    solve_varRM: list[str]


@r_function()
def setLRM(
    unit_Levy: ParametricLaw,
    yuima_regressors: Model | Yuima,
    LevyRM: str = "Y",
    coeff: Sequence[str] = ("mu", "sigma0"),
    data: Data | None = None,
    sampling: Sampling | None = None,
    characteristic: Characteristic | None = None,
) -> RegressionYuima:
    """Describe the regression Y = mu . X + sigma L / sqrt(nu), where L is the Student-Lévy process.

    Args:
        unit_Levy: The law of the noise, from `setLaw_th`.
        yuima_regressors: The model of X, or a yuima object that holds it.
        LevyRM: The name of Y.
        coeff: The stem of the slopes' names, which are numbered from 1, and the name of sigma.
        data: The regressors and Y, by name or else in that order.
        sampling: The times to simulate at.
        characteristic: As in `setYuima`.

    Returns:
        A yuima object for `simulate`, `estimation_LRM` and `mle`.

    Example:
        >>> setLRM(setLaw_th(), setModel(drift="cos(t)", diffusion="0", solve_variable="X")).paramRM
        ['mu1', 'sigma0', 'nu']
    """
    regressors = yuima_regressors.require_model() if isinstance(yuima_regressors, Yuima) else yuima_regressors
    if not isinstance(unit_Levy, StudentDefinition) or type(regressors) is not Model:
        raise InputError("setLRM takes a law from setLaw_th, and then the regressors' model from setModel.")
    if isinstance(coeff, str) or len(coeff) != 2:
        raise InputError(f"coeff must be the stem of the slopes' names and the name of the scale, not {coeff!r}.")
    names = [*(f"{coeff[0]}{i + 1}" for i in range(regressors.equation_number)), coeff[1], "nu"]
    used = [*regressors.all_names, *regressors.state_variable, regressors.time_variable, LevyRM, *names]
    if repeated := [name for name in dict.fromkeys(used) if used.count(name) > 1]:
        raise ModelError(f"The regression's name {quoted(repeated)} is taken. Change coeff, LevyRM or the regressors.")
    uses = dict(regressors.uses) | {"measure": (*regressors.names_in("measure"), *names)}
    model = LevyRegression.of(regressors, uses=tuple(uses.items()), response=LevyRM, regression_names=tuple(names))
    plain = setYuima(data, model, sampling, characteristic)
    return RegressionYuima(
        plain.data,
        model,
        plain.sampling,
        characteristic=characteristic,
        unit_Levy=unit_Levy,
        regressors=regressors,
        LevyRM=LevyRM,
        coeff=names[:-1],
        paramRM=names,
        paramAll=[*regressors.all_names, *names],
        solve_varRM=model.series_names,
    )
