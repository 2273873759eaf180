"""The Simulate screen: paths from typed values or a fit, the laws and prices that follow, and a Monte Carlo study."""

from htmltools import Tag, tags
from shiny import reactive, req

from pyuima.gui import simulation as jobs
from pyuima.gui.fields import SMALL_BUTTON, Choice, button
from pyuima.gui.fits import kept_fits, labels
from pyuima.gui.layout import form_slot, run_button, screen, sheet, tabs
from pyuima.gui.models import ModelForm
from pyuima.gui.origins import Origin
from pyuima.gui.panel import Panel, panel_slot
from pyuima.gui.script import Cancelled, Hint, Job, Problem, digest
from pyuima.gui.simulation import Simulation
from pyuima.gui.visit import Visit

TYPED = "typed"
LIMITS = f"Up to {jobs.STEPS.most:,} steps and {jobs.PATHS.most:,} paths, and {jobs.MOST_VALUES:,} values in all."
#: The key under which the digest of the last study is kept, so that it is made again when the work is opened.
STUDIED = "study.ran"
OUTDATED = "The settings have changed since this study was run. Press Run for the present ones."


def page() -> Tag:
    model = sheet(form_slot("origin_form"), panel_slot("simulated_model"))
    sampling = sheet(form_slot("sampling_form", "pairs"), tags.small(LIMITS), later=True)
    titles = {"paths": "Paths", "law": "Distribution", "stationary": "Long run", "exit": "Exit time"}
    titles |= {"profit": "Option", "price": "Price", "study": "Monte Carlo"}
    return screen([model, sampling], sheet(form_slot("values_form", "sliders")), tabs(**titles))


class SimulateScreen:
    def __init__(self, visit: Visit) -> None:
        self.visit, self.model = visit, ModelForm("simulate", visit.settings)
        #: The study that was asked for, which goes on whatever is changed afterwards.
        self.study: reactive.Value[Job | None] = visit.under_way()
        self.is_pressed = reactive.value(False)
        self.preview = Panel(visit, "simulated_model", lambda: self._origin().preview)
        self.simulation = now = reactive.calc(self._simulation)
        Panel(visit, "paths", lambda: now().paths())
        Panel(visit, "law", lambda: now().law())
        Panel(visit, "stationary", lambda: now().stationary())
        Panel(visit, "exit", lambda: now().exit())
        Panel(visit, "profit", lambda: now().profit())
        Panel(visit, "price", lambda: now().price())
        self.studied = Panel(visit, "study", self._study, again="study.run")
        reset = tags.div(button("Reset", "simulate.reset", style=SMALL_BUTTON), class_="reset")
        sampling = jobs.STEPS, jobs.PATHS, jobs.SEED, jobs.SCHEME
        visit.form("origin_form", lambda: [self._source(), *(self.model.fields() if self._is_typed() else [])])
        visit.form("sampling_form", lambda: [*now().controls.starts(), now().controls.horizon(), *sampling])
        visit.form("values_form", lambda: [*now().controls.sliders(), reset])
        visit.form("law_form", lambda: [jobs.WHEN, *now().band_fields("simulate").values()])
        visit.form("exit_form", lambda: now().barriers().values())
        visit.form(
            "profit_form",
            lambda: [*jobs.POSITION.values(), jobs.PRICING, *now().band_fields("option").values(), now().is_logged()],
        )
        visit.form("price_form", lambda: [now().payoff(), jobs.DISCOUNT])
        visit.form("study_form", lambda: [jobs.REPLICATIONS, jobs.ESTIMATOR, run_button("Run", "study.run")])
        visit.output("study_note", self._outdated)
        visit.actions |= {"study.run": lambda _: self.is_pressed.set(True), "simulate.reset": lambda _: self._reset()}
        reactive.effect(self._begin_study)
        reactive.effect(self._forget_cancelled)

    def _source(self) -> Choice:
        return Choice(
            "simulate.origin", "Simulate from", options={TYPED: "Typed values"} | labels(kept_fits(self.visit))
        )

    def _is_typed(self) -> bool:
        return self._source()(self.visit.settings) == TYPED

    def _origin(self) -> Origin:
        if self._is_typed():
            return Origin.typed(self.model)
        return Origin.fitted(kept_fits(self.visit)[self._source()(self.visit.settings)])

    def _simulation(self) -> Simulation:
        origin = self._origin()
        return Simulation(self.visit.settings, origin.controls(self.preview.facts(origin.preview)))

    def _reset(self) -> None:
        try:
            self.visit.revise(dict.fromkeys(slider.key for slider in self.simulation().controls.sliders()))
        except Problem:
            return

    def _present_study(self) -> Job | None:
        try:
            return self.simulation().study()
        except Problem:
            return None

    def _begin_study(self) -> None:
        """With a bad field, which is marked already, nothing begins."""
        req(self.is_pressed())
        if job := self._present_study():
            self.study.set(job)
            self.visit.revise({STUDIED: digest(job)})
            self.studied.retry()
        self.is_pressed.set(False)

    def _study(self) -> Job:
        if job := self.study():
            return job
        if digest(job := self.simulation().study()) != self.visit.settings(STUDIED):
            raise Hint("Each replication simulates one path, and fits it.")
        self.study.set(job)
        return job

    def _forget_cancelled(self) -> None:
        if isinstance(self.studied.problem(), Cancelled):
            self.visit.revise({STUDIED: None})

    def _outdated(self) -> Tag | None:
        study = self.study()
        is_outdated = study and not self.studied.problem() and study != self._present_study()
        return tags.p(OUTDATED, class_="doubt outdated") if is_outdated else None
