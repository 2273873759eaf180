"""The Fit screen: a model and an estimator; estimates, doubts, residuals and a ranking."""

from collections.abc import Callable
from dataclasses import replace

from htmltools import Tag, tags
from shiny import reactive, req

from pyuima.families.family import SERIES
from pyuima.gui.facts import ModelFacts
from pyuima.gui.fields import Choice, Field, Setting, as_options, button
from pyuima.gui.fits import BAYES, CHOSEN, ESTIMATOR, FitRecipe, chosen, kept_fits, labels, ranking
from pyuima.gui.grid import Grid
from pyuima.gui.layout import form_slot, run_button, screen, sheet
from pyuima.gui.models import ModelForm
from pyuima.gui.panel import Panel, panel_slot
from pyuima.gui.script import Hint, Job, Problem, Step, Stopped
from pyuima.gui.sources import PANEL, Dataset, closing_price
from pyuima.gui.visit import Visit, assign
from pyuima.gui.workspace import MOST_FITS, KeptFit

RUN = "fit.run"
HIDDEN = "(hidden)"


def series_fields(model: ModelFacts, dataset: Dataset, covariates: list[str]) -> list[Choice]:
    """A choice for each series that the model may have. Those that it can do without may be left hidden."""
    if model.reads != (SERIES if dataset.form.kind == PANEL else dataset.form.kind):
        advice = f'On the Data screen, upload a file and set "The rows are" to "{model.reads.title}".'
        raise Problem(f"This model is for other data. {advice}", RUN)
    if not model.reads.has_values:
        return []
    names = [name for name in dataset.names if name not in covariates]
    if (fewest := model.series_counts[0]) > len(names):
        raise Problem(f"This model needs {fewest} series, and the data have only {len(names)}.", RUN)
    most = max(count for count in model.series_counts if count <= max(fewest, min(len(names), len(model.states))))
    # Columns that happen to be there, such as the other prices of a day, are not taken for further states.
    close = closing_price(names)
    usual = [close] if close and fewest == 1 else names if len(names) == most else names[:fewest]
    titles = [f"Series for {state}" for state in model.states] if most == len(model.states) else []
    return [
        Choice(
            f"fit.series.{k}",
            titles[k] if titles else f"Series {k + 1}",
            usual[k] if k < len(usual) else HIDDEN,
            options=as_options(names if k < fewest else [*names, HIDDEN]),
        )
        for k in range(most)
    ]


def page() -> Tag:
    forms = form_slot("fit_model_form"), panel_slot("fit_model"), form_slot("series_form"), form_slot("grid_form")
    return screen(
        [sheet(*forms, form_slot("estimator_form"), form_slot("options_form"), run_button("Fit", RUN))],
        form_slot("kept_form", "chips"),
        *(sheet(panel_slot(name)) for name in ("trial", "estimates", "views", "ranking", "checks")),
    )


