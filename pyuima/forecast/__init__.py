"""Forecasts from a fit."""
