"""The Forecast screen: a fan chart from any point of the data, scored on what came after."""

from collections.abc import Callable

from htmltools import Tag, tags

from pyuima.gui.fields import Settings, Slider, Switch, count
from pyuima.gui.layout import form_slot, screen, sheet
from pyuima.gui.panel import Panel, panel_slot
from pyuima.gui.screens.data import DataForm, Dataset
from pyuima.gui.screens.fit import chosen, fit_choice, fit_step, usable
from pyuima.gui.script import Code, Job, Output, Step, call, literal
from pyuima.gui.visit import Visit
from pyuima.gui.workspace import KeptFit

SHARE = Slider("forecast.share", "Train on this per cent of the data", "90", least=10, most=100, track=(10, 100, 1))
AHEAD = count("forecast.ahead", "Rows ahead", 60, 1, 1000)
PATHS = count("forecast.paths", "Paths", 2000, 100, 10_000)
UNCERTAIN = Switch("forecast.uncertainty", "Allow for the estimates' errors", True)
ADVICE = (
    "The model is fitted again to the training rows, and its bands are set against the rows that follow. "
    "At 100 per cent, it forecasts beyond the data."
)


def forecast(settings: Settings, fit: KeptFit, data: DataForm) -> Job:
    observed, share, ahead = data.observed(fit.series), SHARE(settings), AHEAD(settings)
    options = {"uncertainty": UNCERTAIN(settings), "nsim": PATHS(settings), "seed": 1}
    outputs = [Output("plot", "plot(forecast)", "Forecast"), Output("table", "forecast.table", "Mean and bands")]
    if share == 100:
        needs: tuple[Step, ...] = (fit_step(fit, observed),)
        code = call("predict", Code("fit"), n_ahead=ahead, **options)
    else:
        split = Step("split", Code(f"int({literal(share)} / 100 * len(observed.observations.times))"), (observed,))
        train = Step("train", Code("observed.rows(0, split)"), (observed, split))
        test = Step("test", Code(f"observed.rows(split, split + {literal(ahead)})"), (observed, split))
        needs = (fit_step(fit, train), test)
        code = call("predict", Code("fit"), test.variable, **options)
        outputs.insert(1, Output("table", "forecast.scores", "Held-out coverage and scores"))
    return Job((Step("forecast", code, needs, is_kept=False),), tuple(outputs))


def page() -> Tag:
    return screen(
        [form_slot("forecast_fit_form"), form_slot("forecast_form", "pairs"), tags.small(ADVICE)],
        sheet(form_slot("share_form"), panel_slot("forecast")),
    )


def serve(visit: Visit, dataset: Callable[[], Dataset]) -> None:
    visit.form("forecast_fit_form", lambda: [fit_choice(fits)] if (fits := usable(visit, dataset())) else [])
    visit.form("forecast_form", lambda: [AHEAD, PATHS, UNCERTAIN])
    visit.form("share_form", lambda: [SHARE])
    Panel(visit, "forecast", lambda: forecast(visit.settings, chosen(visit, dataset()), dataset().form))
