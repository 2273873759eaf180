"""The app in a real browser."""

import http.client
import io
import json
import os
import re
import socket
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pandas as pd
import psutil
import pytest
from playwright.sync_api import expect

from benchmarks.browsing import CHROMIUM, Visitor, chromium, served
from pyuima import coef, data, fitModel, setData, yuimaGUI
from pyuima.errors import InputError
from pyuima.gui.loading import loaded
from pyuima.gui.workspace import MOST_FILE_BYTES, MOST_WORKSPACE_BYTES

DESKTOP, PHONE = 1280, 390
SAMPLE = Path(__file__).with_name("workspace.json")
CLOSE = data("SPX500")[:200]
PRICES = pd.DataFrame({"Open": CLOSE / 2, "Close": CLOSE, "Volume": 1e6}).to_csv().encode()
# A busy machine may have a worker to start, and loops to compile.
expect.set_options(timeout=40_000)


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    return tmp_path_factory.mktemp("server") / "log"


@pytest.fixture(scope="module")
def server(log):
    with log.open("w") as file, served(file) as running:
        yield running


@pytest.fixture(scope="module")
def engine():
    if CHROMIUM is None and "CI" not in os.environ:
        pytest.skip("chromium is not installed")
    with chromium() as launched:
        yield launched


@pytest.fixture
def visit(engine, server, log):
    visitors, earlier = [], log.read_text()

    def arrive(width=DESKTOP, address=server.address, script=None):
        visitors.append(Visitor(engine, address, width, script))
        shows(visitors[-1], "chart", "687 rows")
        return visitors[-1]

    yield arrive
    for visitor in visitors:
        visitor.page.close()
        assert visitor.faults == []
    assert log.read_text() == earlier


def shows(visitor, panel, text):
    expect(visitor.page.locator(f"#{panel}")).to_contain_text(text)
    assert visitor.page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def draws(visitor, panel):
    expect(visitor.page.locator(f"#{panel} .main-svg").first).to_be_visible()


def error_of(visitor, key):
    return expect(visitor.page.locator(f'[data-error="{key}"]'))


def download(visitor, link):
    with visitor.page.expect_download() as started:
        link.first.click()
    return Path(started.value.path()).read_bytes()


def link(visitor, panel, text):
    return visitor.page.locator(f"#{panel} a", has_text=text)


def saved(visitor):
    return download(visitor, visitor.page.locator("#save"))


def fit_prices(visitor):
    visitor.upload("upload", "prices.csv", PRICES)
    shows(visitor, "chart", "Close (prices.csv)")
    visitor.field("data.file.from_").fill("2012-08")
    visitor.open("Fit")
    visitor.press("fit.run")
    shows(visitor, "estimates", "Close (prices.csv, from 2012-08)")


def test_every_screen_on_a_phone(visit):
    visitor = visit(PHONE)
    # A fit and its forecast are three clicks away.
    visitor.open("Fit")
    visitor.press("fit.run")
    visitor.open("Forecast")
    shows(visitor, "forecast", "in 95%")
    visitor.field("forecast.share").fill("100")
    shows(visitor, "forecast", "2015-04-02")
    visitor.open("Fit")
    shows(visitor, "estimates", "0.111")
    shows(visitor, "checks", "the volatility changes")
    visitor.field("fit.model").select_option("bm")
    visitor.press("fit.run")
    shows(visitor, "ranking", "2. Brownian motion")

    visitor.open("Simulate")
    visitor.field("simulate.gbm.value.sigma").fill("0")
    shows(visitor, "paths", "108.3" * 5)
    visitor.press("simulate.reset")
    expect(visitor.field("simulate.gbm.value.sigma")).to_have_value("0.2")
    visitor.field("simulate.origin").select_option("1")
    shows(visitor, "paths", "2067.63")
    for tab, panel, text in [
        ("Distribution", "law", "median"),
        ("Long run", "stationary_problem", "stationary"),
        ("Exit time", "exit", "From 2067.63"),
        ("Option", "profit", "chance of loss"),
        ("Price", "price", "Greeks"),
    ]:
        visitor.open(tab)
        shows(visitor, panel, text)

    visitor.open("Explore")
    shows(visitor, "change", "no clear change")
    visitor.open("Correlation")
    shows(visitor, "correlation_problem", "two or more series")
    visitor.open("Data")
    visitor.field("data.source").select_option("five")
    visitor.page.get_by_label("E", exact=True).uncheck()
    visitor.open("Explore")
    shows(visitor, "correlation", '["A", "B", "C", "D"]')
    for tab, panel in (("Lead-lag", "lead_lag"), ("Clusters", "clusters"), ("Drift and diffusion", "coefficients")):
        visitor.open(tab)
        draws(visitor, panel)


