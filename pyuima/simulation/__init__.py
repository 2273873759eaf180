"""Schemes and noises."""

__all__: list[str] = []
