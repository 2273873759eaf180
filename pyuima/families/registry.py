"""The families that the verbs know. A new one is a package and an entry here."""

import functools

from pyuima.errors import ModelError
from pyuima.families.diffusion.family import Diffusion
from pyuima.families.family import Family
from pyuima.families.fractional.family import Fractional
from pyuima.families.jumps.family import CompoundPoisson, JumpDiffusion
from pyuima.families.levy.family import Levy
from pyuima.model.model import Model

FAMILIES: tuple[Family, ...] = (Diffusion(), JumpDiffusion(), CompoundPoisson(), Levy(), Fractional())


@functools.lru_cache(maxsize=256)
def family_of(model: Model) -> Family:
    for family in FAMILIES:
        if family.includes(model):
            return family
    raise ModelError(f"No family of models includes this {type(model).__name__}, so nothing can be done with it.")
