"""One pass over the data, which takes every sum that a contrast needs."""

import functools
import math
import time
import weakref
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from pyuima.arrays import Array
from pyuima.codegen.graph import Term, walk
from pyuima.codegen.jit import Kernel, kernel
from pyuima.codegen.source import compilable, define, function_source, statements, unpacking
from pyuima.estimation.increments import Increments
from pyuima.numerics.threads import thread_map
from pyuima.observations.path import ObservedPath

#: NumPy works on this many steps at a time: they stay in cache, and BLAS starts no threads for a dot product.
BLOCK = 10_000
#: Compiled passes give each thread this many steps at a time. It is fixed, so sums do not depend on the threads.
THREAD_BLOCK = 125_000
#: Columns such as log(x) that are kept between passes. The limit keeps memory in proportion to the data.
MOST_KEPT_COLUMNS = 3
#: About what numba takes to compile a pass, in seconds: a fixed cost and one for each operation.
COMPILE_SECONDS, COMPILE_SECONDS_EACH = 0.8, 0.005
#: numba's time grows far faster than the number of sums in a loop, so each kernel takes no more than this many.
SUMS_PER_KERNEL = 64
#: The seconds that `compiled=True` may spend on compiling for one set of data, before any pass has earned it.
COMPILE_ALLOWANCE = 2.0
#: A compiled pass is given up if so many runs have all been slower than NumPy's.
TRIALS = 3

Map = Callable[[Callable[[int], Array], range], Iterable[Array]]

_ONES = np.ones(BLOCK)
_seconds_compiling: weakref.WeakKeyDictionary[ObservedPath, float] = weakref.WeakKeyDictionary()
_CHEAP = ("variable", "add", "multiply", "reciprocal")


