"""Statistics of non-synchronous, noisy tick data."""

__all__: list[str] = []
