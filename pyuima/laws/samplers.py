"""R's samplers by name, for every law of the table."""

import functools
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from pyuima.errors import ParameterError, quoted
from pyuima.laws.law import Law, Values
from pyuima.laws.table import LAWS, Family
from pyuima.numerics.threads import thread_map
from pyuima.rlang.arguments import full_name
from pyuima.rlang.random import draw_count, generator, recycled, rexp, rnorm, runif

#: Takes the number of draws, and the law's arguments by name.
Sampler = Callable[..., ArrayLike]

#: The draws that a thread makes at a time: few enough for their temporaries to stay in the processor's cache.
BLOCK = 1 << 16


def draws(name: str, n: int, /, **arguments: Values) -> np.ndarray:
    """`n` draws by R's sampler of this name. The arguments of a univariate law are recycled."""
    count = draw_count(n)
    if name != "rmvnorm" and arguments.get("Lambda") is None:
        given = {key: value for key, value in arguments.items() if key != "Lambda"}
        arguments = {key: recycled(value, count, f"{name}: {key.rstrip('_')}") for key, value in given.items()}
    law = Family(name).law(**arguments)
    varies = law.dimension > 1 or any(map(np.ndim, arguments.values()))
    return law.sample(count).T if varies or count < 2 * BLOCK else in_blocks(law, count)


def in_blocks(law: Law, count: int) -> np.ndarray:
    """Draws of one univariate law on all cores. Each block has its own stream, so any number gives the same."""
    values = np.empty(count)
    blocks = np.array_split(values, count // BLOCK)
    streams = generator().spawn(len(blocks))

    def fill(i: int) -> None:
        blocks[i][:] = law.draw(streams[i], len(blocks[i]))

    thread_map(fill, range(len(blocks)))
    return values


def _draws_by_r_names(name: str, n: int, /, **given: ArrayLike) -> np.ndarray:
    family = Family(name)
    names = list(family.signature.parameters)
    arguments = {full_name(key, names, [], given, name): value for key, value in given.items()}
    if missing := family.missing(arguments):
        raise ParameterError(f"{name} also needs {quoted(missing)}.")
    return draws(name, n, **arguments)


#: The last three give R's own numbers, and the others agree with R in distribution.
SAMPLERS: dict[str, Sampler] = {
    **{f"r{law}": functools.partial(_draws_by_r_names, f"r{law}") for law in LAWS},
    "rexp": rexp,
    "rnorm": rnorm,
    "runif": runif,
}
