"""Estimators for jumps, Lévy noise and fractional noise."""

__all__: list[str] = []
