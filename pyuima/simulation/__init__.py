"""Paths of a model: schemes, noises and the one loop that joins them."""
