"""Long work in blocks, which stay in cache and bound the memory."""


def slices(count: int, size: int) -> list[slice]:
    """Consecutive slices of `size` that cover `count` items. The last may be shorter."""
    return [slice(first, min(first + size, count)) for first in range(0, count, size)]
