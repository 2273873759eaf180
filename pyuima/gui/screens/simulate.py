"""The Simulate screen: paths from typed values or a fit, their law, an option's profit and a Monte Carlo study."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from htmltools import Tag, tags
from shiny import reactive

from pyuima.gui.fields import Choice, Field, Number, Settings, Slider, Switch, as_options, button, count
from pyuima.gui.layout import form_slot, screen, sheet, tabs
from pyuima.gui.models import MODEL_FACTS, ModelForm
from pyuima.gui.panel import Panel, panel_slot
from pyuima.gui.screens.data import DataForm, Dataset
from pyuima.gui.screens.fit import label, model_of, numbered_step, usable
from pyuima.gui.script import Code, Hint, Job, Output, Problem, Step, call
from pyuima.gui.visit import Visit
from pyuima.gui.wording import ESTIMATORS, SCHEMES
from pyuima.gui.workspace import KeptFit
from pyuima.model.named import NamedModel

TYPED = "typed"
#: The most paths times steps times equations.
MOST_VALUES = 10**7
STEPS = count("simulate.steps", "Steps", 250, 1, 100_000)
PATHS = count("simulate.paths", "Paths", 2000, 2, 100_000)
LIMITS = f"Up to {STEPS.most:,} steps and {PATHS.most:,} paths, and {MOST_VALUES:,} values in all."
SEED = count("simulate.seed", "Seed", 1, 0, 2**31 - 1)
SCHEME = Choice("simulate.scheme", "Scheme", options=SCHEMES)
WHEN = Slider("simulate.when", "Time, in per cent of the horizon", "100", least=0, most=100)
LEVEL = Number("simulate.level", "Per cent of paths in the band", "90", least=1, most=99.9)
POSITION: dict[str, Field] = {
    "kind": Choice("option.kind", "Option", options={"call": "Call", "put": "Put"}),
    "strike": Number("option.strike", "Strike", placeholder="at the money"),
    "premium": Number("option.premium", "Premium", placeholder="mean payoff", least=0),
    "options": Number("option.options", "Options held", "1"),
    "shares": Number("option.shares", "Shares held", "0"),
    "rate": Number("option.rate", "Interest rate", "0"),
    "commission": Number("option.commission", "Commission", "0", least=0),
}
REPLICATIONS = count("study.replications", "Replications", 200, 2, 10_000)
#: The arguments of `monteCarlo` for each estimator.
STUDIED: dict[str, dict[str, Any]] = {
    "mle": {"estimator": Code("mle")},
    "exact": {"moments": "exact"},
    "euler": {"joint": True},
    "two-stage": {},
    "bayes": {"estimator": Code("adaBayes")},
    "moments": {"estimator": Code("kmFit")},
}
ESTIMATOR = Choice("study.estimator", "Estimator", "euler", options={key: ESTIMATORS[key] for key in STUDIED})
#: For each of a model's `settings`: its label, its value where the model leaves it open, and its slider's track.
SETTINGS = {"hurst": ("Hurst index", 0.7, (0.05, 0.95, 0.01))}
_FIT_FACTS = (
    " | dict(values=dict(zip(model.names, {0}.theta.tolist())), start={0}.data.observations.values[-1].tolist(),"
    " span=float(np.ptp({0}.data.observations.times)), unit={0}.data.unit,"
    " origin=float({0}.data.observations.times[-1]) * model.drift.row_join(model.diffusion).has(model.time))"
)


def slider(key: str, name: str, value: float, least: float = -math.inf, most: float = math.inf) -> Slider:
    """A slider that reaches about twice the value's size to either side of it, within the bounds."""
    reach = 2 * abs(value) or 1.0
    step = 10.0 ** (math.floor(math.log10(reach)) - 2)
    low, high = (round(end / step) * step for end in (max(value - reach, least), min(value + reach, most)))
    return Slider(key, name, f"{value:.5g}", track=(float(f"{low:.6g}"), float(f"{high:.6g}"), step))


