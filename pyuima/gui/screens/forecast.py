"""The Forecast screen: a fan chart from any point of the data, scored on what came after."""

from collections.abc import Callable
from dataclasses import replace

from htmltools import Tag, tags

from pyuima.families.family import SERIES
from pyuima.gui.fields import Field, Settings, Slider, Switch, Text, count
from pyuima.gui.fits import FitRecipe, chosen, fit_choice, kept_fits
from pyuima.gui.layout import form_slot, screen, sheet
from pyuima.gui.panel import Panel, panel_slot
from pyuima.gui.script import Code, Hint, Job, Output, Step, call, literal
from pyuima.gui.sources import PANEL
from pyuima.gui.visit import Visit

SHARE = Slider("forecast.share", "Train on this per cent of the data", "90", least=10, most=100, track=(10, 100, 1))
AHEAD = count("forecast.ahead", "Rows ahead", 60, 1, 1000)
PATHS = count("forecast.paths", "Paths", 2000, 100, 10_000)
UNCERTAIN = Switch("forecast.uncertainty", "Allow for the estimates' errors", True)
SUBJECT = Text("forecast.subject", "Subject", placeholder="a new one")
ADVICE = (
    "The model is fitted again to the training rows, and its bands are set against the rows that follow. "
    "At 100 per cent, it forecasts beyond the data."
)


def own_fields(fit: FitRecipe) -> list[Field]:
    """Only plain series are split into rows to train on and rows to test on."""
    return [SHARE] if fit.data.kind == SERIES else [SUBJECT] if fit.data.kind == PANEL else []


def forecast(settings: Settings, fit: FitRecipe) -> Job:
    observed, share, ahead = fit.observed, SHARE(settings) if SHARE in own_fields(fit) else 100, AHEAD(settings)
    options = {"uncertainty": UNCERTAIN(settings), "nsim": PATHS(settings), "seed": 1}
    outputs = [Output("plot", "plot(forecast)", "Forecast"), Output("table", "forecast.table", "Mean and bands")]
    about = fit.about
    if SUBJECT in own_fields(fit):
        options["subject"] = subject = SUBJECT(settings)
        about += f" For subject {subject}." if subject else " For a new subject."
    if share == 100:
        needs: tuple[Step, ...] = (fit.step,)
        code = call("predict", fit.step.variable, n_ahead=ahead, **options)
    else:
        split = Step("split", Code(f"int({literal(share)} / 100 * len(observed.observations.times))"), (observed,))
        train = Step("train", Code("observed.rows(0, split)"), (observed, split))
        test = Step("test", Code(f"observed.rows(split, split + {literal(ahead)})"), (observed, split))
        needs = (replace(fit.fitted_to(train), blames=None), test)
        code = call("predict", Code("fit"), test.variable, **options)
        outputs.insert(1, Output("table", "forecast.scores", "Held-out coverage and scores"))
        about += f" Trained on the first {share:g}%."
    step = Step("forecast", code, needs, is_kept=False)
    return Job((step,), tuple(outputs), about=about, subjects=fit.subjects(needs[0]))


def page() -> Tag:
    controls = form_slot("forecast_form", "pairs"), tags.small(ADVICE)
    return screen(
        [sheet(form_slot("forecast_fit_form"), *controls, later=True)],
        sheet(form_slot("share_form"), panel_slot("forecast")),
    )


def serve(visit: Visit, is_fitting: Callable[[], bool]) -> None:
    def described() -> Job:
        if fit := chosen(visit):
            return forecast(visit.settings, fit)
        raise Hint(
            "The forecast follows once the fit ends." if is_fitting() else "Fit a model first, on the Fit screen."
        )

    visit.form("forecast_fit_form", lambda: [fit_choice(fits)] if (fits := kept_fits(visit)) else [])
    visit.form("forecast_form", lambda: [AHEAD, PATHS, UNCERTAIN])
    visit.form("share_form", lambda: own_fields(fit) if (fit := chosen(visit)) else [])
    Panel(visit, "forecast", described)
