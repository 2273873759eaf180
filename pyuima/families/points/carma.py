"""CARMA(p,q)-Hawkes processes, whose kernel is that of a continuous-time ARMA model."""

import builtins
from dataclasses import dataclass

import sympy

from pyuima.codegen.formula import symbol
from pyuima.codegen.user_functions import UserCall
from pyuima.display.result import NamedList, Result
from pyuima.errors import InputError, ModelError, choose, quoted
from pyuima.families.family import family_of, problem_of
from pyuima.families.points.carma_kernel import CarmaKernel
from pyuima.families.points.define import counting_equations, has_unit_jumps
from pyuima.families.points.model import LAG, Intensity, PointProcess
from pyuima.inputs import ParameterValues
from pyuima.laws.define import GivenLaw
from pyuima.model.yuima import Yuima
from pyuima.rlang.arguments import as_count, r_function
from pyuima.rlang.calls import RecordedCall

MOST_ORDER = 10


@dataclass(frozen=True, repr=False)
class CarmaHawkesInfo(Result):
    """R's slot `info`."""

    p: int
    q: int
    base_Int: str
    ar_par: list[str]
    ma_par: list[str]


class CarmaHawkes(PointProcess):
    """Its parameters are the baseline, a_1 to a_p, and b_0 to b_q."""

    @property
    def carma_kernel(self) -> CarmaKernel:
        return self.intensity.kernel[0].args[0]

    @property
    def info(self) -> CarmaHawkesInfo:
        p, (base, *names) = self.carma_kernel.function, self.intensity_names
        return CarmaHawkesInfo(p, len(names) - p - 1, base, names[:p], names[p:])


@r_function()
def setCarmaHawkes(
    p: int,
    q: int,
    law: GivenLaw | None = None,
    base_Int: str = "mu0",
    ar_par: str = "a",
    ma_par: str = "b",
    Counting_Process: str = "N",
    Intensity_var: str = "lambda",
    Latent_var: str = "x",
    time_var: str = "t",
    Type_Jump: bool = False,
    XinExpr: bool = False,
) -> CarmaHawkes:
    r"""Describe the process with $\lambda = \mu_0 + b' X$, where $dX = A X\, dt + e\, dN$ and $X(0) = 0$.

    A is the companion matrix with last row $(-a_p, \dots, -a_1)$, e is the last unit vector, and
    $b = (b_0, \dots, b_q, 0, \dots)$. The kernel $b' e^{A u} e$ must not be negative, and its integral is $b_0 / a_p$.

    Args:
        p: The autoregressive order.
        q: The moving-average order, which is less than `p`.
        law: The law of the counter's jumps. By default each is 1.
        base_Int: The name of the baseline.
        ar_par: The name of the autoregressive coefficients, which are numbered from 1.
        ma_par: The name of the moving-average coefficients, which are numbered from 0.
        Counting_Process: The name of the counter.
        Intensity_var: The name of the intensity.
        Latent_var: Has no effect, since X is not stored.
        time_var: The name of the time.
        Type_Jump: Has no effect.
        XinExpr: Must be false: X starts at 0.

    Returns:
        The model. Its `info` holds the orders and the names.

    Example:
        >>> setCarmaHawkes(p=2, q=1).PPR.allparam
        ['mu0', 'a1', 'a2', 'b0', 'b1']
    """
    if not as_count(q, "q", least=0) < as_count(p, "p") <= MOST_ORDER:
        raise ModelError(f"The orders must satisfy q < p <= {MOST_ORDER}, but p is {p} and q is {q}.")
    if XinExpr:
        raise ModelError("XinExpr is not supported: the latent state starts at 0.")
    names = (*(f"{ar_par}{k + 1}" for k in range(int(p))), *(f"{ma_par}{k}" for k in range(int(q) + 1)))
    if len({*(every := (*names, base_Int, Counting_Process, Intensity_var, time_var))}) < len(every):
        raise ModelError(f"setCarmaHawkes needs distinct names, not {quoted(every)}.")
    equations = counting_equations([Counting_Process], time_var, law and {"df": law})
    kernel = UserCall(CarmaKernel("carma", int(p)), LAG, *map(symbol, names))  # type: ignore[arg-type]
    formulas = sympy.ImmutableMatrix([symbol(base_Int)]), sympy.ImmutableMatrix([kernel])
    positive, unit_jumps = (base_Int, *names[: int(p) + 1], names[-1]), has_unit_jumps(equations, (0,))
    intensity = Intensity((0,), *formulas, (0,), (symbol(Intensity_var),), "s", unit_jumps, positive)
    return CarmaHawkes.with_intensity(equations, intensity, ((base_Int,), names))


@r_function()
def EstimCarmaHawkes(
    yuima: Yuima,
    start: ParameterValues | None = None,
    est_method: str = "qmle",
    method: str = "BFGS",
    lower: ParameterValues | None = None,
    upper: ParameterValues | None = None,
    lags: None = None,
    display: bool = False,
) -> NamedList:
    """Maximise the exact likelihood of a CARMA-Hawkes process, from the first row of its counts to the last.

    `qmle` of the same object gives the same estimates, as a fit with standard errors.

    Args:
        yuima: A model from `setCarmaHawkes`, with its counts.
        start: Start values by name. They may be left out.
        est_method: `"qmle"`.
        method: As in `qmle`.
        lower: Lower bounds by name.
        upper: Upper bounds by name.
        lags: Has no effect.
        display: Whether to print the estimates.

    Returns:
        The list of R's `optim`: `par`, `value` (minus the log-likelihood), `counts` (not kept), `convergence` and
        `message`.

    Example:
        >>> path = simulate(setCarmaHawkes(1, 0), seed=1, true_parameter=dict(mu0=1, a1=2, b0=1), Terminal=500)
        >>> EstimCarmaHawkes(path).convergence
        0
    """
    call = RecordedCall.of(EstimCarmaHawkes, locals())
    choose({"qmle": None}, est_method, "est_method")
    problem = problem_of(yuima, start, lower, upper, None, method)
    if not isinstance(problem.model, CarmaHawkes):
        raise InputError("EstimCarmaHawkes needs a model made by setCarmaHawkes. For any other, use qmle.")
    fit = family_of(problem.model).mle(call, problem).with_warnings()
    if display:
        builtins.print(fit)
    message = " ".join(map(str, fit.doubts)) or None
    return NamedList(par=fit.coef, value=fit.min, counts=None, convergence=int(not fit.converged), message=message)