@dataclass(frozen=True)
class Origin:
    """The model that is simulated: a typed one, or a fit's."""

    key: str
    preview: Job
    entry: NamedModel | None
    is_logged: bool

    @classmethod
    def typed(cls, model: ModelForm) -> "Origin":
        return cls(
            f"simulate.{model.key}", model.preview(), model.entry, bool(model.entry and model.entry.is_log_price)
        )

    @classmethod
    def fitted(cls, fit: KeptFit, data: DataForm) -> "Origin":
        step = numbered_step(fit, data)
        model = Step("model", Code(f"{step.name}.model"), (step,))
        preview = Job((step, model), (Output("equations", "model"),), MODEL_FACTS + _FIT_FACTS.format(step.name), None)
        return cls(f"simulate.fit{fit.number}", preview, model_of(fit).entry, data.fields()["log"](data.settings))


@dataclass(frozen=True)
class Simulation:
    """The fields and jobs that follow from an origin, once the `facts` of its preview are known."""

    settings: Settings
    origin: Origin
    facts: dict[str, Any]

    def parameters(self) -> dict[str, Slider]:
        entry = self.origin.entry
        values = self.facts.get("values", entry.example if entry else {})
        lower, upper = (entry.lower, entry.upper) if entry else ({}, {})
        sliders = {}
        for name in self.facts["parameters"]:
            value = values[name] if math.isfinite(values.get(name, math.nan)) else 0.5
            bounds = lower.get(name, -math.inf), upper.get(name, math.inf)
            sliders[name] = slider(f"{self.origin.key}.value.{name}", name, value, *bounds)
        return sliders

    def model_settings(self) -> dict[str, Slider]:
        return {
            name: Slider(
                f"{self.origin.key}.{name}", label, f"{self.facts['settings'][name] or usual:.3g}", track=track
            )
            for name, (label, usual, track) in SETTINGS.items()
            if name in self.facts["settings"]
        }

    def starts(self) -> list[Number]:
        states, entry = self.facts["states"], self.origin.entry
        values = self.facts.get("start", entry.xinit if entry else [1] * len(states))
        return [
            Number(f"{self.origin.key}.start.{state}", f"Start of {state}", f"{value:.7g}")
            for state, value in zip(states, values, strict=True)
        ]

    def horizon(self) -> Number:
        default = f"{self.facts['span'] / 3:.1g}" if "span" in self.facts else "1"
        title = f"Horizon, in {unit}" if (unit := self.facts.get("unit")) else "Horizon"
        return Number(f"{self.origin.key}.horizon", title, f"{float(default):g}", least=1e-12)

    def state(self) -> Choice:
        return Choice("simulate.state", "State", options=as_options(self.facts["states"]))

    def is_logged(self) -> Switch:
        return Switch(f"{self.origin.key}.log", "The state is a log price", self.origin.is_logged)

    def _arguments(self) -> dict[str, Any]:
        settings = self.settings
        return {
            "seed": SEED(settings),
            "xinit": [field(settings) for field in self.starts()],
            "true_parameter": {name: field(settings) for name, field in self.parameters().items()},
            **{name: field(settings) for name, field in self.model_settings().items()},
            "Terminal": self.facts.get("origin", 0) + self.horizon()(settings),
            "n": STEPS(settings),
        }

    def _ensemble(self) -> Step:
        paths, options = PATHS(self.settings), self._arguments()
        if paths * options["n"] * len(options["xinit"]) > MOST_VALUES:
            raise Problem(f"Paths times steps times equations may be at most {MOST_VALUES:,}.", PATHS.key)
        options |= {"Initial": self.facts.get("origin") or None, "method": SCHEME(self.settings)}
        simulation = call("simulate", Code("model"), nsim=paths, **options)
        return Step("paths", simulation, self.origin.preview.steps[-1:], is_kept=False)

    def paths(self) -> Job:
        quantiles = Output("table", "paths.quantile([0.05, 0.25, 0.5, 0.75, 0.95])", "Quantiles over time")
        return Job((self._ensemble(),), (Output("plot", "plot(paths)", "Paths"), quantiles))

    def _law(self, name: str, title: str, function: str, **options: Any) -> Job:
        state = self.state()(self.settings) if len(self.facts["states"]) > 1 else None
        code = call(function, Code("paths"), **options, state=state, level=round(LEVEL(self.settings) / 100, 10))
        figures = Output("figures", f"{name}.table.round(12)", "In figures")
        return Job(
            (Step(name, code, (self._ensemble(),), is_kept=False),), (Output("plot", f"plot({name})", title), figures)
        )

    def law(self) -> Job:
        time = self.facts.get("origin", 0) + WHEN(self.settings) / 100 * self.horizon()(self.settings)
        return self._law("law", "Distribution", "distributionAt", time=float(f"{time:.12g}"))

    def profit(self) -> Job:
        position = {name: field(self.settings) for name, field in POSITION.items()}
        log = self.is_logged()(self.settings) or None
        return self._law("profit", "Profit at the horizon", "optionProfit", **position, log=log)

    def study(self) -> Job:
        entry, options = self.origin.entry, self._arguments()
        options |= {"Terminal": self.horizon()(self.settings), "scheme": SCHEME(self.settings)}
        options |= {"lower": dict(entry.lower), "upper": dict(entry.upper)} if entry else {}
        options |= STUDIED[ESTIMATOR(self.settings)]
        code = call("monteCarlo", Code("model"), nsim=REPLICATIONS(self.settings), **options, cores=1)
        outputs = (
            Output("table", "study.table", "Bias, spread and coverage"),
            Output("plot", "plot(study)", "Standardised errors against the normal law"),
            Output("table", "study.estimates", "Estimates"),
        )
        return Job((Step("study", code, self.origin.preview.steps[-1:]),), outputs)


