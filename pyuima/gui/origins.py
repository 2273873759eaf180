"""The model that the Simulate screen works on, and the fields for its parameters, its start and its horizon."""

import math
from dataclasses import dataclass, replace

from pyuima.gui.facts import FitFacts, ModelFacts
from pyuima.gui.fields import Number, Slider
from pyuima.gui.fits import FitRecipe
from pyuima.gui.models import ModelForm
from pyuima.gui.script import Code, Job, Output, Step
from pyuima.model.named import NamedModel

#: For each of a model's `settings`: its label, its value where the model leaves it open, and its open range.
SETTINGS = {"hurst": ("Hurst index", 0.7, (0, 1))}


def slider(key: str, name: str, value: float, least: float, most: float) -> Slider:
    """A slider that reaches about twice the value's size to either side of it, within the bounds."""
    reach = 2 * abs(value) or 1.0
    step = 10.0 ** (math.floor(math.log10(reach)) - 2)
    low, high = (round(end / step) * step for end in (max(value - reach, least), min(value + reach, most)))
    return Slider(
        key, name, f"{value:.5g}", least=least, most=most, track=(float(f"{low:.6g}"), float(f"{high:.6g}"), step)
    )


@dataclass(frozen=True)
class Origin:
    """A typed model, or a fit's."""

    key: str
    preview: Job
    entry: NamedModel | None
    is_logged: bool
    about: str
    #: As in a job.
    subjects: tuple[Step, ...] = ()

    @classmethod
    def typed(cls, model: ModelForm) -> "Origin":
        is_logged = bool(model.entry and model.entry.is_log_price)
        about = f"{model.title[:1].upper()}{model.title[1:]}." + (" Time is in years." if model.entry else "")
        return cls(f"simulate.{model.key}", model.preview(), model.entry, is_logged, about)

    @classmethod
    def fitted(cls, fit: FitRecipe) -> "Origin":
        step = fit.step
        steps = step, Step("model", Code(f"{step.name}.model"), (step,))
        preview = Job(steps, (Output("equations", "model"),), f"fit_facts({step.name})", None)
        key = f"simulate.fit{fit.kept.number}"
        return cls(key, preview, fit.model.entry, fit.data.is_logged, fit.about, fit.subjects(step))

    def controls(self, facts: ModelFacts | FitFacts) -> "Controls":
        """Its fields, once its preview has given these facts."""
        if isinstance(facts, FitFacts):
            return Controls(self, facts)
        values = dict(self.entry.example) if self.entry else {}
        count = len(facts.states)
        start = [*self.entry.xinit, *[0.0] * count][:count] if self.entry else [1.0] * count
        unit = "years" if self.entry else None
        return Controls(self, FitFacts(facts, values, [], start, span=None, start_time=0, unit=unit))


@dataclass(frozen=True)
class Controls:
    """The fields that set an origin's parameters, start and horizon."""

    origin: Origin
    facts: FitFacts

    def parameters(self) -> dict[str, Slider]:
        """Each lies in its natural range, and within a named model's bounds unless a fit has overruled those."""
        entry, sliders = self.origin.entry, {}
        for name, (least, most) in self.facts.model.ranges.items():
            value = self.facts.values.get(name, min(max(0.5, least), most))
            if entry and (low := entry.lower.get(name, least)) <= value <= (high := entry.upper.get(name, most)):
                least, most = max(least, low), min(most, high)
            sliders[name] = slider(f"{self.origin.key}.value.{name}", name, value, least, most)
        return sliders

    def model_settings(self) -> dict[str, Slider]:
        found = {}
        for name, value in self.facts.model.settings.items():
            label, usual, (least, most) = SETTINGS.get(name, (name, 1.0, (-math.inf, math.inf)))
            field = slider(f"{self.origin.key}.{name}", label, float(f"{value or usual:.3g}"), least, most)
            low, high, step = field.track
            found[name] = replace(field, is_strict=True, track=(low + step, high - step, step))
        return found

    def sliders(self) -> list[Slider]:
        return [*self.parameters().values(), *self.model_settings().values()]

    def starts(self) -> list[Number]:
        model, fields = self.facts.model, []
        for state, value in zip(model.states, self.facts.start, strict=True):
            least = 0 if self.origin.entry and state in model.positive and value >= 0 else -math.inf
            fields.append(Number(f"{self.origin.key}.start.{state}", f"Start of {state}", f"{value:.7g}", least=least))
        return fields

    def horizon(self) -> Number:
        default = float(f"{span / 3:.1g}") if (span := self.facts.span) else 1
        title = f"Horizon, in {unit}" if (unit := self.facts.unit) else "Horizon"
        return Number(f"{self.origin.key}.horizon", title, f"{default:g}", least=0, is_strict=True)
