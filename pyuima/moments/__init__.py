"""Conditional moments from the generator."""

__all__: list[str] = []
