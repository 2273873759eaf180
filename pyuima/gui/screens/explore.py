"""The Explore screen: change points, correlation, lead-lag, clusters, and drift and diffusion read from the data."""

from collections.abc import Callable
from dataclasses import replace

from htmltools import Tag, tags

from pyuima.explore.clustering import LINKAGES
from pyuima.explore.correlation import CORRELATIONS
from pyuima.gui.fields import Choice, Number, Settings, as_options, count
from pyuima.gui.layout import tabs
from pyuima.gui.models import TITLES
from pyuima.gui.panel import Panel
from pyuima.gui.screens.data import Dataset
from pyuima.gui.script import Code, Hint, Job, Output, Step, call, literal
from pyuima.gui.visit import Visit

_DIFFUSIONS = {key: title for key, title in TITLES.items() if key not in ("heston", "merton", "fou")}
MODEL = Choice("explore.model", "Model", options=_DIFFUSIONS)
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
BANDWIDTH = Number("explore.bandwidth", "Bandwidth", placeholder="automatic", least=1e-300)


def one_series(dataset: Dataset) -> Choice:
    return Choice("explore.series", "Series", options=as_options(dataset.names))


def other_series(settings: Settings, dataset: Dataset) -> Choice:
    first = one_series(dataset)(settings)
    return Choice("explore.other", "Against", options=as_options([name for name in _several(dataset) if name != first]))


def _several(dataset: Dataset) -> list[str]:
    if len(dataset.names) < 2:
        raise Hint("This needs two or more series. On the Data screen, upload some, or try the five simulated prices.")
    return dataset.names


def _on(dataset: Dataset, names: list[str], name: str, code: Code) -> Step:
    return Step(name, code, (dataset.form.observed(names),))


def change(settings: Settings, dataset: Dataset) -> Job:
    code = call("changePoint", call("setYuima", Code("observed"), call("namedModel", MODEL(settings))))
    sides = 'pd.DataFrame({"before": coef(change.left), "after": coef(change.right)}).T'
    found = '{"time": change.date, "from": change.interval[0], "to": change.interval[1], "p-value": change.p_value}'
    outputs = (
        Output("plot", "plot(change)", "The most likely change in volatility"),
        Output("figures", f"pd.Series({found})", "Its time, 95% interval and test"),
        Output("table", sides, "Estimates on each side"),
    )
    return Job((_on(dataset, [one_series(dataset)(settings)], "change", code),), outputs)


def correlation(settings: Settings, dataset: Dataset) -> Job:
    step = _on(dataset, _several(dataset), "correlations", call("correlate", Code("observed"), METHOD(settings)))
    figure = Output("plot", "plot(correlations)", "Correlation of the increments")
    return Job((step,), (figure, Output("table", "correlations.table", "In figures")))


def lead_lag(settings: Settings, dataset: Dataset) -> Job:
    pair, most = [one_series(dataset)(settings), other_series(settings, dataset)(settings)], literal(LAGS(settings))
    observed = dataset.form.observed(dataset.names)
    step = Step("step", Code("np.median(np.diff(np.unique(observed.sampling.times)))"), (observed,))
    lags = Step("lags", Code(f"step * np.arange(-{most}, {most} + 1)"), (step,))
    every = Step("every", Code("llag(observed, grid=lags, psd=False, verbose=True)"), (observed, lags))
    two = replace(dataset.form.observed(pair), name="pair")
    lead = Step("lead", Code("llag(pair, grid=lags, ci=True, plot=False)"), (two, lags))
    found = '{"lag": lead.lagcce, "correlation": lead.cormat, "p-value, over all lags": lead.p_adjusted}'
    outputs = (
        Output("plot", "plot(lead)", "Correlation at each lag"),
        Output("figures", f"pd.Series({found}).map(lambda table: table.iloc[0, 1])", "At the peak"),
        Output("table", "every.lagcce / step", "Lags of all pairs, in steps: positive where the row leads"),
        Output("table", "every.cormat.round(3)", "Correlations at those lags: where one is near 0, its lag is chance"),
    )
    return Job((step, every, lead), outputs)


def clusters(settings: Settings, dataset: Dataset) -> Job:
    code = call("clusterSeries", Code("observed"), DISTANCE(settings), LINKAGE(settings), groups=GROUPS(settings))
    table = Output("table", "pd.concat([clusters.groups, clusters.distances], axis=1)", "Groups and distances")
    return Job(
        (_on(dataset, _several(dataset), "clusters", code),), (Output("plot", "plot(clusters)", "Clusters"), table)
    )


def coefficients(settings: Settings, dataset: Dataset) -> Job:
    code = call("kmCoefficients", Code("observed"), lag=LAG(settings), bandwidth=BANDWIDTH(settings))
    table = 'moments.table.set_index("x0")[["count", "drift", "drift_se", "diffusion", "diffusion_se"]]'
    outputs = (
        Output("plot", "plot(moments)", "Kramers-Moyal drift and diffusion, with no model"),
        Output("table", table, "Estimates"),
    )
    return Job((_on(dataset, [one_series(dataset)(settings)], "moments", code),), outputs)


#: Each tab's title, its job, and its fields.
TABS: dict[str, tuple[str, Callable[[Settings, Dataset], Job], Callable[[Settings, Dataset], list[object]]]] = {
    "change": ("Change point", change, lambda _, data: [one_series(data), MODEL]),
    "correlation": ("Correlation", correlation, lambda *_: [METHOD]),
    "lead_lag": ("Lead-lag", lead_lag, lambda settings, data: [one_series(data), other_series(settings, data), LAGS]),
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
