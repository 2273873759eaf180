"""Selection, sparsity, change points and tests for diffusions."""

__all__: list[str] = []
