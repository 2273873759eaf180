"""Long work in blocks, which stay in cache and bound the memory."""

#: About as many numbers as stay in the processor's cache while they are worked on.
CACHED = 1 << 15


def slices(count: int, size: int) -> list[slice]:
    """Consecutive slices of `size` that cover `count` items. The last may be shorter."""
    return [slice(first, min(first + size, count)) for first in range(0, count, size)]


def cached_slices(count: int, width: int = 1) -> list[slice]:
    """Slices that stay in cache, of items that have `width` numbers each."""
    return slices(count, CACHED // width + 1)
