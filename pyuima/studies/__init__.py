"""Workflows on top of the estimators."""
