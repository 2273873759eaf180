"""Conditional moments from the generator."""

from pyuima.moments.table import kmMoments

__all__ = ["kmMoments"]