def test_a_chart_gives_values_and_zooms(visit):
    visitor = visit()
    box = visitor.page.locator("#chart .nsewdrag").bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    visitor.page.mouse.move(x, y)
    expect(label := visitor.page.locator("#chart .hoverlayer .legend")).to_contain_text("2013")
    day, value = re.fullmatch(r"(.*2013)\D*?(?:SPX500 : )?([\d.]+)", label.text_content()).groups()
    assert float(value) == pytest.approx(data("SPX500")[day], abs=0.01)
    visitor.page.mouse.down()
    visitor.page.mouse.move(x + 30, y, steps=3)
    visitor.page.mouse.up()
    shows(visitor, "chart .xaxislayer-above", "Dec")


def test_bad_fields_are_marked_at_once_and_the_python_gives_the_table(visit):
    visitor = visit(script="delete Navigator.prototype.clipboard")
    visitor.open("Fit")
    visitor.field("fit.model").select_option("own")
    for part in ("drift", "diffusion"):
        visitor.field(f"fit.own.{part}").fill("theta*(x")
        error_of(visitor, f"fit.own.{part}").to_contain_text("theta*(x")
    visitor.field("fit.own.drift").fill("theta*x")
    error_of(visitor, "fit.own.drift").to_be_empty()
    visitor.field("fit.own.diffusion").fill("sigma*x")
    visitor.field("fit.own.start.theta").fill("much")
    visitor.press("fit.run")
    error_of(visitor, "fit.own.start.theta").to_contain_text("must be a number")
    visitor.field("fit.own.start.theta").fill("1")
    error_of(visitor, "fit.own.start.theta").to_be_empty()
    visitor.field("fit.own.start.theta").press("Enter")
    shows(visitor, "estimates", "1. drift theta*x")

    # With no clipboard API, as over plain http from another machine, Copy still fills the clipboard.
    visitor.page.locator("#estimates summary").click()
    visitor.page.locator("#estimates .copy").click()
    shows(visitor, "estimates .copy", "Copied")
    visitor.field("fit.own.drift").fill("")
    visitor.field("fit.own.drift").press("ControlOrMeta+v")
    exec(visitor.field("fit.own.drift").input_value(), names := {})
    table = pd.read_csv(io.BytesIO(download(visitor, link(visitor, "estimates", "CSV"))), index_col=0)
    pd.testing.assert_frame_equal(table.drop(columns="about"), names["estimates"])
    expected = coef(fitModel("gbm", setData(data("SPX500"), delta=1 / 252)))
    assert table["estimate"].to_numpy() == pytest.approx(expected.to_numpy(), rel=1e-4)
    assert download(visitor, link(visitor, "checks", "PNG")).startswith(b"\x89PNG")

    visitor.press("fit.show")
    expect(visitor.field("fit.own.drift")).to_have_value("theta*x")
    visitor.press("fit.delete")
    shows(visitor, "estimates_problem", "press Fit")

    visitor.open("Simulate")
    visitor.field("simulate.gbm.value.mu").fill("1/10")
    expect(visitor.page.locator('[type=range][data-field="simulate.gbm.value.mu"]')).to_have_value("0.1")
    draws(visitor, "paths")
    for key in ("simulate.gbm.value.sigma", "simulate.gbm.start.x", "simulate.steps"):
        visitor.field(key).fill("-1")
        error_of(visitor, key).to_contain_text("at least")
    expect(visitor.page.locator("#paths")).to_be_empty()


