"""Kramers-Moyal moment matching."""

__all__: list[str] = []
