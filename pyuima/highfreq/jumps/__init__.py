"""Measures of variation that resist jumps, and tests for jumps."""
