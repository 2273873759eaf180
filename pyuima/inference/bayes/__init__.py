"""Quasi-Bayes estimators."""

__all__: list[str] = []
