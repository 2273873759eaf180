"""The form that describes a model, which the Fit and Simulate screens share."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from pyuima.errors import InputError
from pyuima.gui.fields import Choice, Field, Lines, Settings, Text
from pyuima.gui.script import Code, Job, Output, Problem, Step, call
from pyuima.model.kinds import Trait
from pyuima.model.named import NAMED_MODELS, NamedModel
from pyuima.rlang.parser import parse_expression

OWN = "own"
MOST_EQUATIONS = 6
TITLES = {key: entry.title for key, entry in NAMED_MODELS.items()}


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
    "CP": Noise("Brownian motion and Poisson jumps", True, {"measure_type": "CP"}, "dnorm(z, m, s)", "lambda"),
    # Lévy noise is fitted only with no diffusion beside it, so it has coefficients of its own.
    "code": Noise(
        "Lévy noise", False, {"measure_type": "code"}, "rNIG(z, alpha, 0, alpha, 0)", scales=("", "sigma*x", ".code")
    ),
    "fractional": Noise("Fractional Brownian motion", False, {"hurst": Code("None")}),
}
#: What the forms need to know of a model.
MODEL_FACTS = (
    "dict(parameters=list(model.names), states=list(model.state_variable), settings=model.kind.settings(model))"
)


@dataclass(frozen=True)
class ModelForm:
    screen: str
    settings: Settings

    @property
    def choice(self) -> Choice:
        return Choice(f"{self.screen}.model", "Model", "gbm", options=TITLES | {OWN: "Your own…"})

    @property
    def key(self) -> str:
        return self.choice(self.settings)

    @property
    def entry(self) -> NamedModel | None:
        return NAMED_MODELS.get(self.key)

    def own_fields(self) -> dict[str, Field]:
        key = f"{self.screen}.{OWN}"
        choice = Choice(f"{key}.noise", "Noise", options={name: noise.title for name, noise in NOISES.items()})
        noise = NOISES[chosen := choice(self.settings)]
        diffusion, jump, suffix = noise.scales
        fields: dict[str, Field] = {
            "drift": Lines(f"{key}.drift", "Drift", "a*(b - x)", help="One line for each equation."),
            "diffusion": Lines(f"{key}{suffix}.diffusion", "Diffusion", diffusion, help="Put ; between noises."),
            "states": Text(f"{key}.states", "States", "x", help="Any other name but t is a parameter."),
            "noise": choice,
        }
        if noise.law:
            fields["jump"] = Lines(f"{key}{suffix}.jump", "Jump coefficient", jump)
            fields["law"] = Text(f"{key}.{chosen}.law", "Law", noise.law)
        if noise.intensity:
            fields["intensity"] = Text(f"{key}.intensity", "Jumps per unit of time", noise.intensity)
        return fields

    def fields(self) -> list[Field]:
        return [self.choice, *(self.own_fields().values() if self.key == OWN else ())]

    @property
    def has_likelihood(self) -> bool:
        if self.entry:
            return Trait.LIKELIHOOD in self.entry.model.kind.traits
        return NOISES[self.own_fields()["noise"](self.settings)].has_likelihood

    def step(self, name: str = "model") -> Step:
        if self.key != OWN:
            return Step(name, call("namedModel", self.key))
        fields = self.own_fields()
        given = {part: field(self.settings) for part, field in fields.items()}
        states = given["states"].replace(",", " ").split()
        if not 1 <= len(states) <= MOST_EQUATIONS:
            raise Problem(f"Name from 1 to {MOST_EQUATIONS} states, such as: x, y", fields["states"].key)
        for part in ("drift", "diffusion", "jump"):
            if len(lines := given.get(part, [])) not in (0, len(states)):
                counts = f"{len(lines)} line(s), but there are {len(states)} state(s)"
                raise Problem(f"{fields[part].label} has {counts}.", fields[part].key)
        for part, field in fields.items():
            if part not in ("states", "noise"):
                _require_syntax(field, field.setting(self.settings))
        code = call(
            "setModel",
            drift=_coefficient(given["drift"]),
            diffusion=_coefficient(given["diffusion"]),
            state_variable=None if states == ["x"] else states,
            jump_coeff=_coefficient(given["jump"]) if "jump" in given else None,
            measure={key: given[part] for key, part in (("intensity", "intensity"), ("df", "law")) if part in given},
            **NOISES[given["noise"]].options,
        )
        return Step(name, code)

    def preview(self) -> Job:
        return Job((self.step(),), (Output("equations", "model"),), MODEL_FACTS)


def _require_syntax(field: Field, text: str) -> None:
    """Most slips are of syntax, and `setModel` would not say to which field its error belongs."""
    try:
        for formula in filter(str.strip, text.replace(";", "\n").splitlines()):
            parse_expression(formula)
    except InputError as error:
        raise Problem(str(error), field.key) from None


def _coefficient(lines: list[str]) -> str | list[str] | list[list[str]]:
    if any(";" in line for line in lines):
        return [[entry.strip() for entry in line.split(";")] for line in lines]
    return lines[0] if len(lines) == 1 else lines
