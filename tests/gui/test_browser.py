"""The app in a real browser."""

import http.client
import io
import json
import os
import pickle
import socket
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pandas as pd
import pytest
from playwright.sync_api import expect

from benchmarks.browsing import CHROMIUM, Visitor, chromium, served
from pyuima import coef, data, fitModel, setData, yuimaGUI
from pyuima.errors import InputError
from pyuima.gui.script import Code, Job, Step
from pyuima.gui.worker import Request
from pyuima.gui.workspace import MOST_FILE_BYTES, MOST_WORKSPACE_BYTES, Workspace

DESKTOP, PHONE = 1280, 390
SAMPLE = Path(__file__).with_name("workspace.json")
# A busy machine may have a worker to start, and loops to compile.
expect.set_options(timeout=40_000)


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    return tmp_path_factory.mktemp("server") / "log"


@pytest.fixture(scope="module")
def address(log):
    with log.open("w") as file, served(file) as url:
        yield url


@pytest.fixture(scope="module")
def engine():
    if CHROMIUM is None and "CI" not in os.environ:
        pytest.skip("chromium is not installed")
    with chromium() as launched:
        yield launched


@pytest.fixture
def visit(engine, address, log):
    visitors, earlier = [], log.read_text()

    def arrive(width=DESKTOP):
        visitors.append(Visitor(engine, address, width))
        expect(visitors[-1].page.locator("#chart img")).to_be_visible()
        return visitors[-1]

    yield arrive
    for visitor in visitors:
        visitor.page.close()
        assert visitor.faults == []
    assert log.read_text() == earlier


def shows(visitor, panel, text):
    expect(visitor.page.locator(f"#{panel}")).to_contain_text(text)
    assert visitor.page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def error_of(visitor, key):
    return expect(visitor.page.locator(f'[data-error="{key}"]'))


def download(visitor, link):
    with visitor.page.expect_download() as started:
        link.first.click()
    return Path(started.value.path()).read_bytes()


def link(visitor, panel, text):
    return visitor.page.locator(f"#{panel} a", has_text=text)


@pytest.mark.parametrize("width", [DESKTOP, PHONE])
def test_every_screen(visit, width):
    visitor = visit(width)
    shows(visitor, "chart", "687 rows")
    # A fit and its forecast are three clicks away.
    visitor.open("Fit")
    visitor.press("fit.run")
    visitor.open("Forecast")
    shows(visitor, "forecast", "in 95%")
    visitor.field("forecast.share").fill("100")
    shows(visitor, "forecast", "2015-04-02")
    visitor.open("Fit")
    shows(visitor, "estimates", "0.1111")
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
    for tab, panel, text in (("Distribution", "law", "median"), ("Option", "profit", "chance of loss")):
        visitor.open(tab)
        shows(visitor, panel, text)
    visitor.open("Monte Carlo")
    visitor.field("study.replications").fill("20")
    visitor.press("study.run")
    shows(visitor, "study", "Coverage")

    visitor.open("Explore")
    shows(visitor, "change", "2014-09-22")
    visitor.open("Correlation")
    shows(visitor, "correlation_problem", "two or more series")
    visitor.open("Data")
    visitor.field("data.source").select_option("five")
    visitor.page.get_by_label("E", exact=True).uncheck()
    visitor.open("Explore")
    shows(visitor, "correlation", '["A", "B", "C", "D"]')
    for tab, panel in (("Lead-lag", "lead_lag"), ("Clusters", "clusters"), ("Drift and diffusion", "coefficients")):
        visitor.open(tab)
        expect(visitor.page.locator(f"#{panel} img")).to_be_visible()


def test_the_python_on_the_page_gives_the_downloaded_table(visit):
    visitor = visit()
    visitor.open("Fit")
    visitor.field("fit.model").select_option("own")
    visitor.field("fit.own.drift").fill("theta*(x")
    error_of(visitor, "fit.own.drift").to_contain_text("theta*(x")
    visitor.field("fit.own.drift").fill("theta*x")
    shows(visitor, "fit_model", "θ")
    error_of(visitor, "fit.own.drift").to_be_empty()
    visitor.field("fit.own.start.theta").fill("much")
    visitor.press("fit.run")
    error_of(visitor, "fit.own.start.theta").to_contain_text("must be a number")
    visitor.field("fit.own.start.theta").fill("1")
    visitor.press("fit.run")
    shows(visitor, "estimates", "No doubts")

    names = {}
    exec(visitor.page.locator("#estimates .script pre").text_content(), names)
    table = pd.read_csv(io.BytesIO(download(visitor, link(visitor, "estimates", "CSV"))), index_col=0)
    pd.testing.assert_frame_equal(table, names["estimates"])
    expected = coef(fitModel("gbm", setData(data("SPX500"), delta=1 / 252)))
    assert table["estimate"].to_numpy() == pytest.approx(expected.to_numpy(), rel=1e-4)
    assert download(visitor, link(visitor, "checks", "PNG")).startswith(b"\x89PNG")

    visitor.press("fit.delete")
    shows(visitor, "estimates_problem", "press Fit")