def test_an_upload_takes_effect_only_once_it_is_read(visit, tmp_path):
    visitor, other = visit(), visit()
    fit_prices(visitor)
    shows(visitor, "estimates", "per year")
    visitor.open("Data")
    for name, content in (("photo.png", b"\x89PNG\0\0\0\r"), ("empty.csv", b"")):
        visitor.upload("upload", name, content)
        shows(visitor, "upload_refusal", f"{name} was not read")
    (tmp_path / "big.csv").write_bytes(bytes(MOST_FILE_BYTES + 1))
    visitor.page.locator('[data-file="upload"]').set_input_files(tmp_path / "big.csv")
    expect(visitor.page.get_by_text("larger than the limit of 20 MB")).to_be_visible()

    name = '=<i id="injected">$\\x$</i>'
    rows = "".join(f"0{day}/02/2024;{day},5\n" for day in range(1, 10))
    visitor.upload("upload", "<b>.csv", f"day;{name}\n{rows}".encode())
    error_of(visitor, "data.file2.dayfirst").not_to_be_empty()
    shows(visitor, "chart", "prices.csv, from 2012-08")
    assert [file["name"] for file in json.loads(saved(visitor))["files"].values()] == ["prices.csv"]
    visitor.field("data.file2.dayfirst").select_option("day")
    shows(visitor, "reading", "%d/%m/%Y")
    shows(visitor, "chart .ytitle", name)
    assert visitor.page.locator("#injected").count() == 0
    assert pd.read_csv(io.BytesIO(download(visitor, link(visitor, "chart", "CSV")))).columns[1] == f"'{name}"
    assert "csv" not in other.field("data.source").text_content()

    # The fit keeps its own data. A file that no fit uses gives way to the next.
    visitor.upload("upload", "events.csv", b"time\n0.5\n0.75\n2.5\n2.6\n")
    shows(visitor, "chart", "times of events")
    assert visitor.field("data.source").text_content().split()[-2:] == ["prices.csv", "events.csv"]
    visitor.open("Forecast")
    shows(visitor, "forecast", "Close (prices.csv, from 2012-08)")


def test_work_survives_back_a_reload_a_lost_connection_and_a_restart(visit):
    with served() as first:
        visitor = visit(address=first.address)
        page = visitor.page
        fit_prices(visitor)
        page.go_back()
        expect(visitor.field("data.file.from_")).to_have_value("2012-08")
        visitor.open("Forecast")
        visitor.field("forecast.ahead").fill("7")
        page.reload()
        expect(page.locator("#forecast table").last.locator("tbody tr")).to_have_count(7)

        # A phone freezes a page that is out of sight, and its connection is gone when it wakes.
        tools = page.context.new_cdp_session(page)
        with page.expect_event("load"):
            page.evaluate("Shiny.shinyapp.$socket.close()")
            for state in ("frozen", "active"):
                tools.send("Page.setWebLifecycleState", {"state": state})
        shows(visitor, "forecast", "Close (prices.csv, from 2012-08)")

    expect(page.locator(".banner.offline")).to_be_visible()
    visitor.field("forecast.ahead").fill("5")
    workspace = loaded(saved(visitor))
    assert (workspace.settings["forecast.ahead"], workspace.files["file"].content) == ("5", PRICES)
    with served(port=urlsplit(first.address).port):
        expect(page.locator("#forecast table").last.locator("tbody tr")).to_have_count(5)
        page.once("dialog", lambda question: question.accept())
        page.locator("#new").click()
        shows(visitor, "chart", "687 rows")


