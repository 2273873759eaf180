"""The fields of the forms. Each draws itself and reads its own value from the settings, checking it every time.

They are plain HTML controls, which app.js reports. Shiny's own wait a quarter of a second after a slider or a key, and
cannot be named after a visitor's parameter.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from htmltools import Tag, TagChild, tags

from pyuima.errors import InputError
from pyuima.gui.script import Problem
from pyuima.rlang.numbers import read_number
from pyuima.rlang.parser import parse_expression

MOST_CHARACTERS = 1000
#: The square of a larger number would be near the end of floating point.
LARGEST = 1e100
SMALL_BUTTON = "btn btn-sm btn-outline-secondary"
#: What a control holds: text, a tick, or the ticked ones of a list.
Setting = str | bool | list[str]
#: From a field's key to its setting, or None if it was never touched.
Settings = Callable[[str], Setting | None]


@dataclass(frozen=True)
class Field:
    key: str
    label: str
    default: Any = ""
    _: KW_ONLY
    help: str = ""

    def __call__(self, settings: Settings) -> Any:
        """The value, or a `Problem` that blames this field."""
        return self.setting(settings)

    def faults(self, settings: Settings) -> Iterator[Problem]:
        try:
            self(settings)
        except Problem as problem:
            yield problem

    def setting(self, settings: Settings) -> Any:
        given = settings(self.key)
        return given if isinstance(given, type(self.default)) else self.default

    def control(self, setting: Any) -> TagChild:
        raise NotImplementedError

    def widget(self, settings: Settings) -> Tag:
        label = tags.label(tags.span(self.label), self.control(self.setting(settings)))
        note = tags.small(self.help) if self.help else None
        return tags.div(label, note, error_slot(self.key), class_=f"field {type(self).__name__.lower()}")


def read(fields: Mapping[str, Field], settings: Settings) -> dict[str, Any]:
    """The value of each field, under the same name."""
    return {name: field(settings) for name, field in fields.items()}


def error_slot(key: str) -> Tag:
    return tags.div(class_="error", data_error=key)


@dataclass(frozen=True)
class Text(Field):
    placeholder: str = ""

    def __call__(self, settings: Settings) -> Any:
        if len(text := self.setting(settings).strip()) > MOST_CHARACTERS:
            raise Problem(f"{self.label} is longer than {MOST_CHARACTERS} characters.", self.key)
        return text

    def control(self, setting: str) -> TagChild:
        return tags.input(self._attributes(), value=setting, placeholder=self.placeholder)

    def _attributes(self) -> dict[str, Any]:
        plain = {"autocomplete": "off", "autocapitalize": "off", "spellcheck": "false"}
        return {"class": "form-control", "data-field": self.key, "aria-label": self.label, **plain}


@dataclass(frozen=True)
class Formula(Text):
    """Text in R's syntax, which is checked here: the library would not say to which field its error belongs."""

    def __call__(self, settings: Settings) -> Any:
        text = super().__call__(settings)
        try:
            for formula in filter(str.strip, text.replace(";", "\n").splitlines()):
                parse_expression(formula)
        except InputError as error:
            raise Problem(str(error), self.key) from None
        return text


@dataclass(frozen=True)
class Formulas(Formula):
    """A line for each of `count` states, or none."""

    count: int = 1

    def __call__(self, settings: Settings) -> list[str]:
        lines = [line.strip() for line in super().__call__(settings).splitlines()]
        if len(lines) not in (0, self.count):
            raise Problem(f"{self.label} has {len(lines)} line(s), but there are {self.count} state(s).", self.key)
        return lines

    def control(self, setting: str) -> TagChild:
        return tags.textarea(self._attributes(), setting, rows=max(2, setting.count("\n") + 1))


@dataclass(frozen=True)
class Names(Text):
    """Names with commas or spaces between them."""

    counts: range = range(100)

    def __call__(self, settings: Settings) -> list[str]:
        if len(names := self.typed(settings)) not in self.counts:
            raise Problem(f"Name from {self.counts[0]} to {self.counts[-1]} {self.label.lower()}.", self.key)
        super().__call__(settings)
        return names

    def typed(self, settings: Settings) -> list[str]:
        return self.setting(settings).replace(",", " ").split()


