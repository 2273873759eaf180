"""Contrasts, the parameter space, one search and one fit. Nothing here knows a family of models."""
