"""Intervals, tests and draws of the parameters that hold their level."""