def test_the_browser_asks_before_work_that_it_cannot_keep_is_left(visit):
    visitor = visit(script="Storage.prototype.setItem = () => { throw new Error('full'); }")
    asks = "!dispatchEvent(new Event('beforeunload', {cancelable: true}))"
    assert not visitor.page.evaluate(asks)
    visitor.field("data.spx.log").check()
    assert visitor.page.evaluate(asks)
    saved(visitor)
    assert not visitor.page.evaluate(asks)


def test_a_workspace_is_loaded_after_a_question_and_saved(visit):
    visitor = visit()
    visitor.upload("load", "other.json", b"{}")
    expect(visitor.page.get_by_text("not a pyuima workspace")).to_be_visible()
    visitor.field("data.spx.log").check()
    expect(visitor.page.get_by_text("not a pyuima workspace")).to_be_hidden()
    # One more fit, which fails on these data.
    content = json.loads(SAMPLE.read_bytes())
    content["fits"].append(content["fits"][0] | {"number": 3, "settings": {"fit.model": "jacobi"}})
    visitor.page.once("dialog", lambda question: question.dismiss())
    visitor.upload("load", "workspace.json", json.dumps(content).encode())
    assert json.loads(saved(visitor))["settings"] == {"data.spx.log": True}
    visitor.upload("load", "workspace.json", json.dumps(content).encode())
    expect(visitor.field("data.file.nights")).to_have_value("calendar")
    visitor.open("Fit")
    shows(visitor, "ranking", "3. Jacobi (Best without mle) is left out")
    expect(visitor.page.locator("#ranking table").first.locator("tbody tr")).to_have_count(2)
    expect(visitor.field("fit.own.fixed.b")).to_have_value("5")
    assert loaded(saved(visitor)) == loaded(json.dumps(content))


def test_a_study_goes_on_until_it_is_cancelled_or_its_worker_dies(visit, server):
    visitor = visit()
    page, working = visitor.page, visitor.page.locator("#study_panel progress[value]")
    visitor.open("Simulate")
    visitor.open("Monte Carlo")
    visitor.field("study.replications").fill("10000")
    visitor.field("simulate.steps").fill("100000")
    visitor.press("study.run")
    expect(working).to_be_visible()
    # Neither a narrower window nor other work starts it again.
    page.evaluate("new MutationObserver(() => window.changed = true).observe(study_panel, {attributes: true})")
    page.set_viewport_size({"width": PHONE, "height": 800})
    visitor.open("Data")
    fit_prices(visitor)
    visitor.open("Simulate")
    assert not page.evaluate("window.changed")

    visitor.press("study.cancel")
    shows(visitor, "study_problem", "Cancelled")
    visitor.field("study.replications").fill("3")
    visitor.field("simulate.steps").fill("100")
    page.get_by_text("Run again").click()
    shows(visitor, "study", "3 paths of 100 steps")
    visitor.field("study.replications").fill("10000")
    shows(visitor, "study_note", "The settings have changed")

    visitor.press("study.run")
    expect(working).to_be_visible()
    for worker in psutil.Process(server.process.pid).children():
        worker.kill()
    shows(visitor, "study_problem", "The computation stopped")
    visitor.open("Paths")
    draws(visitor, "paths")


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Host": "elsewhere.test"}, 403),
        ({"Origin": "http://elsewhere.test"}, 403),
        ({"Content-Length": str(MOST_WORKSPACE_BYTES + 1)}, 413),
    ],
)
def test_the_server_answers_only_its_own_page(server, headers, status):
    address = server.address
    assert urlsplit(address).hostname == "127.0.0.1"
    connection = http.client.HTTPConnection(urlsplit(address).netloc)
    connection.request("GET", "/", headers=headers)
    assert connection.getresponse().status == status
    connection.close()


def test_a_port_in_use_is_a_plain_error():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="Cannot listen"):
        yuimaGUI(taken.getsockname()[1], browser=False)


def test_the_package_loads_neither_shiny_nor_matplotlib():
    check = "import sys; from pyuima import *; sys.exit(len({'shiny', 'matplotlib'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0
