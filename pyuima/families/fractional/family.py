"""The family of equations with fractional noise."""

from pyuima.families.family import Family
from pyuima.model.model import Model


class Fractional(Family):
    member, estimators = "an equation with fractional noise", "qgv and mmfrac"

    def includes(self, model: Model) -> bool:
        return type(model) is Model and model.hurst != 0.5
