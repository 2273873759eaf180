"""The family of equations with Lévy noise."""

from pyuima.estimation.fit import Fit
from pyuima.families.family import Estimators, Family, Limits
from pyuima.families.jumps.family import jump_heading
from pyuima.families.levy.qmle import qmleLevy
from pyuima.model.model import Model
from pyuima.model.yuima import Yuima


class Levy(Family):
    members, estimators = "equations with Lévy noise", "qmleLevy"

    def includes(self, model: Model) -> bool:
        return type(model) is Model and model.hurst == 0.5 and model.measure_type == "code"

    def heading(self, model: Model) -> str:
        return jump_heading(model)

    def default_fit(self, yuima: Yuima, limits: Limits, estimators: Estimators) -> Fit:
        return qmleLevy(yuima, joint=True, **limits)
