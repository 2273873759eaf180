"""The family of equations with fractional noise."""

from typing import ClassVar

from pyuima.errors import InputError
from pyuima.estimation.fit import Fit
from pyuima.families.family import Estimators, Family, Limits
from pyuima.families.fractional.estimators import mmfrac, qgv
from pyuima.model.model import Model
from pyuima.model.named import NamedModel, positive
from pyuima.model.yuima import Yuima

FRACTIONAL_OU = NamedModel(
    "Fractional Ornstein-Uhlenbeck",
    "-kappa*x",
    "sigma",
    {"kappa": 2.0, "sigma": 0.5},
    (0.0,),
    positive("kappa", "sigma"),
    options={"hurst": 0.7},
    estimated=("hurst",),
)


class Fractional(Family):
    members, estimators = "equations with fractional noise", "qgv and mmfrac"
    named_models: ClassVar = {"fou": FRACTIONAL_OU}

    def includes(self, model: Model) -> bool:
        return type(model) is Model and model.hurst != 0.5

    def heading(self, model: Model) -> str:
        jumps = "" if model.measure is None else " with Levy jumps"
        return f"Diffusion process{jumps} with Hurst index: {model.hurst or 'unknown'}"

    def settings(self, model: Model) -> dict[str, float | None]:
        return {"hurst": model.hurst}

    def default_fit(self, yuima: Yuima, limits: Limits, estimators: Estimators) -> Fit:
        if limits.keys() & {"fixed", "start"}:
            raise InputError("Fractional models are fitted by moments, which take no start and no fixed values.")
        model = yuima.require_model()
        return (mmfrac if model.drift.has(*model.states) else qgv)(yuima)
