"""The page, and what happens when a visitor opens it."""

from importlib import resources
from pathlib import Path

from htmltools import Tag, tags
from shiny import App, Inputs, Outputs, Session, ui

from pyuima.gui.layout import file_button
from pyuima.gui.loading import loaded
from pyuima.gui.migrations import current
from pyuima.gui.pool import Pool
from pyuima.gui.screens import data, explore, fit, forecast, simulate
from pyuima.gui.visit import Visit
from pyuima.gui.workspace import MOST_WORKSPACE_BYTES, Workspace

SCREENS = {"Data": data, "Fit": fit, "Forecast": forecast, "Simulate": simulate, "Explore": explore}
OFFLINE = "The connection is lost, so results are not updated. You can still save. Trying again…"
UNOPENED = "The work that this browser kept cannot be opened. Save downloads it, and New starts afresh."


def page() -> Tag:
    head = ui.head_content(
        tags.link(rel="icon", href="icon.svg"),
        tags.link(rel="stylesheet", href="app.css"),
        tags.script(src="app.js", type="module"),
    )
    # Each panel has a progress bar of its own.
    quiet = ui.busy_indicators.use(spinners=False, pulse=False, fade=False)
    workspace = tags.div(
        tags.button("New", id="new", title="Start afresh", class_="btn"),
        tags.button("Save", id="save", title="Save the workspace", class_="btn"),
        file_button("load", "Load", ".json", MOST_WORKSPACE_BYTES),
        class_="workspace",
    )
    banners = (
        tags.p(OFFLINE, class_="banner offline", role="alert"),
        tags.div(UNOPENED, ui.output_ui("resume_refusal"), class_="banner unopened", role="alert"),
    )
    screens = ui.navset_underline(
        *(ui.nav_panel(title, module.page()) for title, module in SCREENS.items()), id="screen"
    )
    masthead = tags.header(tags.h1("pyuima"), workspace, class_="masthead")
    return ui.page_fluid(head, quiet, masthead, screens, banners, title="pyuima", lang="en")


def application(pool: Pool) -> App:
    def welcome(input: Inputs, output: Outputs, session: Session) -> None:
        visit = Visit(session, pool)
        dataset = data.DataScreen(visit).dataset
        fitting = fit.FitScreen(visit, dataset)
        forecast.serve(visit, fitting.is_running)
        simulate.SimulateScreen(visit)
        explore.serve(visit, dataset)

        def resume(_: str, copy: str) -> None:
            """The copy is opened as it was left, bad fields and all."""
            visit.open(current(Workspace.from_json(copy)) if copy else Workspace({}, (), {}), is_copy=True)

        visit.on_file("resume", resume)
        visit.on_file("load", lambda _, content: visit.open(loaded(content)))

    plotly = Path(str(resources.files("plotly") / "package_data" / "plotly.min.js"))
    return App(page(), welcome, static_assets={"/plotly.min.js": plotly, "/": Path(__file__).with_name("static")})
