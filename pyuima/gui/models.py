"""The form that describes a model, which the Fit and Simulate screens share."""

import functools
import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from pyuima.errors import InputError
from pyuima.gui.fields import Choice, Field, Formula, Formulas, Names, Number, Settings, Switch, read
from pyuima.gui.script import Code, Job, Output, Problem, Step, call
from pyuima.model.kinds import Trait
from pyuima.model.named import NAMED_MODELS, NamedModel, named_entry

OWN = "own"
MOST_EQUATIONS = 6
#: The largest of the whole numbers in a name such as "carma(2,1)".
LARGEST_ORDER = 10
LONGEST_TITLE = 60


class Noise(NamedTuple):
    """A choice of noise for a typed model."""

    title: str
    #: Whether its default fit can be ranked.
    has_likelihood: bool = True
    #: Further arguments of `setModel`.
    options: Mapping[str, object] = {}
    #: The default law of its jumps, and their default intensity, if it has them.
    law: str = ""
    intensity: str = ""
    #: The default diffusion and jump coefficient, and what sets their fields' keys apart from those of other noises.
    scales: tuple[str, str, str] = ("sigma*x", "1", "")


NOISES = {
    "brownian": Noise("Brownian motion"),
    "stratonovich": Noise("Brownian motion (Stratonovich)", True, {"calculus": "stratonovich"}),
    "CP": Noise("Brownian motion and Poisson jumps", True, {"measure_type": "CP"}, "dnorm(z, m, s)", "lambda"),
    # Lévy noise is fitted only with no diffusion beside it, so it has coefficients of its own.
    "code": Noise(
        "Lévy noise", False, {"measure_type": "code"}, "rNIG(z, alpha, 0, alpha, 0)", scales=("", "sigma*x", ".code")
    ),
    "fractional": Noise("Fractional Brownian motion", False, {"hurst": Code("None")}),
}


@functools.cache
def traits_of(name: str) -> frozenset[Trait]:
    return named_entry(name).model.kind.traits


