"""Well-known models as plain data, with the natural ranges of their parameters."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from pyuima.display.result import NamedList, Result
from pyuima.errors import choose
from pyuima.model.define import setModel
from pyuima.model.model import Model
from pyuima.rlang.arguments import r_function


@dataclass(frozen=True)
class NamedModel(Result):
    """An entry of `NAMED_MODELS`. `lower` and `upper` suit `qmle`; a parameter that they leave out is free."""

    title: str
    drift: str | tuple[str, ...]
    diffusion: str | tuple[str, ...]
    #: Values that give a typical path from `xinit`, with time in years.
    example: Mapping[str, float]
    xinit: tuple[float, ...]
    lower: Mapping[str, float]
    upper: Mapping[str, float] = field(default_factory=dict)
    #: Further arguments of `setModel`.
    options: Mapping[str, Any] = field(default_factory=dict)

    @property
    def model(self) -> Model:
        return setModel(self.drift, self.diffusion, **self.options)


def _positive(*names: str) -> dict[str, float]:
    return dict.fromkeys(names, 0.0)


NAMED_MODELS: Mapping[str, NamedModel] = NamedList(
    bm=NamedModel("Brownian motion", "mu", "sigma", {"mu": 0.1, "sigma": 0.3}, (0.0,), _positive("sigma")),
    gbm=NamedModel(
        "Geometric Brownian motion", "mu*x", "sigma*x", {"mu": 0.08, "sigma": 0.2}, (100.0,), _positive("sigma")
    ),
    ou=NamedModel(
        "Ornstein-Uhlenbeck", "-kappa*x", "sigma", {"kappa": 2.0, "sigma": 0.5}, (1.0,), _positive("kappa", "sigma")
    ),
    vasicek=NamedModel(
        "Vasicek",
        "kappa*(mu-x)",
        "sigma",
        {"kappa": 2.0, "mu": 1.0, "sigma": 0.3},
        (1.0,),
        _positive("kappa", "sigma"),
    ),
    cir=NamedModel(
        "Cox-Ingersoll-Ross",
        "kappa*(mu-x)",
        "sigma*sqrt(x)",
        {"kappa": 2.0, "mu": 1.0, "sigma": 0.5},
        (1.0,),
        _positive("kappa", "mu", "sigma"),
    ),
    cev=NamedModel(
        "Constant elasticity of variance",
        "mu*x",
        "sigma*x^gamma",
        {"mu": 0.08, "sigma": 0.5, "gamma": 0.8},
        (100.0,),
        _positive("sigma"),
    ),
    ckls=NamedModel(
        "Chan-Karolyi-Longstaff-Sanders",
        "kappa*(mu-x)",
        "sigma*x^gamma",
        {"kappa": 2.0, "mu": 1.0, "sigma": 0.4, "gamma": 0.8},
        (1.0,),
        _positive("kappa", "mu", "sigma", "gamma"),
    ),
    hyperbolic=NamedModel(
        "Hyperbolic",
        "-kappa*(x-mu)/sqrt(delta^2+(x-mu)^2)",
        "sigma",
        {"kappa": 2.0, "mu": 0.0, "delta": 0.5, "sigma": 1.0},
        (0.0,),
        _positive("kappa", "delta", "sigma"),
    ),
    jacobi=NamedModel(
        "Jacobi",
        "kappa*(mu-x)",
        "sigma*sqrt(x*(1-x))",
        {"kappa": 2.0, "mu": 0.5, "sigma": 0.5},
        (0.5,),
        _positive("kappa", "mu", "sigma"),
        {"mu": 1.0},
    ),
    double_well=NamedModel(
        "Double well",
        "alpha*x-beta*x^3",
        "sigma",
        {"alpha": 1.0, "beta": 1.0, "sigma": 0.7},
        (1.0,),
        _positive("beta", "sigma"),
    ),
    heston=NamedModel(
        "Heston",
        ("mu*s", "kappa*(theta-v)"),
        ("s*sqrt(v)", "xi*sqrt(v)"),
        {"mu": 0.08, "kappa": 3.0, "theta": 0.04, "xi": 0.2, "rho": -0.6},
        (100.0, 0.04),
        _positive("kappa", "theta", "xi") | {"rho": -1.0},
        {"rho": 1.0},
        {"state_variable": ("s", "v"), "correlation": "rho"},
    ),
    merton=NamedModel(
        "Merton's jump diffusion (log price)",
        "mu",
        "sigma",
        {"mu": 0.1, "sigma": 0.15, "lambda": 5.0, "m": -0.02, "s": 0.08},
        (4.6,),
        _positive("sigma", "lambda", "s"),
        options={"jump_coeff": "1", "measure": {"intensity": "lambda", "df": "dnorm(z, m, s)"}, "measure_type": "CP"},
    ),
    fou=NamedModel(
        "Fractional Ornstein-Uhlenbeck",
        "-kappa*x",
        "sigma",
        {"kappa": 2.0, "sigma": 0.5},
        (0.0,),
        _positive("kappa", "sigma"),
        options={"hurst": 0.7},
    ),
)


def named_entry(name: str, argument: str = "name") -> NamedModel:
    """The entry of `NAMED_MODELS`, however its key is capitalised or spaced."""
    return choose(NAMED_MODELS, str(name).lower().replace(" ", "_").replace("-", "_"), argument)


@r_function()
def namedModel(name: str) -> Model:
    """A well-known model, by its key in `NAMED_MODELS`, which also holds its bounds and example values.

    The keys are bm, gbm, ou, vasicek, cir, cev, ckls, hyperbolic, jacobi, double_well, heston, merton and fou.

    Example:
        >>> namedModel("CIR").parameter.all
        ['kappa', 'mu', 'sigma']
    """
    return named_entry(name).model
