"""Which parameters vary between subjects, and the parameter space that gains their spreads."""

from __future__ import annotations

import functools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from pyuima.arrays import Array
from pyuima.errors import InputError, choose
from pyuima.estimation.contrast import Positions
from pyuima.estimation.parameter_space import Box, ParameterSpace
from pyuima.inputs import Names
from pyuima.model.parameters import by_name

#: Parameters by name, which are normal, or with the law of each: `dict(mu="normal", kappa="lognormal")`.
RandomParameters: TypeAlias = Names | Mapping[str, str]
IS_LOGNORMAL = {"normal": False, "lognormal": True}


@dataclass(frozen=True)
class Effects:
    """A subject has mu + sd z, or mu exp(sd z) if the effect is lognormal. The z are independent standard normals.

    A population's vector `theta` holds the model's parameters, which include each mu, and then each sd.
    """

    positions: Positions
    is_lognormal: tuple[bool, ...]

    @classmethod
    def of(cls, given: RandomParameters, names: Sequence[str]) -> Effects:
        if not isinstance(given, str | Mapping | list | tuple):
            raise InputError(f'random must name parameters, as in random=["mu"], not be {given!r}.')
        listed = [given] if isinstance(given, str) else given
        laws = by_name(listed if isinstance(listed, Mapping) else dict.fromkeys(listed, "normal"), names, "random")
        is_lognormal = [choose(IS_LOGNORMAL, law, f"random['{name}']") for name, law in laws.items()]
        return cls(tuple(map(names.index, laws)), tuple(is_lognormal))

    def __len__(self) -> int:
        return len(self.positions)

    def moved(self, values: Sequence[Array], shifts: Sequence[Array]) -> list[Array]:
        """The model's parameters, with each random one moved by a shift on its own scale. The arrays broadcast."""
        own = list(values)
        for position, is_lognormal, shift in zip(self.positions, self.is_lognormal, shifts, strict=True):
            own[position] = own[position] * np.exp(shift) if is_lognormal else own[position] + shift
        return own

    def scaled(self, values: Sequence[Array]) -> list[Array]:
        """The random parameters on the scales on which they are normal."""
        pairs = zip(self.positions, self.is_lognormal, strict=True)
        return [np.log(abs(values[position])) if is_lognormal else values[position] for position, is_lognormal in pairs]

    def of_subjects(self, theta: Sequence[Array] | Array, z: Sequence[Array] | Array) -> list[Array]:
        """The model's parameters in subjects with these `z`. The first axis of `theta` is the parameter."""
        spreads = theta[-len(self) :]
        return self.moved(list(theta[: -len(self)]), [spread * own for spread, own in zip(spreads, z, strict=True)])


@dataclass(frozen=True, eq=False)
class MixedSpace(ParameterSpace):
    """A model's own space, followed by the spreads of its random parameters."""

    own: ParameterSpace = field(kw_only=True)

    @classmethod
    def of(cls, own: ParameterSpace, effects: Effects) -> MixedSpace:
        spreads = tuple(f"sd.{own.names[position]}" for position in effects.positions)
        if taken := {*spreads} & {*own.names}:
            raise InputError(f"'{taken.pop()}' names the spread of a random effect, so the model cannot use that name.")
        box = Box(np.append(own.box.lower, [0.0] * len(spreads)), np.append(own.box.upper, [math.inf] * len(spreads)))
        free = (*own.free, *range(len(own.names), len(box.lower)))
        return cls((*own.names, *spreads), {**own.blocks, "random": spreads}, box, free, own=own)

    @functools.cached_property
    def pooled(self) -> ParameterSpace:
        """The model's own space, with the bounds and the fixed values of this one."""
        count = len(self.own.names)
        free = tuple(position for position in self.free if position < count)
        return replace(self.own, box=Box(*(bound[:count] for bound in self.box)), free=free)

    def contains(self, thetas: Array) -> NDArray[np.bool_]:
        return super().contains(thetas) & self.pooled.contains(thetas[:, : len(self.own.names)])
