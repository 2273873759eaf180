"""Files and data sets."""

__all__: list[str] = []
