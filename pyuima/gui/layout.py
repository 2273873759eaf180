"""The pieces that every screen is laid out from."""

from htmltools import Tag, TagChild, tags
from shiny import ui

from pyuima.gui.panel import panel_slot
from pyuima.gui.workspace import MEGABYTE


def screen(controls: list[TagChild], *results: TagChild) -> Tag:
    return tags.div(tags.aside(controls, class_="sheet"), tags.main(results), class_="screen")


def form_slot(name: str, style: str = "") -> Tag:
    """The place of `Visit.form`. The style "row" sets its fields side by side."""
    return ui.output_ui(name, class_=f"form {style}-form")


def sheet(*contents: TagChild) -> Tag:
    return tags.div(contents, class_="sheet")


def tabs(**titles: str) -> Tag:
    """A tab for each panel, with its own form above it."""
    pages = [
        ui.nav_panel(title, form_slot(f"{name}_form", "row"), panel_slot(name), value=name)
        for name, title in titles.items()
    ]
    return sheet(ui.navset_underline(*pages))


def file_button(name: str, label: str, accept: str, most_bytes: int) -> Tag:
    """The place of `Visit.on_file`. app.js refuses a file that is too large before it is sent."""
    return tags.div(
        ui.input_file(name, None, accept=accept, button_label=label),
        ui.output_ui(f"{name}_refusal", class_="error"),
        tags.div(class_="error too-large"),
        class_="file-button",
        data_most_megabytes=most_bytes // MEGABYTE,
    )
