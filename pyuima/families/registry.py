"""The families that the verbs know. A new one is a package and an entry here."""

from pyuima.families.carma.family import CarmaFamily
from pyuima.families.cogarch.family import CogarchFamily
from pyuima.families.diffusion.family import Diffusion
from pyuima.families.family import Family, family_of
from pyuima.families.fractional.family import Fractional
from pyuima.families.hidden.family import Hidden
from pyuima.families.jumps.family import CompoundPoisson, JumpDiffusion
from pyuima.families.levy.family import Levy
from pyuima.families.points.family import Points
from pyuima.families.regression.family import Regression
from pyuima.model.kinds import KINDS
from pyuima.model.named import ENTRIES

# `qmle` and `fitModel` take `family_of` from here, so importing the package registers the families.
__all__ = ["FAMILIES", "family_of", "register"]

FAMILIES: tuple[Family, ...] = (
    Diffusion(),
    JumpDiffusion(),
    CompoundPoisson(),
    Levy(),
    Fractional(),
    Regression(),
    Hidden(),
    Points(),
    CarmaFamily(),
    CogarchFamily(),
)


def register(*families: Family) -> None:
    for family in families:
        KINDS.append(family)
        ENTRIES.update(family.named_models)


register(*FAMILIES)
