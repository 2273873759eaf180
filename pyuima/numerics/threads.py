"""All use of threads: the count of cores, work shared between them, and the limit on BLAS's own threads.

No thread outlives the call that started it, so a forked process inherits no dead pool.
"""

import contextlib
import contextvars
import functools
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

#: Inside a worker of `thread_map`, the event that is set once its results are no longer wanted.
_CANCELLED: contextvars.ContextVar[threading.Event | None] = contextvars.ContextVar("cancelled", default=None)


@functools.cache
def cores() -> int:
    """The cores that this process may use, given its affinity and its container's quota."""
    import loky

    return int(loky.cpu_count())


def thread_map(work: Callable[[Item], Result], items: Iterable[Item], threads: int | None = None) -> list[Result]:
    """`work` of each item, in order, on `threads` threads (by default one for each core).

    The work should release the interpreter's lock, as NumPy and numba kernels do. It sees the caller's context
    variables, such as `np.errstate`; work that draws random numbers must give each item a stream of its own. Inside
    another `thread_map` the items run in turn, since the cores are already busy. An error or an interrupt drops the
    items that have not started, and long items should return early once `cancelled()` is true.
    """
    items = list(items)
    if len(items) < 2 or _CANCELLED.get() is not None or (threads := threads or cores()) == 1:
        return [work(item) for item in items]
    stop, context = threading.Event(), contextvars.copy_context()
    context.run(_CANCELLED.set, stop)
    pool = ThreadPoolExecutor(threads)
    try:
        futures = [pool.submit(context.copy().run, work, item) for item in items]
        for future in as_completed(futures):
            future.result()
        return [future.result() for future in futures]
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)


def cancelled() -> bool:
    """Whether the `thread_map` that runs this work has been interrupted, or has failed on another item."""
    stop = _CANCELLED.get()
    return stop is not None and stop.is_set()


def one_ahead(items: Iterator[Item]) -> Iterator[Item]:
    """The same items (never None), each made on a second thread while the one before it is in use."""
    if _CANCELLED.get() is not None or cores() == 1:
        yield from items
        return
    fetch = functools.partial(contextvars.copy_context().run, lambda: next(items, None))
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(fetch)
        while (item := coming.result()) is not None:
            coming = pool.submit(fetch)
            yield item


class _BlasLimit:
    """The limit belongs to the whole process, so it is lifted only when the last thread that wants it has left."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.users = 0
        self.limits = contextlib.ExitStack()


_BLAS = _BlasLimit()
if hasattr(os, "register_at_fork"):
    # Another thread may hold the lock at the moment of the fork, and that thread does not exist in the child.
    os.register_at_fork(after_in_child=lambda: setattr(_BLAS, "lock", threading.Lock()))


@contextlib.contextmanager
def one_blas_thread() -> Iterator[None]:
    """Keep BLAS to one thread. Products of small matrices are several times slower when it shares them out."""
    with _BLAS.lock:
        if not _BLAS.users:
            _BLAS.limits.enter_context(_blas_libraries("scipy.linalg" in sys.modules).limit(limits=1))
        _BLAS.users += 1
    try:
        yield
    finally:
        with _BLAS.lock:
            _BLAS.users -= 1
            if not _BLAS.users:
                _BLAS.limits.close()


@functools.cache
def _blas_libraries(has_scipy: bool) -> "ThreadpoolController":
    """The search takes milliseconds, so it is repeated only once scipy has loaded its own copy of BLAS."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
