"""The page, and what happens when a visitor opens it."""

from collections.abc import Iterator
from pathlib import Path

from htmltools import Tag, tags
from shiny import App, Inputs, Outputs, Session, render, ui

from pyuima.gui.layout import file_button
from pyuima.gui.loading import loaded
from pyuima.gui.pool import Pool
from pyuima.gui.screens import data, explore, fit, forecast, simulate
from pyuima.gui.visit import Visit
from pyuima.gui.workspace import MOST_WORKSPACE_BYTES

SCREENS = {"Data": data, "Fit": fit, "Forecast": forecast, "Simulate": simulate, "Explore": explore}


def page() -> Tag:
    head = ui.head_content(
        tags.link(rel="icon", href="icon.svg"), tags.link(rel="stylesheet", href="app.css"), tags.script(src="app.js")
    )
    # Each panel has a progress bar of its own.
    quiet = ui.busy_indicators.use(spinners=False, pulse=False, fade=False)
    workspace = tags.div(
        ui.download_button("save", "Save", title="Save the workspace"),
        file_button("load", "Load", ".json", MOST_WORKSPACE_BYTES),
        class_="workspace",
    )
    screens = ui.navset_underline(
        *(ui.nav_panel(title, module.page()) for title, module in SCREENS.items()), id="screen"
    )
    return ui.page_fluid(
        head, quiet, tags.header(tags.h1("pyuima"), workspace, class_="masthead"), screens, title="pyuima", lang="en"
    )


def application(pool: Pool) -> App:
    def welcome(input: Inputs, output: Outputs, session: Session) -> None:
        visit = Visit(session, pool)
        dataset = data.serve(visit)
        fit.FitScreen(visit, dataset)
        for module in (forecast, simulate, explore):
            module.serve(visit, dataset)
        visit.on_file("load", lambda _, content: visit.restore(loaded(content)))

        @render.download_button(filename="workspace.json")
        def save() -> Iterator[str]:
            yield visit.workspace().to_json()

    return App(page(), welcome, static_assets=Path(__file__).with_name("static"))
