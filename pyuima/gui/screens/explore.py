"""The Explore screen: change points, correlation, lead-lag, clusters, and drift and diffusion read from the data."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from htmltools import Tag, tags

from pyuima.explore.clustering import LINKAGES
from pyuima.explore.correlation import CORRELATIONS
from pyuima.families.family import SERIES
from pyuima.gui.fields import Choice, Number, Settings, as_options, count
from pyuima.gui.layout import tabs
from pyuima.gui.models import traits_of
from pyuima.gui.panel import Panel
from pyuima.gui.script import Code, Hint, Job, Output, Step, call, literal
from pyuima.gui.sources import Dataset
from pyuima.gui.visit import Visit
from pyuima.model.kinds import Trait
from pyuima.model.named import NAMED_MODELS

#: Above this p-value a change is given no date.
SIGNIFICANCE = 0.05
NO_CHANGE = "The data show no clear change, so the line marks only the least unlikely place for one."
METHOD = Choice(
    "explore.method",
    "Method",
    options={name: name.title() if name.islower() else f"cce: {name}" for name in CORRELATIONS},
)
LAGS = count("explore.lags", "Largest lag, in steps", 10, 1, 500)
DISTANCE = Choice(
    "explore.distance",
    "Distance",
    options={
        "correlation": "Correlation of increments",
        "increments": "Law of increments",
        "returns": "Law of returns",
        "markov": "Markov operator",
        **{name: name.title() for name in ("euclidean", "manhattan", "maximum", "canberra")},
    },
)
LINKAGE = Choice("explore.linkage", "Linkage", options={name: name.title() for name in LINKAGES})
GROUPS = count("explore.groups", "Groups", 2, 1, 10)
LAG = count("explore.lag", "Rows in an increment", 1, 1, 1000)
BANDWIDTH = Number("explore.bandwidth", "Bandwidth", placeholder="automatic", least=0, is_strict=True)


def one_series(dataset: Dataset) -> Choice:
    if not dataset.names:
        raise Hint("This needs series of values.")
    return Choice("explore.series", "Series", options=as_options(dataset.names))


def first_series(dataset: Dataset) -> Choice:
    return replace(one_series(dataset), options=as_options(_several(dataset)))


def other_series(settings: Settings, dataset: Dataset) -> Choice:
    first = first_series(dataset)(settings)
    return Choice("explore.other", "Against", options=as_options([name for name in _several(dataset) if name != first]))


def change_model(settings: Settings, dataset: Dataset) -> Choice:
    """The diffusions in one equation. Positive levels open with the one whose noise grows with them."""
    entries = {key: entry for key, entry in NAMED_MODELS.items() if len(entry.xinit) == 1}
    options = {key: entry.title for key, entry in entries.items() if Trait.GAUSSIAN_STEPS in traits_of(key)}
    is_level = one_series(dataset)(settings) in dataset.facts.positive and not dataset.form.is_logged
    return Choice("explore.model", "Model", "gbm" if is_level else "bm", options=options)


def _several(dataset: Dataset) -> list[str]:
    """A constant series has no increments to set against the others'."""
    names = [name for name in dataset.names if name not in dataset.facts.constant]
    if len(names) < 2 or dataset.form.kind != SERIES:
        raise Hint("This needs two or more series that vary. Upload some, or try the five simulated prices.")
    return names


def _job(dataset: Dataset, names: list[str], name: str, code: Code, outputs: Sequence[Output], detail: str) -> Job:
    observed = dataset.form.observed(names)
    about = f"{dataset.form.title(names)}. {detail}."
    return Job((Step(name, code, (observed,)),), tuple(outputs), about=about, subjects=(observed,))


def change(settings: Settings, dataset: Dataset) -> Job:
    entry = NAMED_MODELS[key := change_model(settings, dataset)(settings)]
    code = call("changePoint", call("setYuima", Code("observed"), call("namedModel", key)), **entry.bounds)
    sides = 'pd.DataFrame({"before": coef(change.left), "after": coef(change.right)}).T'
    when = '{"time": change.date, "from": change.interval[0], "to": change.interval[1]}'
    is_clear = f"change.p_value <= {SIGNIFICANCE}"
    found = f'pd.Series(({when} if {is_clear} else {{}}) | {{"p-value": change.p_value}})'
    outputs = (
        Output("plot", "plot(change)", "The most likely change in volatility"),
        Output("figures", found, "Its time, 95% interval and test"),
        Output("words", f'"" if {is_clear} else {literal(NO_CHANGE)}'),
        Output("table", sides, "Estimates on each side"),
    )
    return _job(dataset, [one_series(dataset)(settings)], "change", code, outputs, entry.title)


