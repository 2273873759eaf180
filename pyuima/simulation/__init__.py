"""Paths of a model: schemes, noises and the one loop that joins them."""

from pyuima.simulation import door as door
from pyuima.simulation.ensemble import Ensemble

__all__ = ["Ensemble"]
