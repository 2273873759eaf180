"""The family of diffusions."""

from pyuima.families.family import Family
from pyuima.model.model import Model


class Diffusion(Family):
    member, estimators = "a diffusion", "qmle"

    def includes(self, model: Model) -> bool:
        return type(model) is Model and model.hurst == 0.5 and model.measure is None
