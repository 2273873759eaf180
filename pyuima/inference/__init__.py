"""One quasi-likelihood, one optimiser, one fit type, and the estimators on them."""

from pyuima.inference.fit import Fit
from pyuima.inference.quasi_likelihood import qmle, quasilogl

__all__ = ["Fit", "qmle", "quasilogl"]
