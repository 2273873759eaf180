"""The jobs of the Simulate screen, and the fields of its tabs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pyuima.gui.fields import Choice, Field, Formula, Number, Settings, Slider, Switch, as_options, count, read
from pyuima.gui.origins import Controls
from pyuima.gui.script import Code, Job, Output, Problem, Step, call, literal
from pyuima.gui.wording import ESTIMATORS, SCHEMES

#: The most paths times steps times equations.
MOST_VALUES = 10**7
STEPS = count("simulate.steps", "Steps", 250, 1, 100_000)
PATHS = count("simulate.paths", "Paths", 2000, 2, 100_000)
SEED = count("simulate.seed", "Seed", 1, 0, 2**31 - 1)
SCHEME = Choice("simulate.scheme", "Scheme", options={"": "Best"} | SCHEMES)
WHEN = Slider("simulate.when", "Time, in per cent of the horizon", "100", least=0, most=100)
POSITION: dict[str, Field] = {
    "kind": Choice("option.kind", "Option", options={"call": "Call", "put": "Put"}),
    "strike": Number("option.strike", "Strike", placeholder="at the money", least=0),
    "premium": Number("option.premium", "Premium", placeholder="automatic", least=0),
    "options": Number("option.options", "Options held", "1"),
    "shares": Number("option.shares", "Shares held", "0"),
    "rate": Number("option.rate", "Interest rate", "0"),
    "commission": Number("option.commission", "Commission", "0", least=0),
}
PRICING = Choice(
    "option.pricing", "Automatic premium", options={"fair": "Arbitrage-free price", "mean": "Discounted mean payoff"}
)
DISCOUNT = Formula("price.discount", "Rate of discount", "0", help="A number or a formula.")
AS_GIVEN = "The expectation is taken under the model as it is set above. For a fair price, make its drift risk-neutral."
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


@dataclass(frozen=True)
class Simulation:
    settings: Settings
    controls: Controls

    @property
    def _model(self) -> tuple[Step, ...]:
        return self.controls.origin.preview.steps[-1:]

    def _values(self) -> dict[str, float]:
        return read(self.controls.parameters(), self.settings)

    def _start(self) -> list[float]:
        return [field(self.settings) for field in self.controls.starts()]

    def _horizon(self) -> float:
        return self.controls.horizon()(self.settings)

    def _job(self, step: Step, outputs: Sequence[Output], detail: str = "") -> Job:
        values = self._values() | read(self.controls.model_settings(), self.settings)
        listed = ", ".join(f"{name} = {value:g}" for name, value in values.items())
        about = " ".join(filter(None, [self.controls.origin.about, listed and f"With {listed}.", detail]))
        return Job((step,), tuple(outputs), about=about, subjects=self.controls.origin.subjects)

    def _arguments(self) -> dict[str, Any]:
        return {
            "seed": SEED(self.settings),
            "xinit": self._start(),
            "true_parameter": self._values(),
            **read(self.controls.model_settings(), self.settings),
            "Terminal": self.controls.facts.start_time + self._horizon(),
            "n": STEPS(self.settings),
        }

    def _ensemble(self) -> Step:
        paths, options = PATHS(self.settings), self._arguments()
        if paths * options["n"] * len(options["xinit"]) > MOST_VALUES:
            raise Problem(f"Paths times steps times equations may be at most {MOST_VALUES:,}.", PATHS.key)
        scheme = SCHEME(self.settings) or self.controls.facts.model.best_scheme
        options |= {"Initial": self.controls.facts.start_time or None, "method": scheme}
        return Step("paths", call("simulate", Code("model"), nsim=paths, **options), self._model, is_kept=False)

    def paths(self) -> Job:
        quantiles = Output("table", "paths.quantile([0.05, 0.25, 0.5, 0.75, 0.95])", "Quantiles over time")
        return self._job(self._ensemble(), (Output("plot", "plot(paths)", "Paths"), quantiles))

    def band_fields(self, tab: str) -> dict[str, Field]:
        """Each tab has its own."""
        level = Number(f"{tab}.level", "Per cent of paths in the band", "90", least=1, most=99.9)
        states = self.controls.facts.model.states
        state = {"state": Choice(f"{tab}.state", "State", options=as_options(states))} if len(states) > 1 else {}
        return {**state, "level": level}

    def _law(self, tab: str, name: str, title: str, function: str, **options: Any) -> Job:
        options |= read(self.band_fields(tab), self.settings)
        code = call(function, Code("paths"), **options | {"level": round(options["level"] / 100, 10)})
        outputs = Output("plot", f"plot({name})", title), Output("figures", f"{name}.table.round(12)", "In figures")
        return self._job(Step(name, code, (self._ensemble(),), is_kept=False), outputs)

    def law(self) -> Job:
        time = self.controls.facts.start_time + WHEN(self.settings) / 100 * self._horizon()
        return self._law("simulate", "law", "Distribution", "distributionAt", time=float(f"{time:.12g}"))

    def is_logged(self) -> Switch:
        origin = self.controls.origin
        return Switch(f"{origin.key}.log", "The state is a log price", origin.is_logged)

    def profit(self) -> Job:
        position = read(POSITION, self.settings)
        log = self.is_logged()(self.settings) or None
        if position["premium"] is None and PRICING(self.settings) == "mean":
            state = read(self.band_fields("option"), self.settings).get("state")
            terms = {"strike": position["strike"], "premium": 0, "state": state, "log": log}
            payoff = call("optionProfit", Code("paths"), position["kind"], **terms).source
            interest = literal(position["rate"] * self._horizon())
            position["premium"] = Code(f"{payoff}.values.mean() / np.exp({interest})")
        return self._law("option", "profit", "Profit at the horizon", "optionProfit", **position, log=log)

    def payoff(self) -> Formula:
        """By default that of a call at the money."""
        origin, state, start = self.controls.origin, self.controls.facts.model.states[0], self.controls.facts.start[0]
        price, strike = (f"exp({state})", math.exp(min(start, 700))) if origin.is_logged else (state, start)
        return Formula(f"{origin.key}.payoff", "Payoff at the horizon", f"max({price} - {float(f'{strike:.4g}'):g}, 0)")

    def price(self) -> Job:
        payoff, discount, horizon = self.payoff()(self.settings), DISCOUNT(self.settings), self._horizon()
        options = {"discount": discount, "t0": self.controls.facts.start_time or None, "seed": SEED(self.settings)}
        code = call("expectation", Code("model"), payoff, self._start(), horizon, self._values(), **options)
        outputs = Output("figures", "price.table", "Price and Greeks"), Output("words", repr(AS_GIVEN))
        detail = f"The payoff is {payoff} at {horizon:g}, discounted at {discount or 0}."
        return self._job(Step("price", code, self._model), outputs, detail)

    def stationary(self) -> Job:
        code = call("stationaryDensity", Code("model"), true_parameter=self._values())
        figures = 'pd.Series({"mean": law.mean, "sd": law.sd, "median": law.median})'
        outputs = Output("plot", "plot(law)", "The stationary law"), Output("figures", figures, "In figures")
        return self._job(Step("law", code, self._model), outputs)

    def barriers(self) -> dict[str, Number]:
        """By default a tenth below and above the start."""
        start = self.controls.facts.start[0]
        ends = {"lower": start - (abs(start) or 1) / 10, "upper": start + (abs(start) or 1) / 10}
        key = self.controls.origin.key
        return {end: Number(f"{key}.{end}", f"{end.title()} barrier", f"{at:.4g}", "none") for end, at in ends.items()}

    def exit(self) -> Job:
        ends, start = read(self.barriers(), self.settings), self._start()[0]
        code = call("exitTime", Code("model"), start, **ends, true_parameter=self._values())
        outputs = Output("plot", "plot(leaving)", "Time to a barrier"), Output("figures", "leaving.table", "In figures")
        detail = f"From {start:g} to " + " or ".join(f"{end:g}" for end in ends.values() if end is not None) + "."
        return self._job(Step("leaving", code, self._model), outputs, detail)

    def study(self) -> Job:
        entry, options, estimator = self.controls.origin.entry, self._arguments(), ESTIMATOR(self.settings)
        options |= {"Terminal": self._horizon(), "scheme": SCHEME(self.settings)}
        options |= entry.bounds if entry else {}
        options["fixed"] = {name: value for name, value in self._values().items() if name in self.controls.facts.fixed}
        replications = REPLICATIONS(self.settings)
        code = call("monteCarlo", Code("model"), nsim=replications, **options, **STUDIED[estimator], cores=1)
        outputs = (
            Output("table", "study.table", "Bias, spread and coverage"),
            Output("plot", "plot(study)", "Standardised errors against the normal law"),
            Output("table", "study.estimates", "Estimates"),
        )
        sampling = f"{options['n']:,} steps to time {self._horizon():g}"
        detail = f'{replications:,} paths of {sampling}, each fitted by "{ESTIMATORS[estimator]}".'
        return self._job(Step("study", code, self._model), outputs, detail)
