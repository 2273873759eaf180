"""Estimators for jumps, Lévy noise and fractional noise."""

from pyuima.inference.jumps.fractional import mmfrac, qgv
from pyuima.inference.jumps.levy import qmleLevy
from pyuima.inference.jumps.normality import JBtest, snr

__all__ = ["JBtest", "mmfrac", "qgv", "qmleLevy", "snr"]
