"""Estimators of the quadratic covariation."""