class FitScreen:
    """A fit is on trial from the press of the button until it succeeds, and is then kept."""

    def __init__(self, visit: Visit, dataset: Callable[[], Dataset]) -> None:
        self.visit, self.dataset, self.model = visit, dataset, ModelForm("fit", visit.settings)
        self.is_pressed, self.trial = reactive.value(False), visit.trial
        self.failures: reactive.Value[dict[Step, str]] = reactive.value({})
        self.preview = Panel(visit, "fit_model", self.model.preview, is_needed=lambda: self.is_pressed())
        self.running = Panel(visit, "trial", self._trial, is_needed=lambda: True, again=RUN)
        self.estimates = Panel(visit, "estimates", self._estimates)
        self.ranking = Panel(visit, "ranking", self._ranking)
        Panel(visit, "views", self._views)
        Panel(visit, "checks", lambda: fit.checks() if (fit := self._shown()) else None)
        visit.form("fit_model_form", self.model.fields)
        visit.form("series_form", lambda: self._series() if len(dataset().names) > 1 else [])
        visit.form("grid_form", lambda: [self._grid()])
        visit.form("estimator_form", lambda: [ESTIMATOR])
        visit.form("options_form", self._options)
        visit.form("kept_form", self._chips)
        visit.actions |= {RUN: lambda _: self.is_pressed.set(True), "fit.show": self._show, "fit.delete": self._delete}
        for effect in (self._begin, self._keep, self._forget_failure, self._note_failure):
            reactive.effect(effect)

    def is_running(self) -> bool:
        return self.is_pressed() or (self.trial() is not None and self.running.problem() is None)

    def _facts(self) -> ModelFacts:
        return self.preview.facts(self.model.preview())

    def _grid(self) -> Grid:
        return Grid.of(self.model, self._facts().ranges)

    def _options(self) -> list[Field]:
        """Priors for a posterior, and random effects for a panel."""
        priors = self._grid().priors().values() if ESTIMATOR(self.visit.settings) == BAYES else ()
        return [*priors, *([self._grid().random()] if self.dataset().form.kind == PANEL else [])]

    def _series(self) -> list[Choice]:
        return series_fields(self._facts(), self.dataset(), self.model.covariates)

    def _described(self) -> KeptFit | Problem:
        """What the forms describe, once the model's parameters are known."""
        try:
            for problem in self._grid().faults(self.visit.settings):
                return problem
            series = [field(self.visit.settings) for field in self._series()]
            observed = series[: len(series) - series.count(HIDDEN)]
            if HIDDEN in observed or len(set(observed)) < len(observed):
                raise Problem("Give each state a series of its own. Only the last ones may be hidden.", RUN)
            fit = KeptFit(0, observed, list(self._facts().ranges), self._settings())
            # Describing it reads every field that it uses.
            _ = FitRecipe(fit, self.visit.files()).step
            return fit
        except Problem as problem:
            return problem

    def _settings(self) -> dict[str, Setting]:
        """Those of the fields that bear on a fit, which it keeps."""
        form, grid, settings = self.dataset().form, self._grid(), self.visit.settings
        chosen = {field.key: field(settings) for field in (self.model.choice, ESTIMATOR, form.choice)}
        fields = [*self.model.fields(), *grid.cells(), *self._options(), *form.fields().values()]
        fields += form.reading_fields().values()
        return {field.key: given for field in fields if (given := settings(field.key)) is not None} | chosen

    def _begin(self) -> None:
        req(self.is_pressed())
        fit, kept = self._described(), self.visit.fits()
        if isinstance(fit, KeptFit):
            new = replace(fit, number=max((old.number for old in kept), default=0) + 1)
            fit = next((old for old in kept if replace(old, number=0) == fit), new)
            if fit is new and len(kept) >= MOST_FITS:
                fit = Problem(f"There are {MOST_FITS} fits already: delete one first.", RUN)
        self.trial.set(fit)
        self.is_pressed.set(False)
        self.running.retry()

    def _trial(self) -> Job | None:
        if isinstance(trial := self.trial(), Problem):
            raise trial
        return Job((FitRecipe(trial, self.visit.files()).step,), reassurance=None) if trial else None

    def _keep(self) -> None:
        if not isinstance(fit := self.trial(), KeptFit) or self.running.problem():
            return
        try:
            self.running.facts(self._trial())
        except Problem:
            return
        if fit not in self.visit.fits():
            self.visit.fits.set((*self.visit.fits(), fit))
            # A deleted fit may have had this number.
            self.visit.revise({}, clearing=f"simulate.fit{fit.number}.")
        self.trial.set(None)
        self.visit.revise({CHOSEN: str(fit.number)})

    def _forget_failure(self) -> None:
        """A failure or a cancellation is shown only while the forms still describe what it was about."""
        trial = self.trial()
        req(trial and self.running.problem())
        now = self._described()
        if isinstance(trial, Problem):
            is_same = now.args == trial.args if isinstance(now, Problem) else len(self.visit.fits()) >= MOST_FITS
        else:
            is_same = trial is not None and now == replace(trial, number=0)
        if not is_same:
            self.trial.set(None)

    def _show(self, number: str) -> None:
        """Its model and options come back to the form."""
        if fit := kept_fits(self.visit).get(number):
            own = {key: setting for key, setting in fit.kept.settings.items() if key.startswith("fit.")}
            self.visit.revise(own | {CHOSEN: number, ESTIMATOR.key: fit.estimator}, clearing=f"fit.{fit.model.key}.")

    def _delete(self, number: str) -> None:
        self.visit.fits.set(tuple(fit for fit in self.visit.fits() if str(fit.number) != number))

    def _estimates(self) -> Job | None:
        if fit := chosen(self.visit):
            return fit.estimates()
        if self.trial() is None:
            raise Hint("Choose a model, and press Fit.")
        return None

    def _shown(self) -> FitRecipe | None:
        """The chosen fit once its estimates are there, so that no other panel fits it too; None if they failed."""
        try:
            if fit := chosen(self.visit):
                self.estimates.facts(fit.estimates())
        except Problem:
            return None
        return fit

    def _views(self) -> Job | None:
        return fit.views(self.estimates.facts(fit.estimates())) if (fit := self._shown()) else None

    def _ranking(self) -> Job | None:
        if (fit := chosen(self.visit)) is None or (not self._shown() and isinstance(self.estimates.problem(), Stopped)):
            return None
        rivals = [other for other in reversed(kept_fits(self.visit).values()) if fit.compares_with(other)]
        return ranking(rivals, self.failures()) if len(rivals) > 1 else None

    def _note_failure(self) -> None:
        """A loaded fit may fail. The ranking is then made again without it."""
        if (problem := self.ranking.problem()) and problem.step:
            with reactive.isolate():
                assign(self.failures, self.failures() | {problem.step: problem.message})

    def _chips(self) -> list[Tag]:
        current = chosen(self.visit)
        return [
            tags.span(
                button(label, "fit.show", number, style=""),
                button("\N{MULTIPLICATION SIGN}", "fit.delete", number, style="", aria_label=f"Delete fit {number}"),
                class_="chip current" if current and number == str(current.kept.number) else "chip",
            )
            for number, label in reversed(labels(kept_fits(self.visit)).items())
        ]
