"""Immutable models and yuima objects."""
