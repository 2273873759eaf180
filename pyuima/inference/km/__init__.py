"""Kramers-Moyal moment matching."""

from pyuima.inference.km.coefficients import kmCoefficients
from pyuima.inference.km.fitting import kmFit

__all__ = ["kmCoefficients", "kmFit"]