class Pass:
    """Takes `totals`, which are sums over the variables in `data`, by NumPy or by numba from the same statements."""

    def __init__(self, totals: tuple[Term, ...], data: frozenset[Term]) -> None:
        self.summands = [total.operands[0] for total in totals]
        variables = frozenset().union(*(term.variables for term in self.summands))
        #: The variables that are one number in a pass.
        self.scalars = sorted(variables - data, key=lambda term: term.rank)
        kept = _costly_columns(self.summands, data)[:MOST_KEPT_COLUMNS] if self.scalars else []
        reached = list(walk(self.summands, stop=kept.__contains__))
        self.columns = [*(term for term in reached if term in data), *kept]
        self._groups = [self.summands[i : i + SUMS_PER_KERNEL] for i in range(0, len(totals), SUMS_PER_KERNEL)]
        self._seconds_spent, self._is_compiled = 0.0, False
        #: The least seconds for each step that NumPy has taken, and what the first compiled passes took.
        self._numpy_pace, self._compiled_paces = math.inf, list[float]()

    def __call__(self, increments: Increments, scalars: Array, compiled: bool | None) -> Array:
        """Unless `compiled` is False, numba takes over once NumPy has taken as long as compiling would.

        With True it does so at once, as far as `COMPILE_ALLOWANCE` goes.
        """
        columns, n = [increments.column(term) for term in self.columns], increments.n
        # A pass without parameters is made once, which never repays compiling it.
        if compiled is not False and (compiled or n > BLOCK) and self.scalars and columns:
            spent = _seconds_compiling.get(increments.observations, 0.0)
            earned = max(self._seconds_spent * (n > BLOCK), COMPILE_ALLOWANCE - spent if compiled else 0.0)
            if not self._is_compiled and earned > self._compile_seconds and self._kernels:
                start = time.perf_counter()
                self._by_kernels(0, scalars, *columns)
                _seconds_compiling[increments.observations] = spent + time.perf_counter() - start
                self._is_compiled = True
            # NumPy has vector forms of functions such as tanh and exp, which numba lacks, so it may stay ahead.
            is_on_trial = len(self._compiled_paces) < TRIALS
            if self._is_compiled and (compiled or is_on_trial or min(self._compiled_paces) < self._numpy_pace):
                start = time.perf_counter()
                sums = _in_blocks(self._by_kernels, scalars, columns, n, THREAD_BLOCK, thread_map)
                if is_on_trial and n > BLOCK:
                    self._compiled_paces.append((time.perf_counter() - start) / n)
                return sums
        start = time.perf_counter()
        sums = _in_blocks(self._vectorised, scalars, columns, n, BLOCK, map)
        seconds = time.perf_counter() - start
        self._seconds_spent, self._numpy_pace = self._seconds_spent + seconds, min(self._numpy_pace, seconds / (n or 1))
        return sums

    @functools.cached_property
    def _vectorised(self) -> Callable[..., Array]:
        shared = {operand for term in walk(self.summands) for operand in term.operands}
        scalars = set(self.scalars)

        def assignment(i: int, term: Term) -> tuple[str, Term | tuple[Term, ...]]:
            if term.variables <= scalars:
                return f"sums[{i}] = n * {{}}", term
            if (
                term.operation == "multiply"
                and term not in shared
                and not any(o.variables <= scalars for o in term.operands)
            ):
                return f"sums[{i}] = {{}}.dot({{}})", term.operands
            return f"sums[{i}] = ones.dot({{}})", term

        _, lines, names = unpacking([self.scalars, self.columns])
        # A dot product with ones is twice as fast as a sum.
        lines.append(f"sums, ones = np.empty({len(self.summands)}), ones[:n]")
        lines += statements([assignment(i, term) for i, term in enumerate(self.summands)], names)
        source = function_source("sums(ones, n, group0, *group1)", [*lines, "return sums"])
        return functools.partial(define(source, self.summands), _ONES)

    @functools.cached_property
    def _compile_seconds(self) -> float:
        operations = sum(1 for group in self._groups for _ in walk(group, stop=self.columns.__contains__))
        return COMPILE_SECONDS + COMPILE_SECONDS_EACH * operations

    def _by_kernels(self, n: int, scalars: Array, *columns: Array) -> Array:
        return np.concatenate([sums(n, scalars, *columns) for sums in self._kernels])

    @functools.cached_property
    def _kernels(self) -> list[Kernel]:
        return [self._kernel(group) for group in self._groups] if compilable(self.summands) else []

    def _kernel(self, summands: list[Term]) -> Kernel:
        names = {term: f"scalars[{i}]" for i, term in enumerate(self.scalars)}
        names |= {term: f"column{i}[step]" for i, term in enumerate(self.columns)}
        totals = [f"total{i}" for i in range(len(summands))]
        loop = statements([(f"total{i} = add(total{i}, {{}})", term) for i, term in enumerate(summands)], names)
        body = [" = ".join([*totals, "0.0"]), "for step in range(n):", *(f"    {line}" for line in loop)]
        body += [f"out = np.empty({len(totals)})", *(f"out[{i}] = {total}" for i, total in enumerate(totals))]
        header = f"sums(n, scalars, {', '.join(f'column{i}' for i in range(len(self.columns)))})"
        function = define(function_source(header, [*body, "return out"]))
        function.__globals__["add"] = _add_in_any_order
        return kernel(function)


@functools.partial(kernel, fastmath={"reassoc"})
def _add_in_any_order(total: float, term: float) -> float:
    """A loop of such sums can use the processor's vector registers, while each term keeps its own arithmetic."""
    return total + term


@functools.lru_cache(maxsize=512)
def pass_for(totals: tuple[Term, ...], data: frozenset[Term]) -> Pass:
    return Pass(totals, data)


def _costly_columns(summands: Sequence[Term], data: frozenset[Term]) -> list[Term]:
    """The outermost terms that depend on the data alone and take more than arithmetic."""
    found: dict[Term, None] = {}

    def is_costly(term: Term) -> bool:
        if term.variables and term.variables <= data and term.operation not in _CHEAP:
            found[term] = None
        return term in found

    for _ in walk(summands, stop=is_costly):
        pass
    return list(found)


def _in_blocks(
    function: Callable[..., Array],
    scalars: Array,
    columns: list[Array],
    n: int,
    size: int,
    run: Map,
) -> Array:
    if n <= size:
        return function(n, scalars, *columns)

    def block(start: int) -> Array:
        return function(min(size, n - start), scalars, *[column[start : start + size] for column in columns])

    return np.sum(list(run(block, range(0, n, size))), axis=0)
