"""The diffusion toolbox: selection, sparsity, change points and tests."""

from pyuima.inference.toolbox.cir import fitCIR, simCIR
from pyuima.inference.toolbox.degenerate import qmleDegenerate
from pyuima.inference.toolbox.divergence import phi_test
from pyuima.inference.toolbox.drift_squares import lse
from pyuima.inference.toolbox.information import limiting_gamma
from pyuima.inference.toolbox.known_change import CPoint, qmleL, qmleR
from pyuima.inference.toolbox.refitting import poest
from pyuima.inference.toolbox.selection import IC
from pyuima.inference.toolbox.sparsity import lasso
from pyuima.inference.toolbox.unknown_change import changePoint

__all__ = [
    "IC",
    "CPoint",
    "changePoint",
    "fitCIR",
    "lasso",
    "limiting_gamma",
    "lse",
    "phi_test",
    "poest",
    "qmleDegenerate",
    "qmleL",
    "qmleR",
    "simCIR",
]
