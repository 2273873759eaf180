"""The browser app on 10,000 rows: from the click or the slider's move to the new result on the page."""

from collections.abc import Iterable, Iterator
from statistics import median

import numpy as np
import pandas as pd

from benchmarks.browsing import CHROMIUM, Visitor, chromium, served
from benchmarks.harness import Comparison

ROWS = 10_000
#: Sets a control or presses a button, and gives the seconds until the frame after the panel is redrawn.
TIMED = """async ([selector, value, panel]) => {
    const control = [...document.querySelectorAll(selector)].pop(), result = document.getElementById(panel);
    const redrawn = new Promise((done) => new MutationObserver(done).observe(result, { childList: true }));
    const start = performance.now();
    if (value === null) control.click();
    else Object.assign(control, { value }).dispatchEvent(new Event("input", { bubbles: true }));
    await redrawn;
    await result.querySelector("img")?.decode();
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


def _slides(visitor: Visitor, key: str, values: Iterable[float], panel: str) -> float:
    _settle(visitor, f"#{panel} img")
    return median(visitor.page.evaluate(TIMED, [f'[data-field="{key}"]', value, panel]) for value in values)


def _timings(visitor: Visitor) -> Iterator[tuple[str, float, float]]:
    _settle(visitor, "#chart img")
    visitor.upload("upload", "prices.csv", _prices())
    visitor.page.wait_for_selector("#chart :text('10,000 rows')")
    # The spare worker starts meanwhile.
    visitor.page.wait_for_timeout(3000)
    visitor.open("Fit")
    for model in ("vasicek", "cir", "cev", "gbm"):
        visitor.field("fit.model").select_option(model)
        _settle(visitor, f'[data-field="fit.{model}.start.sigma"]')
        yield f"First fit of {model}", visitor.page.evaluate(TIMED, ['[data-action="fit.run"]', None, "estimates"]), 1
        _settle(visitor, "#checks img")
    visitor.open("Forecast")
    yield "Train/test slider: refit and forecast", _slides(visitor, "forecast.share", range(60, 80, 2), "forecast"), 0.3
    visitor.open("Simulate")
    sigmas = [k / 100 for k in range(21, 41, 2)]
    yield "Parameter slider: 2,000 paths", _slides(visitor, "simulate.gbm.value.sigma", sigmas, "paths"), 0.3


def comparisons() -> Iterator[Comparison]:
    """yuimaGUI cannot be driven alike, so each time is set against the longest that a user should wait."""
    if CHROMIUM is None:
        return
    with served() as server, chromium() as browser:
        timings = list(_timings(Visitor(browser, server.address)))
    for job, seconds, limit in timings:
        yield Comparison(job, seconds, "the limit", limit, target=1)
