"""Monte Carlo studies, the bootstrap and fits of many series."""

__all__: list[str] = []
