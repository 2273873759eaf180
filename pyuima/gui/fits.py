"""The jobs that follow from a kept fit: its estimates, its residuals, its family's views, and a ranking."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pyuima.gui.facts import Extras
from pyuima.gui.fields import Choice
from pyuima.gui.grid import ENDLESS, Grid
from pyuima.gui.models import OWN, ModelForm
from pyuima.gui.script import Code, Hint, Job, Output, Step, call, literal
from pyuima.gui.sources import PANEL, DataForm
from pyuima.gui.visit import Visit
from pyuima.gui.wording import ESTIMATORS
from pyuima.gui.workspace import KeptFit, Upload

ESTIMATOR = Choice("fit.estimator", "Estimator", options=ESTIMATORS)
BAYES, AUTOMATIC = "bayes", ("auto", "quasi")
#: The key of the fit that is shown on the Fit screen and forecast from.
CHOSEN = "fit.chosen"
NO_DOUBTS = "No doubts about the search or the estimates. The residuals show whether the model suits the data."


@dataclass(frozen=True)
class FitRecipe:
    """A kept fit with the files, among which is the one that it was made on."""

    kept: KeptFit
    files: Mapping[str, Upload]

    @property
    def model(self) -> ModelForm:
        return ModelForm("fit", self.kept.settings.get)

    @property
    def data(self) -> DataForm:
        return DataForm(self.kept.settings.get, self.files)

    @property
    def grid(self) -> Grid:
        return Grid.of(self.model, dict.fromkeys(self.kept.parameters, ENDLESS))

    @property
    def estimator(self) -> str:
        return ESTIMATOR(self.kept.settings.get)

    @property
    def label(self) -> str:
        method = "" if self.estimator == "auto" else f" ({ESTIMATORS[self.estimator]})"
        random = self.grid.random()(self.kept.settings.get)
        return f"{self.kept.number}. {self.model.title}{method}" + (f", random {', '.join(random)}" if random else "")

    @property
    def data_title(self) -> str:
        return self.data.title(self.kept.series)

    @property
    def about(self) -> str:
        method = "" if self.estimator in AUTOMATIC else f' by "{ESTIMATORS[self.estimator]}"'
        return f"Fit {self.kept.number}: {self.model.title}, fitted to {self.data_title}{method}."

    def subjects(self, fit: Step) -> tuple[Step, ...]:
        """Only the fit itself knows which estimator an automatic choice took."""
        return (fit, self.observed) if self.estimator in AUTOMATIC else (self.observed,)

    @property
    def observed(self) -> Step:
        self.data.require_source()
        return self.data.observed(self.kept.series, self.model.covariates)

    def fit_call(self, data: str) -> Code:
        settings, grid = self.kept.settings.get, self.grid
        options: dict[str, Any] = grid.changes(settings) | {"noise": self.model.is_noisy or None}
        if self.estimator == BAYES:
            options["prior"] = {name: law for name, field in grid.priors().items() if (law := field(settings))}
        if self.data.kind == PANEL:
            options["random"] = grid.random()(settings)
        model = Code("model") if self.model.key == OWN else self.model.name
        method = None if self.estimator == "auto" else self.estimator
        return call("fitModel", model, Code(data), estimator=method, **options)

    def fitted_to(self, data: Step, name: str = "fit") -> Step:
        needs = (data, self.model.step()) if self.model.key == OWN else (data,)
        return Step(name, self.fit_call(data.name), needs, "fit.run", seed=1 if self.estimator == BAYES else None)

    @property
    def step(self) -> Step:
        return self.fitted_to(self.observed, f"fit{self.kept.number}")

    def job(self, steps: tuple[Step, ...], outputs: tuple[Output, ...]) -> Job:
        return Job(steps, outputs, reassurance=None, about=self.about, subjects=self.subjects(self.step))

    def estimates(self) -> Job:
        step = self.step
        fit, is_bayes = step.name, self.estimator == BAYES
        estimate, error = ("posterior mean", "sd") if is_bayes else ("estimate", "std. error")
        columns = {estimate: Code(f"coef({fit})"), error: Code(f"pd.Series({fit}.errors, {fit}.names)")}
        notes = f'dict.fromkeys({fit}.fixed.index, "fixed") | dict.fromkeys({fit}.unidentified, "undetermined")'
        table = Code(
            f"pd.concat({literal(columns)}, axis=1).join(confint({fit}))\n"
            f"if notes := {notes}:\n"
            '    estimates["note"] = pd.Series(notes)'
        )
        outputs = (
            Output("equations", f"{fit}.model", self.label),
            Output("table", "estimates", f"Estimates and 95% {'credible ' if is_bayes else ''}intervals"),
            *([] if is_bayes else [Output("words", f'{fit}.title + "."')]),
        )
        steps = step, Step("estimates", table, (step,))
        return replace(self.job(steps, outputs), facts=f"extras_of({fit})", reassurance=NO_DOUBTS)

    def checks(self) -> Job:
        outputs = (
            Output("plot", "plot(noise)", "Residuals"),
            Output("words", "noise.verdict"),
            Output("table", "noise.tests", "Tests of the residuals"),
        )
        return self.job((Step("noise", call("residuals", self.step.variable), (self.step,)),), outputs)

    def views(self, extras: Extras) -> Job | None:
        """The posterior if there is one, and what the family has to add."""
        fit = self.step
        steps, outputs = [fit], []
        if extras.has_derived:
            derived = f'pd.DataFrame({fit.name}.model.kind.derived({fit.name}), ["estimate", "std. error"]).T'
            outputs.append(Output("table", derived, "What follows from the estimates"))
        if self.estimator == BAYES:
            outputs += [
                Output("plot", f"plot({fit.name})", "Priors and posteriors"),
                Output("table", f"{fit.name}.draws", "Draws from the posterior"),
            ]
        for place, (title, function) in enumerate(extras.views.items(), start=1):
            steps.append(Step(name := f"view{place}", call(function, fit.variable), (fit,), seed=1))
            outputs += [
                Output("plot", f"plot({name})", title),
                Output("table", f'getattr({name}, "table", None)', f"{title}, in figures"),
            ]
        return self.job(tuple(steps), tuple(outputs)) if outputs else None

    def compares_with(self, other: "FitRecipe") -> bool:
        """Whether both have a likelihood of the same rows. `compare` sets logarithms against levels itself."""

        def rows(fit: FitRecipe) -> Step:
            plain = fit.kept.settings | {f"{fit.data.key}.log": False}
            return DataForm(plain.get, fit.files).observed(fit.kept.series)

        return self.model.has_likelihood and other.model.has_likelihood and rows(self) == rows(other)


def ranking(fits: Sequence[FitRecipe], failures: Mapping[Step, str]) -> Job:
    """`failures` has the reasons of the steps that are known to fail. Their fits are left out, with a note."""
    steps = {f"{fit.label}, in logarithms" if fit.data.is_logged else fit.label: fit.step for fit in fits}
    notes = [f"{name} is left out: {failures[step]}" for name, step in steps.items() if step in failures]
    steps = {name: step for name, step in steps.items() if step not in failures}
    if not steps:
        raise Hint("None of these models can be fitted.")
    named = Step("fits", Code(literal({name: step.variable for name, step in steps.items()})), tuple(steps.values()))
    outputs = (
        Output("table", "ranking.round(3)", "Models ranked by AIC"),
        *(Output("words", literal(note)) for note in notes),
        Output("words", '" ".join(ranking.notes)'),
        Output("table", "pd.DataFrame({name: coef(fit) for name, fit in fits.items()}).T", "Estimates side by side"),
    )
    about = f"The fits to {fits[0].data_title}."
    ranked = Step("ranking", Code("compare(fits)"), (named,))
    return Job((named, ranked), outputs, reassurance=None, about=about, subjects=(fits[0].observed,))


def kept_fits(visit: Visit) -> dict[str, FitRecipe]:
    """By number, the newest first."""
    return {str(fit.number): FitRecipe(fit, visit.files()) for fit in reversed(visit.fits())}


def labels(fits: Mapping[str, FitRecipe]) -> dict[str, str]:
    """They name the data too, unless all have the same."""
    differ = len({fit.data_title for fit in fits.values()}) > 1
    return {number: f"{fit.label}, {fit.data_title}" if differ else fit.label for number, fit in fits.items()}


def fit_choice(fits: Mapping[str, FitRecipe]) -> Choice:
    return Choice(CHOSEN, "Fit", options=labels(fits))


def chosen(visit: Visit) -> FitRecipe | None:
    return fits[fit_choice(fits)(visit.settings)] if (fits := kept_fits(visit)) else None
