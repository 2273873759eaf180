"""Immutable models, samplings, data and yuima objects."""
