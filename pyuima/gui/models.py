"""The form that describes a model, which the Fit and Simulate screens share."""

from dataclasses import dataclass

from pyuima.errors import InputError
from pyuima.gui.fields import Choice, Field, Lines, Settings, Text
from pyuima.gui.script import Code, Job, Output, Problem, Step, call
from pyuima.model.named import NAMED_MODELS, NamedModel
from pyuima.rlang.parser import parse_expression

OWN = "own"
MOST_EQUATIONS = 6
TITLES = {key: entry.title for key, entry in NAMED_MODELS.items()}
NOISES = {
    "brownian": "Brownian motion",
    "CP": "Brownian motion and Poisson jumps",
    "code": "Lévy noise",
    "fractional": "Fractional Brownian motion",
}
DEFAULT_LAWS = {"CP": "dnorm(z, m, s)", "code": "rNIG(z, alpha, 0, alpha, 0)"}
#: What the forms need to know of a model.
MODEL_FACTS = "dict(parameters=list(model.names), states=list(model.state_variable), hurst=model.hurst)"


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
        noise = Choice(f"{key}.noise", "Noise", options=NOISES)
        kind = noise(self.settings)
        # Lévy noise is fitted only with no diffusion beside it, so it has coefficients of its own.
        scales, diffusion, jump = (f"{key}.code", "", "sigma*x") if kind == "code" else (key, "sigma*x", "1")
        fields: dict[str, Field] = {
            "drift": Lines(f"{key}.drift", "Drift", "a*(b - x)", help="One line for each equation."),
            "diffusion": Lines(f"{scales}.diffusion", "Diffusion", diffusion, help="Put ; between noises."),
            "states": Text(f"{key}.states", "States", "x", help="Any other name but t is a parameter."),
            "noise": noise,
        }
        if kind in DEFAULT_LAWS:
            fields["jump"] = Lines(f"{scales}.jump", "Jump coefficient", jump)
            fields["law"] = Text(f"{key}.{kind}.law", "Law", DEFAULT_LAWS[kind])
        if kind == "CP":
            fields["intensity"] = Text(f"{key}.intensity", "Jumps per unit of time", "lambda")
        return fields

    def fields(self) -> list[Field]:
        return [self.choice, *(self.own_fields().values() if self.key == OWN else ())]

    @property
    def has_likelihood(self) -> bool:
        if self.entry:
            return "hurst" not in self.entry.options
        return self.own_fields()["noise"](self.settings) in ("brownian", "CP")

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
        has_jumps = "law" in given
        code = call(
            "setModel",
            drift=_coefficient(given["drift"]),
            diffusion=_coefficient(given["diffusion"]),
            state_variable=None if states == ["x"] else states,
            hurst=Code("None") if given["noise"] == "fractional" else None,
            jump_coeff=_coefficient(given["jump"]) if has_jumps else None,
            measure={key: given[part] for key, part in (("intensity", "intensity"), ("df", "law")) if part in given},
            measure_type=given["noise"] if has_jumps else None,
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
