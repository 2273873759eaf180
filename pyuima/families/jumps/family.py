"""The families with compound Poisson jumps."""

from pyuima.families.family import Family
from pyuima.model.model import Model


class JumpDiffusion(Family):
    member, estimators = "a jump diffusion", "qmle and qmleLevy"

    def includes(self, model: Model) -> bool:
        return type(model) is Model and model.hurst == 0.5 and model.measure_type == "CP" and not model.is_poisson


class CompoundPoisson(Family):
    member, estimators = "a compound Poisson process", "qmle"

    def includes(self, model: Model) -> bool:
        return type(model) is Model and model.hurst == 0.5 and model.is_poisson
