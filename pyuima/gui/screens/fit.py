"""The Fit screen: a model and an estimator; estimates, doubts, residuals and a ranking."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from htmltools import Tag, tags
from shiny import reactive, req

from pyuima.gui.fields import Choice, Number, Settings, as_options, button, error_slot
from pyuima.gui.layout import form_slot, screen, sheet
from pyuima.gui.models import OWN, ModelForm
from pyuima.gui.panel import Panel, panel_slot
from pyuima.gui.screens.data import DataForm, Dataset
from pyuima.gui.script import Code, Hint, Job, Output, Problem, Step, call, literal
from pyuima.gui.visit import Visit, assign
from pyuima.gui.wording import ESTIMATORS
from pyuima.gui.workspace import MOST_FITS, KeptFit

ESTIMATOR = Choice("fit.estimator", "Estimator", options=ESTIMATORS)
#: The grid's columns, and what an empty cell means.
COLUMNS = {"start": "auto", "lower": "none", "upper": "none", "fixed": "free"}
#: The key of the fit that is shown here and forecast from.
CHOSEN = "fit.chosen"
NO_DOUBTS = "No doubts about the search or the estimates. The residuals show whether the model suits the data."


@dataclass(frozen=True)
class Grid:
    """Start values, bounds and fixed values, with a row for each parameter. A named model brings its bounds."""

    model: str
    parameters: Sequence[str]
    natural: dict[str, Any]

    @classmethod
    def of(cls, model: ModelForm, parameters: Sequence[str]) -> "Grid":
        entry = model.entry
        return cls(model.key, parameters, {"lower": entry.lower, "upper": entry.upper} if entry else {})

    def cell(self, column: str, name: str) -> Number:
        natural = self.natural.get(column, {}).get(name)
        key, default = f"fit.{self.model}.{column}.{name}", "" if natural is None else f"{natural:g}"
        return Number(key, f"{column} of {name}", default, COLUMNS[column])

    def changes(self, settings: Settings) -> dict[str, dict[str, float]]:
        """The arguments of `fitModel`: the cells that differ from the natural values."""
        changes: dict[str, dict[str, float]] = {column: {} for column in COLUMNS}
        for column, given in changes.items():
            for name in self.parameters:
                if (value := self.cell(column, name)(settings)) != self.natural.get(column, {}).get(name):
                    given[name] = {"lower": -math.inf}.get(column, math.inf) if value is None else value
        return changes

    def widget(self, settings: Settings) -> Tag:
        rows, errors = [tags.tr(tags.th(), *map(tags.th, COLUMNS))], []
        for name in self.parameters:
            cells = [self.cell(column, name) for column in COLUMNS]
            rows.append(tags.tr(tags.th(name), [tags.td(cell.control(cell.setting(settings))) for cell in cells]))
            errors += [error_slot(cell.key) for cell in cells]
        return tags.div(tags.table(rows), errors, class_="field parameters")


def model_of(fit: KeptFit) -> ModelForm:
    return ModelForm("fit", fit.settings.get)


def label(fit: KeptFit) -> str:
    entry, estimator = model_of(fit).entry, ESTIMATOR(fit.settings.get)
    method = "" if estimator == "auto" else f" ({ESTIMATOR.options[estimator]})"
    return f"{fit.number}. {entry.title if entry else 'Your own model'}{method}"


def fit_step(fit: KeptFit, observed: Step, name: str = "fit") -> Step:
    model, estimator = model_of(fit), ESTIMATOR(fit.settings.get)
    own = (model.step(),) if model.key == OWN else ()
    options = Grid.of(model, fit.parameters).changes(fit.settings.get)
    first, method = own[0].variable if own else model.key, None if estimator == "auto" else estimator
    code = call("fitModel", first, observed.variable, estimator=method, **options)
    return Step(name, code, (observed, *own), "fit.run", seed=1 if estimator == "bayes" else None)


def numbered_step(fit: KeptFit, data: DataForm) -> Step:
    return fit_step(fit, data.observed(fit.series), f"fit{fit.number}")


def estimates(fit: KeptFit, data: DataForm) -> Job:
    step = numbered_step(fit, data)
    name = step.name
    errors = Step("errors", Code(f"pd.Series({name}.errors, {name}.names)"), (step,))
    table = Code(f'pd.DataFrame({{"estimate": coef({name}), "std. error": errors}}).join(confint({name}))')
    outputs = (
        Output("equations", f"{name}.model", f"{label(fit)}, fitted to {' and '.join(fit.series)}"),
        Output("table", "estimates", "Estimates and 95% intervals"),
        Output("words", f'{name}.title + ", with time in " + ({name}.data.unit or "the unit of the step")'),
    )
    return Job((step, Step("estimates", table, (step, errors))), outputs, reassurance=NO_DOUBTS)


def checks(fit: KeptFit, data: DataForm) -> Job:
    step = numbered_step(fit, data)
    outputs = (
        Output("plot", "plot(noise)", "Residuals"),
        Output("words", "noise.verdict"),
        Output("table", "noise.tests", "Tests of the residuals"),
    )
    return Job((Step("noise", call("residuals", step.variable), (step,)),), outputs, reassurance=None)


def ranking(fits: Sequence[KeptFit], data: DataForm, failures: Mapping[Step, str]) -> Job:
    """`failures` has the reasons of the steps that are known to fail. Their fits are left out, with a note."""
    steps = {label(fit): numbered_step(fit, data) for fit in fits}
    notes = [f"{name} is left out: {failures[step]}" for name, step in steps.items() if step in failures]
    steps = {name: step for name, step in steps.items() if step not in failures}
    if not steps:
        raise Hint("None of these models can be fitted to the data as they are now.")
    named = Step("fits", Code(literal({name: step.variable for name, step in steps.items()})), tuple(steps.values()))
    outputs = (
        Output("table", "ranking.round(3)", "Models ranked by AIC"),
        *(Output("words", literal(note)) for note in notes),
        Output("words", '" ".join(ranking.notes)'),
        Output("table", "pd.DataFrame({name: coef(fit) for name, fit in fits.items()}).T", "Estimates side by side"),
    )
    return Job((named, Step("ranking", Code("compare(fits)"), (named,))), outputs, reassurance=None)


def usable(visit: Visit, dataset: Dataset) -> dict[str, KeptFit]:
    """The kept fits whose series are in the present data, by number, the newest first."""
    return {str(fit.number): fit for fit in reversed(visit.fits()) if set(fit.series) <= set(dataset.names)}


def fit_choice(fits: dict[str, KeptFit]) -> Choice:
    return Choice(CHOSEN, "Fit", options={number: label(fit) for number, fit in fits.items()})


def chosen(visit: Visit, dataset: Dataset, hint: str = "Fit a model first, on the Fit screen.") -> KeptFit:
    if not (fits := usable(visit, dataset)):
        raise Hint(hint)
    return fits[fit_choice(fits)(visit.settings)]


def series_fields(states: Sequence[str], names: Sequence[str]) -> list[Choice]:
    if len(states) > len(names):
        raise Problem(f"This model has {len(states)} equations, and the data only {len(names)} series.", "fit.run")
    return [
        Choice(f"fit.series.{k}", f"Series for {state}", names[k], options=as_options(names))
        for k, state in enumerate(states)
    ]


def page() -> Tag:
    run = tags.div(button("Fit", "fit.run"), error_slot("fit.run"), class_="run")
    return screen(
        [form_slot("fit_model_form"), panel_slot("fit_model"), form_slot("series_form"), form_slot("grid_form"), run],
        form_slot("kept_form", "chips"),
        *(sheet(panel_slot(name)) for name in ("estimates", "ranking", "checks")),
    )


class FitScreen:
    """A fit is on trial from the press of the button until it succeeds, and is then kept."""

    def __init__(self, visit: Visit, dataset: Callable[[], Dataset]) -> None:
        self.visit, self.dataset, self.model = visit, dataset, ModelForm("fit", visit.settings)
        self.is_pressed = reactive.value(False)
        self.trial: reactive.Value[KeptFit | Problem | None] = reactive.value(None)
        self.preview = Panel(visit, "fit_model", self.model.preview, is_needed=lambda: self.is_pressed())
        self.estimates = Panel(visit, "estimates", self._estimates, is_needed=lambda: self.trial() is not None)
        Panel(visit, "checks", lambda: checks(fit, dataset().form) if (fit := self._fitted()) else None)
        self.failures: reactive.Value[dict[Step, str]] = reactive.value({})
        self.ranking = Panel(visit, "ranking", self._ranking)
        visit.form("fit_model_form", self.model.fields)
        visit.form("series_form", lambda: self._series() if len(dataset().names) > 1 else [])
        visit.form("grid_form", lambda: [Grid.of(self.model, self._facts()["parameters"]), ESTIMATOR])
        visit.form("kept_form", self._chips)
        visit.actions |= {"fit.run": lambda _: self.is_pressed.set(True), "fit.show": self._show}
        visit.actions["fit.delete"] = self._delete
        reactive.effect(self._begin)
        reactive.effect(self._keep)
        reactive.effect(self._note_failure)
        reactive.effect(self._start_afresh)

    def _facts(self) -> dict[str, Any]:
        return self.preview.facts(self.model.preview())

    def _series(self) -> list[Choice]:
        return series_fields(self._facts()["states"], self.dataset().names)

    def _begin(self) -> None:
        """Once the model's parameters are known, put the form's contents on trial."""
        req(self.is_pressed())
        try:
            self.trial.set(self._described())
        except Problem as problem:
            self.trial.set(problem)
        self.is_pressed.set(False)
        with reactive.isolate():
            self.estimates.retry()

    def _described(self) -> KeptFit:
        series = [field(self.visit.settings) for field in self._series()]
        settings = self.visit.touched(f"fit.{self.model.key}.")
        settings |= {field.key: field(self.visit.settings) for field in (self.model.choice, ESTIMATOR)}
        kept = self.visit.fits()
        fit = KeptFit(max((old.number for old in kept), default=0) + 1, series, self._facts()["parameters"], settings)
        fit = next((old for old in kept if old == replace(fit, number=old.number)), fit)
        if fit not in kept and len(kept) >= MOST_FITS:
            raise Problem(f"There are {MOST_FITS} fits already: delete one first.", "fit.run")
        return fit

    def _keep(self) -> None:
        if isinstance(self.trial(), KeptFit) and (fit := self._fitted()):
            if fit not in self.visit.fits():
                self.visit.fits.set((*self.visit.fits(), fit))
                # A deleted fit may have had this number.
                self.visit.revise({}, clearing=f"simulate.fit{fit.number}.")
            self._show(str(fit.number))

    def _start_afresh(self) -> None:
        """Another file or workspace comes with another folder."""
        self.visit.folder()
        self.trial.set(None)
        self.failures.set({})

    def _show(self, number: str) -> None:
        self.trial.set(None)
        self.visit.revise({CHOSEN: number})

    def _delete(self, number: str) -> None:
        self.visit.fits.set(tuple(fit for fit in self.visit.fits() if str(fit.number) != number))

    def _shown(self) -> KeptFit:
        trial = self.trial()
        if isinstance(trial, Problem):
            raise trial
        return trial or chosen(self.visit, self.dataset(), "Choose a model, and press Fit.")

    def _estimates(self) -> Job:
        return estimates(self._shown(), self.dataset().form)

    def _fitted(self) -> KeptFit | None:
        """The fit that is shown, once its estimates are there, or None if they failed."""
        try:
            self.estimates.facts(self._estimates())
        except Problem:
            return None
        return self._shown()

    def _ranking(self) -> Job | None:
        # Waiting for the estimates lets the same worker go on, with the fits that it remembers.
        self._fitted()
        try:
            dataset = self.dataset()
            series = chosen(self.visit, dataset).series
        except Problem:
            return None
        fits = reversed(usable(self.visit, dataset).values())
        rivals = [fit for fit in fits if fit.series == series and model_of(fit).has_likelihood]
        return ranking(rivals, dataset.form, self.failures()) if len(rivals) > 1 else None

    def _note_failure(self) -> None:
        """A kept fit may fail on changed data. The ranking is then made again without it."""
        if (problem := self.ranking.problem()) and problem.step:
            with reactive.isolate():
                assign(self.failures, self.failures() | {problem.step: problem.message})

    def _chips(self) -> list[Tag]:
        fits = usable(self.visit, self.dataset())
        current = fits and chosen(self.visit, self.dataset())
        return [
            tags.span(
                button(label(fit), "fit.show", number, style=""),
                button("\N{MULTIPLICATION SIGN}", "fit.delete", number, style="", aria_label=f"Delete fit {number}"),
                class_="chip current" if fit is current else "chip",
            )
            for number, fit in reversed(fits.items())
        ]