@dataclass(frozen=True)
class Number(Text):
    """A number or a fraction such as 1/252. One that has a `placeholder` may be left empty, and is then None."""

    least: float = -math.inf
    most: float = math.inf
    is_whole: bool = False
    #: Whether `least` and `most` themselves are refused.
    is_strict: bool = False

    def __call__(self, settings: Settings) -> Any:
        text = super().__call__(settings)
        if not text and self.placeholder:
            return None
        if not math.isfinite(value := read_number(text)) or (self.is_whole and value % 1):
            raise Problem(f"{self.label} must be a {'whole number' if self.is_whole else 'number'}.", self.key)
        if not self.least <= value <= self.most or (self.is_strict and value in (self.least, self.most)):
            below, above = ("above", "below") if self.is_strict else ("at least", "at most")
            side, limit = (below, self.least) if value <= self.least else (above, self.most)
            raise Problem(f"{self.label} must be {side} {limit:,.10g}.", self.key)
        if abs(value) > LARGEST:
            raise Problem(f"{self.label} is too large to compute with.", self.key)
        return int(value) if self.is_whole else value


def count(key: str, label: str, default: int, least: int, most: int) -> Number:
    return Number(key, label, str(default), least=least, most=most, is_whole=True)


@dataclass(frozen=True)
class Slider(Number):
    """A number with a slider beside it. A typed value may lie beyond the slider's ends."""

    #: The slider's low end, high end and step.
    track: tuple[float, float, float] = (0, 100, 1)

    def control(self, setting: str) -> TagChild:
        ends: dict[str, Any] = dict(zip(("min", "max", "step"), self.track, strict=True))
        slider = tags.input(ends, type="range", value=read_number(setting), data_field=self.key, aria_label=self.label)
        return [super().control(setting), slider]


@dataclass(frozen=True)
class Choice(Field):
    """One of `options`, which maps values to labels. The default is the first."""

    _: KW_ONLY
    options: Mapping[str, str]

    def setting(self, settings: Settings) -> str:
        given = super().setting(settings)
        return given if given in self.options else self.default or next(iter(self.options))

    def control(self, setting: str) -> TagChild:
        options = [tags.option(text, value=value, selected=value == setting) for value, text in self.options.items()]
        return tags.select(options, class_="form-select", data_field=self.key)


def as_options(names: Sequence[str]) -> dict[str, str]:
    return {name: name for name in names}


@dataclass(frozen=True)
class Switch(Field):
    default: bool = False

    def control(self, setting: bool) -> TagChild:
        return tags.input(type="checkbox", class_="form-check-input", checked=setting, data_field=self.key)


@dataclass(frozen=True)
class Several(Field):
    """Some of `options`, from `least` to `most`."""

    _: KW_ONLY
    options: Sequence[str]
    least: int = 1
    most: int

    def __call__(self, settings: Settings) -> list[str]:
        ticked = self.setting(settings)
        chosen = [name for name in self.options if name in ticked]
        if not self.least <= len(chosen) <= self.most:
            raise Problem(f"Tick from {self.least} to {self.most} {self.label.lower()}.", self.key)
        return chosen

    def widget(self, settings: Settings) -> Tag:
        ticked = self.setting(settings)
        box: dict[str, Any] = {"type": "checkbox", "class": "form-check-input", "data-field": self.key}
        boxes = [tags.label(tags.input(box, value=name, checked=name in ticked), name) for name in self.options]
        return tags.div(tags.span(self.label), tags.div(boxes), error_slot(self.key), class_="field several")


def button(label: str, action: str, value: Any = "", style: str = "btn btn-primary", **attributes: Any) -> Tag:
    """A button that calls the visit's handler of `action` with `value`."""
    return tags.button(label, type="button", class_=style, data_action=action, data_value=str(value), **attributes)
