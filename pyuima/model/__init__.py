"""Immutable models, samplings, data and yuima objects."""

from pyuima.model.define import setModel, setPoisson
from pyuima.model.model import Model
from pyuima.model.named import NAMED_MODELS, namedModel
from pyuima.model.yuima import Yuima, setYuima

__all__ = ["NAMED_MODELS", "Model", "Yuima", "namedModel", "setModel", "setPoisson", "setYuima"]
