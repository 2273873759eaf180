"""Equations driven by fractional Brownian motion."""