@dataclass(frozen=True)
class ModelForm:
    screen: str
    settings: Settings

    @property
    def choice(self) -> Choice:
        titles = {key: entry.title for key, entry in NAMED_MODELS.items()}
        return Choice(f"{self.screen}.model", "Model", "gbm", options=titles | {OWN: "Your own…"})

    @property
    def key(self) -> str:
        return self.choice(self.settings)

    def orders(self) -> list[Number]:
        """The fields for the whole numbers that may follow a model's name."""
        make, fields = NAMED_MODELS[self.key].with_arguments, []
        for name, argument in inspect.signature(make).parameters.items() if make else ():
            key = f"{self.screen}.{self.key}.order.{name}"
            usual = "1" if argument.default is argument.empty else str(argument.default)
            fields.append(Number(key, name, placeholder=usual, least=0, most=LARGEST_ORDER, is_whole=True))
        return fields

    @property
    def name(self) -> str:
        """A named model as `fitModel` takes it."""
        given = {field: field(self.settings) for field in self.orders()}
        orders = ",".join(field.placeholder if order is None else str(order) for field, order in given.items())
        return self.key if set(given.values()) <= {None} else f"{self.key}({orders})"

    def noise(self) -> list[Switch]:
        """The tick for errors of measurement, if a named model can have them."""
        can_have = self.screen == "fit" and self.key != OWN and Trait.DIFFUSION_GENERATOR in traits_of(self.key)
        return [Switch(f"fit.{self.key}.noise", "With measurement noise (tau)")] if can_have else []

    @property
    def is_noisy(self) -> bool:
        return any(switch(self.settings) for switch in self.noise())

    @property
    def entry(self) -> NamedModel | None:
        try:
            return None if self.key == OWN else named_entry(self.name)
        except InputError as error:
            raise Problem(str(error), self.orders()[-1].key) from None

    @property
    def title(self) -> str:
        if entry := self.entry:
            return f"{entry.title}, with noise" if self.is_noisy else entry.title
        given = {part: field.setting(self.settings) for part, field in self.own_fields().items()}
        parts = {
            part: " ".join(given.get(part, "").replace("\n", "; ").split()) for part in ("drift", "diffusion", "law")
        }
        text = ", ".join(f"{part} {formula}" for part, formula in parts.items() if formula) or "A constant"
        return text if len(text) <= LONGEST_TITLE else text[: LONGEST_TITLE - 1] + "…"

    @property
    def covariates(self) -> list[str]:
        field = self.own_fields().get("covariates") if self.key == OWN else None
        return field(self.settings) if field else []

    def own_fields(self) -> dict[str, Field]:
        key = f"{self.screen}.{OWN}"
        choice = Choice(f"{key}.noise", "Noise", options={name: noise.title for name, noise in NOISES.items()})
        noise = NOISES[chosen := choice(self.settings)]
        diffusion, jump, suffix = noise.scales
        note = "Any other name but t is a parameter."
        states = Names(f"{key}.states", "States", "x", counts=range(1, MOST_EQUATIONS + 1), help=note)
        lines = functools.partial(Formulas, count=len(states.typed(self.settings)))
        fields: dict[str, Field] = {
            "drift": lines(f"{key}.drift", "Drift", "a*(b - x)", help="One line for each equation."),
            "diffusion": lines(f"{key}{suffix}.diffusion", "Diffusion", diffusion, help="Put ; between noises."),
            "states": states,
            "noise": choice,
        }
        if noise.law:
            fields["jump"] = lines(f"{key}{suffix}.jump", "Jump coefficient", jump)
            fields["law"] = Formula(f"{key}.{chosen}.law", "Law", noise.law)
        if noise.intensity:
            fields["intensity"] = Formula(f"{key}.intensity", "Jumps per unit of time", noise.intensity)
        if self.screen == "fit":
            fields["more"] = Switch(f"{key}.more", "Noisy readings or covariates")
            if fields["more"](self.settings):
                fields |= _reading_fields(key)
        return fields

    def fields(self) -> list[Field]:
        return [self.choice, *(self.own_fields().values() if self.key == OWN else [*self.orders(), *self.noise()])]

    @property
    def has_likelihood(self) -> bool:
        if self.key != OWN:
            return Trait.LIKELIHOOD in traits_of(self.name)
        return NOISES[self.own_fields()["noise"](self.settings)].has_likelihood

    def step(self) -> Step:
        if self.entry:
            return Step("model", call("namedModel", self.name, noise=self.is_noisy or None))
        given = read(self.own_fields(), self.settings)
        code = call(
            "setModel",
            drift=_coefficient(given["drift"]),
            diffusion=_coefficient(given["diffusion"]),
            state_variable=None if given["states"] == ["x"] else given["states"],
            jump_coeff=_coefficient(given.get("jump", [])),
            measure={key: given[part] for key, part in (("intensity", "intensity"), ("df", "law")) if part in given},
            **{part: _listed(given.get(part, "")) for part in ("observation", "observation_sd")},
            covariates=given.get("covariates"),
            **NOISES[given["noise"]].options,
        )
        return Step("model", code)

    def preview(self) -> Job:
        return Job((self.step(),), (Output("equations", "model"),), "model_facts(model)")


def _reading_fields(key: str) -> dict[str, Field]:
    mean = "Its mean, or its law, such as dpois(z, exp(x)). Put ; between series."
    return {
        "observation": Formula(f"{key}.observation", "A reading", placeholder="the state itself", help=mean),
        "observation_sd": Formula(f"{key}.observation_sd", "Its error's standard deviation", placeholder="none"),
        "covariates": Names(f"{key}.covariates", "Covariates", placeholder="none", help="Names of the data's columns."),
    }


def _listed(text: str) -> str | list[str]:
    return [entry.strip() for entry in text.split(";")] if ";" in text else text


def _coefficient(lines: list[str]) -> str | list[str] | list[list[str]]:
    if any(";" in line for line in lines):
        return [[entry.strip() for entry in line.split(";")] for line in lines]
    return lines[0] if len(lines) == 1 else lines