def page() -> Tag:
    return screen(
        [
            form_slot("origin_form"),
            panel_slot("simulated_model"),
            form_slot("sampling_form", "pairs"),
            tags.small(LIMITS),
        ],
        sheet(form_slot("values_form", "sliders")),
        tabs(paths="Paths", law="Distribution", profit="Option", study="Monte Carlo"),
    )


def serve(visit: Visit, dataset: Callable[[], Dataset]) -> None:
    model = ModelForm("simulate", visit.settings)
    study: reactive.Value[Job | Problem] = reactive.value(Hint("Each replication simulates one path, and fits it."))

    def fits() -> dict[str, KeptFit]:
        return usable(visit, dataset()) if visit.fits() else {}

    def source() -> Choice:
        options = {TYPED: "Typed values"} | {number: label(fit) for number, fit in fits().items()}
        return Choice("simulate.origin", "Simulate from", options=options)

    def origin() -> Origin:
        key = source()(visit.settings)
        return Origin.typed(model) if key == TYPED else Origin.fitted(fits()[key], dataset().form)

    @reactive.calc
    def simulation() -> Simulation:
        return Simulation(visit.settings, origin(), preview.facts(origin().preview))

    def states() -> list[Field]:
        return [simulation().state()] if len(simulation().facts["states"]) > 1 else []

    def run_study(_: str) -> None:
        try:
            study.set(simulation().study())
        except Problem as problem:
            study.set(problem)
        studied.retry()

    def described_study() -> Job:
        if isinstance(described := study(), Problem):
            raise described
        return described

    preview = Panel(visit, "simulated_model", lambda: origin().preview)
    Panel(visit, "paths", lambda: simulation().paths())
    Panel(visit, "law", lambda: simulation().law())
    Panel(visit, "profit", lambda: simulation().profit())
    studied = Panel(visit, "study", described_study)
    reset = tags.div(button("Reset", "simulate.reset", style="btn btn-sm btn-outline-secondary"), class_="reset")
    visit.actions |= {"study.run": run_study, "simulate.reset": lambda _: visit.revise({}, f"{origin().key}.value.")}
    visit.form("origin_form", lambda: [source(), *(model.fields() if source()(visit.settings) == TYPED else [])])
    visit.form("sampling_form", lambda: [*simulation().starts(), simulation().horizon(), STEPS, PATHS, SEED, SCHEME])
    visit.form(
        "values_form", lambda: [*simulation().parameters().values(), *simulation().model_settings().values(), reset]
    )
    visit.form("law_form", lambda: [WHEN, *states(), LEVEL])
    visit.form("profit_form", lambda: [*POSITION.values(), *states(), simulation().is_logged()])
    visit.form("study_form", lambda: [REPLICATIONS, ESTIMATOR, tags.div(button("Run", "study.run"), class_="run")])
