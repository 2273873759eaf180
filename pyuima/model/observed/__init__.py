"""Samplings and data: when a process is seen, and what was seen."""

__all__: list[str] = []
