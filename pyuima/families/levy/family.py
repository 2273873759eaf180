"""The family of equations with Lévy noise."""

from pyuima.families.family import Family
from pyuima.model.model import Model


class Levy(Family):
    member, estimators = "an equation with Lévy noise", "qmleLevy"

    def includes(self, model: Model) -> bool:
        return type(model) is Model and model.hurst == 0.5 and model.measure_type == "code"
