"""Probability laws and their random numbers."""
