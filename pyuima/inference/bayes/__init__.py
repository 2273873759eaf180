"""Quasi-Bayes estimators."""

from pyuima.inference.bayes.estimators import adaBayes, lseBayes

__all__ = ["adaBayes", "lseBayes"]
