"""Models by name, with the natural ranges of their parameters. The families supply the entries."""

import inspect
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from types import MappingProxyType
from typing import Any

from pyuima.display.result import Result
from pyuima.errors import InputError, choose
from pyuima.model.define import setModel
from pyuima.model.hiding import with_noise
from pyuima.model.model import Model
from pyuima.rlang.arguments import r_function


@dataclass(frozen=True)
class NamedModel(Result):
    """An entry of `NAMED_MODELS`. `lower` and `upper` suit `qmle`; a parameter that they leave out is free."""

    title: str
    drift: str | tuple[str, ...]
    diffusion: str | tuple[str, ...]
    #: Values that give a typical path from `xinit`, with time in years.
    example: Mapping[str, float]
    xinit: tuple[float, ...]
    lower: Mapping[str, float]
    upper: Mapping[str, float] = field(default_factory=dict)
    #: Further arguments of `setModel`.
    options: Mapping[str, Any] = field(default_factory=dict)

    is_log_price: bool = False
    #: Whether custom also gives that log price times 100, so that returns are in percent.
    takes_percent: bool = False
    #: Fields of the model that have an example value here, and that a fit estimates.
    estimated: tuple[str, ...] = ()
    #: Makes the model in place of `setModel`, for a family that has its own constructor.
    make: Callable[[], Model] | None = None
    #: Gives the entry for a name with whole numbers after it, such as the orders in "carma(2,1)".
    with_arguments: Callable[..., "NamedModel"] | None = None

    @property
    def model(self) -> Model:
        return self.make() if self.make else setModel(self.drift, self.diffusion, **self.options)

    @property
    def bounds(self) -> dict[str, dict[str, float]]:
        """As an estimator's arguments."""
        return {"lower": dict(self.lower), "upper": dict(self.upper)}

    @property
    def model_to_fit(self) -> Model:
        unknown: dict[str, Any] = dict.fromkeys(self.estimated)
        return replace(self.model, **unknown) if unknown else self.model


def positive(*names: str) -> dict[str, float]:
    return dict.fromkeys(names, 0.0)


#: Each family adds its own when it is registered.
ENTRIES: dict[str, NamedModel] = {}
NAMED_MODELS: Mapping[str, NamedModel] = MappingProxyType(ENTRIES)


def named_entry(name: str, argument: str = "name") -> NamedModel:
    """The entry of `NAMED_MODELS`, however its key is capitalised or spaced, with any arguments that follow the key."""
    key, bracket, rest = str(name).partition("(")
    entry = choose(NAMED_MODELS, key.strip().lower().replace(" ", "_").replace("-", "_"), argument)
    if not bracket:
        return entry
    if entry.with_arguments is None:
        raise InputError(f"{argument}={name!r} has arguments, but '{key}' takes none.")
    wanted = list(inspect.signature(entry.with_arguments).parameters)
    if not re.fullmatch(",".join([r" *(\d{1,6}) *"] * len(wanted)) + r"\)", rest):
        raise InputError(f"{argument}={name!r} must be written {key}({', '.join(wanted)}), with whole numbers.")
    return entry.with_arguments(*map(int, rest[:-1].split(",")))


@r_function()
def namedModel(name: str, noise: bool = False) -> Model:
    """A well-known model, by its key in `NAMED_MODELS`, which also holds its bounds and example values.

    Args:
        name: A key, such as "gbm", "vasicek", "cir", "ckls", "heston", "merton" or "fou".
        noise: Whether its first state is read with a normal error, of standard deviation `tau`. All are then hidden.

    Returns:
        The model.

    Example:
        >>> namedModel("CIR").parameter.all
        ['kappa', 'mu', 'sigma']
    """
    model = named_entry(name).model
    return with_noise(model, model.state_variable[:1]) if noise else model
