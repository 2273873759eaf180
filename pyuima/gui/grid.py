"""The grid of start values, bounds and fixed values, with a row for each parameter."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from htmltools import Tag, tags

from pyuima.gui.fields import Formula, Number, Settings, Several, error_slot
from pyuima.gui.models import ModelForm
from pyuima.gui.script import Problem

#: The columns, and what an empty cell means.
COLUMNS = {"start": "auto", "lower": "none", "upper": "none", "fixed": "free"}
ENDLESS = -math.inf, math.inf


@dataclass(frozen=True)
class Grid:
    model: str
    #: Each parameter's natural range, in which a start or a fixed value must lie.
    ranges: Mapping[str, tuple[float, float]]
    #: The bounds that a named model brings, by column.
    usual: Mapping[str, Mapping[str, float]]

    @classmethod
    def of(cls, model: ModelForm, ranges: Mapping[str, tuple[float, float]]) -> "Grid":
        return cls(model.key, ranges, entry.bounds if (entry := model.entry) else {})

    def cell(self, column: str, name: str) -> Number:
        usual = self.usual.get(column, {}).get(name)
        key, default = f"fit.{self.model}.{column}.{name}", "" if usual is None else f"{usual:g}"
        return Number(key, f"{column} of {name}", default, COLUMNS[column])

    def cells(self) -> list[Number]:
        return [self.cell(column, name) for name in self.ranges for column in COLUMNS]

    def priors(self) -> dict[str, Formula]:
        hint = "flat, or as dnorm(z, 0, 1)"
        return {n: Formula(f"fit.{self.model}.prior.{n}", f"Prior of {n}", placeholder=hint) for n in self.ranges}

    def random(self) -> Several:
        names = list(self.ranges)
        return Several(f"fit.{self.model}.random", "Vary between subjects", [], options=names, least=0, most=len(names))

    def faults(self, settings: Settings) -> Iterator[Problem]:
        for name, (least, most) in self.ranges.items():
            cells = {column: self.cell(column, name) for column in COLUMNS}
            # Each bound narrows the range of the cells that follow it.
            lower = replace(cells["lower"], most=most)
            yield from (faults := list(lower.faults(settings)))
            if not faults and (value := lower(settings)) is not None:
                least = max(least, value)
            upper = replace(cells["upper"], least=least)
            yield from (faults := list(upper.faults(settings)))
            if not faults and (value := upper(settings)) is not None:
                most = min(most, value)
            for column in ("start", "fixed"):
                yield from replace(cells[column], least=least, most=most).faults(settings)

    def changes(self, settings: Settings) -> dict[str, dict[str, float]]:
        """The arguments of `fitModel`: the cells that differ from the usual values."""
        changes: dict[str, dict[str, float]] = {column: {} for column in COLUMNS}
        for column, given in changes.items():
            for name in self.ranges:
                if (value := self.cell(column, name)(settings)) != self.usual.get(column, {}).get(name):
                    # Only a bound has a usual value, and emptying its cell lifts it.
                    given[name] = value if value is not None else -math.inf if column == "lower" else math.inf
        return changes

    def widget(self, settings: Settings) -> Tag:
        rows, errors = [tags.tr(tags.th(), *map(tags.th, COLUMNS))], []
        for name in self.ranges:
            cells = [self.cell(column, name) for column in COLUMNS]
            rows.append(tags.tr(tags.th(name), [tags.td(cell.control(cell.setting(settings))) for cell in cells]))
            errors += [error_slot(cell.key) for cell in cells]
        return tags.div(tags.table(rows), errors, class_="field parameters")
