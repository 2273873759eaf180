"""Files and data sets."""

from pyuima.io.datasets import data

__all__ = ["data"]
