"""Probability laws for jumps and priors."""

__all__: list[str] = []
