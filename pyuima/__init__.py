"""Simulation and inference for stochastic differential equations, with the calls of R's YUIMA.

The public names are the generics, and those that each package below lists in its `__all__`.
"""

from pyuima import gui, highfreq, inference, io, laws, missing, model, moments, simulation
from pyuima.gui import *
from pyuima.highfreq import *
from pyuima.inference import *
from pyuima.inference import bayes, jumps, km, toolbox
from pyuima.inference.bayes import *
from pyuima.inference.jumps import *
from pyuima.inference.km import *
from pyuima.inference.toolbox import *
from pyuima.io import *
from pyuima.laws import *
from pyuima.missing import *
from pyuima.model import *
from pyuima.model import observed
from pyuima.model.observed import *
from pyuima.moments import *
from pyuima.rlang import generics
from pyuima.rlang.generics import *
from pyuima.simulation import *
from pyuima.studies import checks, explore, replication
from pyuima.studies.checks import *
from pyuima.studies.explore import *
from pyuima.studies.replication import *

__all__: list[str] = []
__all__ += generics.__all__
__all__ += model.__all__
__all__ += observed.__all__
__all__ += io.__all__
__all__ += laws.__all__
__all__ += simulation.__all__
__all__ += moments.__all__
__all__ += inference.__all__
__all__ += bayes.__all__
__all__ += km.__all__
__all__ += toolbox.__all__
__all__ += jumps.__all__
__all__ += highfreq.__all__
__all__ += checks.__all__
__all__ += replication.__all__
__all__ += explore.__all__
__all__ += gui.__all__
__all__ += missing.__all__
