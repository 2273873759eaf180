"""The pieces that every screen is laid out from."""

from htmltools import Tag, TagChild, tags
from shiny import ui

from pyuima.gui.fields import button, error_slot
from pyuima.gui.panel import panel_slot
from pyuima.gui.workspace import MEGABYTE


def screen(controls: list[TagChild], *results: TagChild) -> Tag:
    """Sheets of controls beside the results. On a phone, whatever is `later` follows the rest."""
    return tags.div(tags.aside(controls), tags.main(results), class_="screen")


def form_slot(name: str, style: str = "") -> Tag:
    """The place of `Visit.form`. The style "row" sets its fields side by side."""
    return ui.output_ui(name, class_=f"form {style}-form")


def sheet(*contents: TagChild, later: bool = False) -> Tag:
    return tags.div(contents, class_="sheet later" if later else "sheet")


def tabs(**titles: str) -> Tag:
    """A tab for each panel, with its own form and note above it."""
    pages = [
        ui.nav_panel(
            title, form_slot(f"{name}_form", "row"), ui.output_ui(f"{name}_note"), panel_slot(name), value=name
        )
        for name, title in titles.items()
    ]
    return sheet(ui.navset_underline(*pages))


def run_button(label: str, action: str) -> Tag:
    """Enter presses it from the fields beside it."""
    return tags.div(button(label, action), error_slot(action), class_="run")


def file_button(name: str, label: str, accept: str, most_bytes: int) -> Tag:
    """The place of `Visit.on_file`. work.js refuses a file that is too large before it is sent."""
    chooser = tags.input(type="file", accept=accept, data_file=name, class_="visually-hidden")
    return tags.div(
        tags.label(label, chooser, class_="btn btn-outline-secondary"),
        ui.output_ui(f"{name}_refusal", class_="error", role="alert"),
        tags.div(class_="error too-large", role="alert"),
        class_="file-button",
        data_most_megabytes=most_bytes // MEGABYTE,
    )
