"""Forecasts and diagnostics of a fit."""

__all__: list[str] = []
