"""The workspace format."""

import base64
import json
from pathlib import Path

import pytest

from pyuima.errors import InputError
from pyuima.gui.fits import FitRecipe
from pyuima.gui.loading import loaded
from pyuima.gui.workspace import MOST_FILE_BYTES, Upload, Workspace

SAMPLE = json.loads(Path(__file__).with_name("workspace.json").read_bytes())
FIT = SAMPLE["fits"][0]
#: What the first release gave for the sample's fits.
RELEASED = [
    {"sigma": 0.727285859726101, "kappa": 0.5414761954118007, "mu": 4.295027670149373},
    {"a": 0.38488326700776126, "b": 5.0, "sigma": 0.3443130161007557},
]


def opened(bench, **changes):
    workspace = loaded(json.dumps(SAMPLE | changes))
    bench.upload(workspace.files["file"].name, workspace.files["file"].content)
    return workspace, [FitRecipe(fit, workspace.files) for fit in workspace.fits]


def test_a_workspace_of_version_1_opens_whole_with_the_same_results(bench):
    workspace, fits = opened(bench)
    # The automatic estimator of that version has another name now.
    assert workspace.settings.items() >= (SAMPLE["settings"] | {"fit.estimator": "quasi"}).items()
    for fit, released in zip(fits, RELEASED, strict=True):
        assert bench.reproduce(fit.estimates())["estimates"]["estimate"].to_dict() == pytest.approx(released, rel=1e-5)


def test_the_fits_of_version_1_find_their_data(bench):
    others = [FIT | {"number": 5, "series": ["SPX500"]}, FIT | {"number": 6, "series": ["TBill"]}]
    _, fits = opened(bench, settings={"data.source": "tbill", "data.spx.log": True}, fits=[FIT, *others])
    assert [fit.data_title.partition(" (")[0] for fit in fits] == ["rate", "log SPX500", "TBill"]
    assert [fit.data.source for fit in fits] == ["file", "spx", "tbill"]


def test_fields_that_version_1_shared_or_left_alone_keep_their_meaning(bench):
    workspace, _ = opened(bench, settings={"simulate.level": "50", "option.rate": "0.03"})
    simulation = bench.simulation(workspace.settings)
    assert all(part in simulation.profit().script for part in ("level=0.5", 'method="euler"'))
    assert bench.reproduce(simulation.profit())["profit"].table["mean"] == pytest.approx(0, abs=1e-9)
    assert workspace.settings["explore.model"] == "bm"


@pytest.mark.parametrize(("version", "weekend"), [(1, 3 / 365.25), (2, 1 / 252)])
def test_a_workspace_keeps_the_clock_of_its_version(bench, version, weekend):
    settings = {"data.source": "spx", "data.spx.clock": "years"}
    workspace, _ = opened(bench, version=version, settings=settings, files={"file": SAMPLE["file"]})
    times = bench.reproduce(bench.form(workspace.settings).chart(["SPX500"]))["observed"].observations.times
    assert times[5] - times[4] == pytest.approx(weekend)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format": "other"}, "not a pyuima workspace"),
        ({"version": 99}, "version 99"),
        ({"settings": {"fit.model": {"a": 1}}}, "'fit.model' must be text"),
        ({"settings": {"forecast.share": 75}}, "'forecast.share' .* in quotes"),
        ({"settings": {"data.spx.log": "true"}}, "'data.spx.log' must be true or false"),
        ({"settings": {"explore.linkage": "wart"}}, "Did you mean 'ward'"),
        ({"file": None}, "'data.source' cannot be 'file'"),
        ({"fits": [FIT | {"settings": {"fit.model": "vasicec"}}]}, "Did you mean 'vasicek'"),
        ({"fits": [FIT | {"settings": {"fit.gbm.fixed.mu": "five"}}]}, "fit 1: fixed of mu must be a number"),
        ({"fits": [FIT, {"number": "2"}]}, "fit in place 2"),
        ({"fits": SAMPLE["fits"] * 2}, "numbered differently"),
        ({"file": {"name": "a.csv", "base64": "?"}}, "file"),
        ({"file": 3}, "file"),
        ({"version": 2}, "no 'files'"),
        ({"version": 2, "files": {"../up": SAMPLE["file"]}}, "under the keys"),
    ],
)
def test_a_damaged_workspace_is_refused(changes, message):
    with pytest.raises(InputError, match=message):
        loaded(json.dumps(SAMPLE | changes))


def test_a_slip_of_syntax_or_a_missing_part_is_located():
    with pytest.raises(InputError, match="line 2, column 11"):
        loaded('{"format": "pyuima-workspace",\n"version" 1}')
    with pytest.raises(InputError, match="no 'settings'"):
        loaded('{"format": "pyuima-workspace", "version": 1}')


@pytest.mark.parametrize("content", [b"", b"\x80\x04K\x01.", b"[" * 100_000, b"[1]"], ids=len)
def test_other_files_are_refused(content):
    with pytest.raises(InputError, match="not a pyuima workspace"):
        Workspace.from_json(content)


@pytest.mark.parametrize("name", ["../up.csv", "/etc/x", "..", "", "C:\\x.csv", "~", "a\0b", "é" * 300 + ".xlsx"])
def test_an_upload_stays_in_its_folder(name, tmp_path):
    (tmp_path / Upload.of(name, "").name).write_bytes(b"1")
    assert len(list(tmp_path.iterdir())) == 1


def test_a_large_upload_is_refused():
    with pytest.raises(InputError, match="20 MB"):
        Upload.of("big.csv", base64.b64encode(bytes(MOST_FILE_BYTES + 1)).decode())