def correlation(settings: Settings, dataset: Dataset) -> Job:
    code = call("correlate", Code("observed"), method := METHOD(settings))
    figure = Output("plot", "plot(correlations)", "Correlation of the increments")
    outputs = figure, Output("table", "correlations.table", "In figures")
    return _job(dataset, _several(dataset), "correlations", code, outputs, METHOD.options[method])


def lead_lag(settings: Settings, dataset: Dataset) -> Job:
    pair, most = [first_series(dataset)(settings), other_series(settings, dataset)(settings)], literal(LAGS(settings))
    observed = dataset.form.observed(_several(dataset))
    step = Step("step", Code("np.median(np.diff(np.unique(observed.sampling.times)))"), (observed,))
    lags = Step("lags", Code(f"step * np.arange(-{most}, {most} + 1)"), (step,))
    every = Step("every", Code("llag(observed, grid=lags, psd=False, verbose=True)"), (observed, lags))
    two = replace(dataset.form.observed(pair), name="pair")
    lead = Step("lead", Code("llag(pair, grid=lags, ci=True, plot=False)"), (two, lags))
    lag = '"lag, in steps": lead.lagcce / step, "lag, in time": lead.lagcce'
    found = f'{{{lag}, "correlation": lead.cormat, "p-value, over all lags": lead.p_adjusted}}'
    outputs = (
        Output("plot", "plot(lead)", "Correlation at each lag, in time"),
        Output("figures", f"pd.Series({found}).map(lambda table: table.iloc[0, 1])", "At the peak"),
        Output("table", "every.lagcce / step", "Lags of all pairs, in steps: positive where the row leads"),
        Output("table", "every.cormat.round(3)", "Correlations at those lags: where one is near 0, its lag is chance"),
    )
    return Job((step, every, lead), outputs, about=f"{dataset.form.title(pair)}.", subjects=(observed,))


def clusters(settings: Settings, dataset: Dataset) -> Job:
    distance, linkage = DISTANCE(settings), LINKAGE(settings)
    code = call("clusterSeries", Code("observed"), distance, linkage, groups=GROUPS(settings))
    table = Output("table", "pd.concat([clusters.groups, clusters.distances], axis=1)", "Groups and distances")
    outputs, detail = (Output("plot", "plot(clusters)", "Clusters"), table), f"{DISTANCE.options[distance]}, {linkage}"
    return _job(dataset, _several(dataset), "clusters", code, outputs, f"{detail} linkage")


def coefficients(settings: Settings, dataset: Dataset) -> Job:
    code = call("kmCoefficients", Code("observed"), lag=(lag := LAG(settings)), bandwidth=BANDWIDTH(settings))
    table = 'moments.table.set_index("x0")[["count", "drift", "drift_se", "diffusion", "diffusion_se"]]'
    outputs = (
        Output("plot", "plot(moments)", "Kramers-Moyal drift and diffusion, with no model"),
        Output("table", table, "Estimates"),
    )
    return _job(dataset, [one_series(dataset)(settings)], "moments", code, outputs, f"Increments over {lag} row(s)")


#: Each tab's title, its job, and its fields.
TABS: dict[str, tuple[str, Callable[[Settings, Dataset], Job], Callable[[Settings, Dataset], list[object]]]] = {
    "change": ("Change point", change, lambda settings, data: [one_series(data), change_model(settings, data)]),
    "correlation": ("Correlation", correlation, lambda *_: [METHOD]),
    "lead_lag": ("Lead-lag", lead_lag, lambda settings, data: [first_series(data), other_series(settings, data), LAGS]),
    "clusters": ("Clusters", clusters, lambda *_: [DISTANCE, LINKAGE, GROUPS]),
    "coefficients": ("Drift and diffusion", coefficients, lambda _, data: [one_series(data), LAG, BANDWIDTH]),
}


def page() -> Tag:
    return tags.main(tabs(**{name: tab[0] for name, tab in TABS.items()}), class_="alone")


def serve(visit: Visit, dataset: Callable[[], Dataset]) -> None:
    def connect(name: str) -> None:
        _, job, fields = TABS[name]
        Panel(visit, name, lambda: job(visit.settings, dataset()))
        visit.form(f"{name}_form", lambda: fields(visit.settings, dataset()))

    for name in TABS:
        connect(name)
