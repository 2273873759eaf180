"""Regression on the paths of a model, with Student-Lévy noise."""
