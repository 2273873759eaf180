"""Immutable models, samplings, data and yuima objects."""

from pyuima.model.define import setModel
from pyuima.model.model import Model
from pyuima.model.yuima import Yuima, setYuima

__all__ = ["Model", "Yuima", "setModel", "setYuima"]
