"""Conditional moments from the generator."""