def test_an_upload_is_corrected_stays_text_and_is_private(visit, tmp_path):
    visitor, other = visit(), visit()
    name = '=<i id="injected">$\\x$</i>'
    rows = "".join(f"0{day}/02/2024;{day},5\n" for day in range(1, 10))
    visitor.upload("upload", "<b>.csv", f"day;{name}\n{rows}".encode())
    error_of(visitor, "data.file.dayfirst").not_to_be_empty()
    visitor.field("data.file.dayfirst").select_option("day")
    shows(visitor, "reading", "%d/%m/%Y")
    shows(visitor, "chart", name)
    assert visitor.page.locator("#injected").count() == 0
    assert pd.read_csv(io.BytesIO(download(visitor, link(visitor, "chart", "CSV")))).columns[1] == f"'{name}"

    visitor.field("data.file.from_").fill("someday")
    error_of(visitor, "data.file.from_").to_contain_text("not a date")
    (tmp_path / "big.csv").write_bytes(bytes(MOST_FILE_BYTES + 1))
    visitor.page.locator("#upload").set_input_files(tmp_path / "big.csv")
    expect(visitor.page.get_by_text("larger than the limit of 20 MB")).to_be_visible()
    visitor.field("data.file.from_").fill("2024-02-03")
    expect(visitor.page.locator("#chart tbody tr")).to_have_count(7)
    assert "csv" not in other.field("data.source").text_content()

    # A file of the same name replaces the first.
    visitor.upload("upload", "<b>.csv", b"t,fresh\n1,5\n2,6\n3,4\n")
    shows(visitor, "chart", "fresh")


def test_the_browser_asks_before_unsaved_work_is_left(visit):
    visitor = visit()
    asks = "!dispatchEvent(new Event('beforeunload', {cancelable: true}))"
    assert not visitor.page.evaluate(asks)
    visitor.open("Fit")
    visitor.press("fit.run")
    assert visitor.page.evaluate(asks)
    download(visitor, visitor.page.locator("#save"))
    assert not visitor.page.evaluate(asks)


def test_a_workspace_is_loaded_and_saved(visit):
    visitor = visit(PHONE)
    for _ in range(2):
        visitor.upload("load", "other.json", b"{}")
        expect(visitor.page.get_by_text("not a pyuima workspace")).to_be_visible()
        visitor.open("Data")
        expect(visitor.page.get_by_text("not a pyuima workspace")).to_be_hidden()
    visitor.upload("load", "workspace.json", SAMPLE.read_bytes())
    expect(visitor.field("data.file.clock")).to_have_value("years")
    expect(visitor.field("data.file.nights")).to_have_value("calendar")
    visitor.open("Fit")
    shows(visitor, "ranking", "2. Your own model")
    expect(visitor.field("fit.own.fixed.b")).to_have_value("5")
    migrated = Workspace.from_json(SAMPLE.read_bytes()).to_json()
    assert json.loads(download(visitor, visitor.page.locator("#save"))) == json.loads(migrated)


def test_a_fit_that_fails_on_changed_data_is_left_out_of_the_ranking(visit):
    visitor = visit()
    rows = "".join(f"{t},{0 if t == 0 else 5 + t * t % 11 / 10}\n" for t in range(60))
    visitor.upload("upload", "rates.csv", f"t,rate\n{rows}".encode())
    shows(visitor, "chart", "rate")
    visitor.field("data.file.from_").fill("1")
    visitor.open("Fit")
    for number, model in enumerate(("bm", "vasicek", "gbm"), start=1):
        visitor.field("fit.model").select_option(model)
        visitor.press("fit.run")
        shows(visitor, "kept_form", f"{number}. ")
    for start, rows in (("", 2), ("1", 3)):
        visitor.open("Data")
        visitor.field("data.file.from_").fill(start)
        visitor.open("Fit")
        expect(visitor.page.locator("#ranking table").first.locator("tbody tr")).to_have_count(rows)
        expect(visitor.page.locator("#ranking .words", has_text="is left out")).to_have_count(3 - rows)


def test_a_long_job_shows_progress_freezes_no_one_and_is_cancelled(visit):
    visitor = visit()
    visitor.open("Simulate")
    visitor.open("Monte Carlo")
    visitor.field("study.replications").fill("10000")
    visitor.field("simulate.steps").fill("100000")
    visitor.press("study.run")
    shows(visitor, "study_panel .working", "Fitting")
    expect(visitor.page.locator("#study_panel progress[value]")).to_be_visible()
    other = visit()
    other.open("Fit")
    other.press("fit.run")
    shows(other, "estimates", "0.1111")

    visitor.press("study.cancel")
    shows(visitor, "study_problem", "Cancelled")
    visitor.field("study.replications").fill("3")
    visitor.field("simulate.steps").fill("100")
    visitor.press("study.run")
    shows(visitor, "study", "Coverage")


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Host": "elsewhere.test"}, 403),
        ({"Origin": "http://elsewhere.test"}, 403),
        ({"Content-Length": str(MOST_WORKSPACE_BYTES + 1)}, 413),
    ],
)
def test_the_server_answers_only_its_own_page(address, headers, status):
    assert urlsplit(address).hostname == "127.0.0.1"
    connection = http.client.HTTPConnection(urlsplit(address).netloc)
    connection.request("GET", "/", headers=headers)
    assert connection.getresponse().status == status
    connection.close()


def test_a_worker_ends_with_its_server_in_the_midst_of_a_job(tmp_path):
    endless = Job((Step("pause", Code(r'print("\rWaiting: ") or __import__("time").sleep(600)')),))
    command = [sys.executable, "-c", "from pyuima.gui.worker import main; main()"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as worker:
        try:
            worker.stdin.write(pickle.dumps(Request(endless, tmp_path)))
            worker.stdin.flush()
            while pickle.loads(worker.stdout.read(int.from_bytes(worker.stdout.read(8)))) != ("Waiting", None):
                pass
            worker.stdin.close()
            assert worker.wait(60) == 0
        finally:
            worker.kill()


def test_a_port_in_use_is_a_plain_error():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="Cannot listen"):
        yuimaGUI(taken.getsockname()[1], browser=False)


def test_the_package_loads_neither_shiny_nor_matplotlib():
    check = "import sys; from pyuima import *; sys.exit(len({'shiny', 'matplotlib'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0
