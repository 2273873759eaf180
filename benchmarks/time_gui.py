"""The browser app on 10,000 rows: from the click or the slider's move to the new result on the page."""

from collections.abc import Iterable, Iterator
from statistics import median

import numpy as np
import pandas as pd

from benchmarks.browsing import CHROMIUM, Visitor, chromium, served
from benchmarks.harness import Limit

ROWS = 10_000
#: Sets a control or presses a button, and gives the seconds until the frame after the panel is redrawn, charts and all.
#: With `orProgress`, a progress bar that can be seen counts too.
TIMED = """async ([selector, value, panel, orProgress]) => {
    const control = [...document.querySelectorAll(selector)].pop(), result = document.getElementById(panel);
    const old = result.firstElementChild, bar = result.parentElement.querySelector(".working");
    const start = performance.now();
    if (value === null) control.click();
    else Object.assign(control, { value }).dispatchEvent(new Event("input", { bubbles: true }));
    const isRedrawn = () => result.firstElementChild !== old && !result.querySelector("[data-chart]");
    while (!isRedrawn() && !(orProgress && bar.offsetHeight)) await new Promise(requestAnimationFrame);
    await new Promise(requestAnimationFrame);
    return (performance.now() - start) / 1000;
}"""


def _prices() -> bytes:
    values = 100 * np.exp(np.random.default_rng(1).normal(0, 0.01, ROWS).cumsum())
    return pd.Series(values, pd.bdate_range("1985-01-01", periods=ROWS, name="day"), name="price").to_csv().encode()


def _settle(visitor: Visitor, selector: str) -> None:
    visitor.page.wait_for_selector(selector)
    visitor.page.wait_for_timeout(300)
    visitor.page.wait_for_function("!document.querySelector('.busy')")


def _slides(visitor: Visitor, key: str, values: Iterable[float], panel: str, or_progress: bool = False) -> float:
    _settle(visitor, f'[data-field="{key}"]')
    _settle(visitor, f"#{panel} .main-svg")
    return median(visitor.page.evaluate(TIMED, [f'[data-field="{key}"]', x, panel, or_progress]) for x in values)


def _timings(visitor: Visitor) -> Iterator[tuple[str, float, float]]:
    _settle(visitor, "#chart .main-svg")
    visitor.upload("upload", "prices.csv", _prices())
    visitor.page.wait_for_selector("#chart :text('10,000 rows')")
    # The spare worker starts meanwhile.
    visitor.page.wait_for_timeout(3000)
    visitor.open("Fit")
    for model in ("vasicek", "cir", "gbm"):
        visitor.field("fit.model").select_option(model)
        _settle(visitor, f'[data-field="fit.{model}.start.sigma"]')
        yield f"First fit of {model}", visitor.page.evaluate(TIMED, ['[data-action="fit.run"]', None, "estimates"]), 1
        _settle(visitor, "#checks .main-svg")
    visitor.open("Forecast")
    yield "Train/test slider: refit and forecast", _slides(visitor, "forecast.share", range(60, 74, 2), "forecast"), 0.3
    visitor.open("Simulate")
    for model in ("gbm", "merton", "heston"):
        visitor.field("simulate.model").select_option(model)
        seconds = _slides(visitor, f"simulate.{model}.value.mu", [k / 100 for k in range(1, 8)], "paths")
        yield f"Parameter slider of {model}: 2,000 paths", seconds, 0.3
    visitor.open("Fit")
    visitor.field("fit.model").select_option("vasicek")
    visitor.field("fit.vasicek.noise").check()
    _settle(visitor, '[data-field="fit.vasicek.start.tau"]')
    visitor.press("fit.run")
    _settle(visitor, "#views .main-svg")
    visitor.open("Forecast")
    seconds = _slides(visitor, "forecast.share", [80], "forecast", or_progress=True)
    yield "Train/test slider with a hidden state: the result or its progress bar", seconds, 0.3


def comparisons() -> Iterator[Limit]:
    """yuimaGUI cannot be driven alike, so each time is set against the longest that a user should wait."""
    if CHROMIUM is None:
        return
    with served() as server, chromium() as browser:
        timings = list(_timings(Visitor(browser, server.address)))
    for job, seconds, limit in timings:
        yield Limit(job, seconds, "a budget", limit)
