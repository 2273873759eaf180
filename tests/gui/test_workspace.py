"""The workspace format."""

import json
from pathlib import Path

import pytest

from pyuima import data, setData
from pyuima.errors import InputError
from pyuima.gui.loading import loaded
from pyuima.gui.screens.data import DataForm
from pyuima.gui.workspace import MOST_FILE_BYTES, VERSION, Upload, Workspace

SAMPLE = json.loads(Path(__file__).with_name("workspace.json").read_bytes())
FIT = SAMPLE["fits"][0]


def test_the_sample_is_saved_as_it_was_loaded():
    current = SAMPLE | {"version": VERSION}
    assert json.loads(loaded(json.dumps(current)).to_json()) == current


def test_a_workspace_of_version_1_opens_whole():
    saved = json.loads(loaded(json.dumps(SAMPLE)).to_json())
    # The automatic estimator of that version has another name now.
    sample = json.loads(json.dumps(SAMPLE).replace('"fit.estimator": "auto"', '"fit.estimator": "quasi"'))
    assert saved["settings"].items() >= sample["settings"].items()
    assert (saved["version"], saved["fits"], saved["file"]) == (VERSION, sample["fits"], sample["file"])


@pytest.mark.parametrize("source", ["spx", "file"])
@pytest.mark.parametrize(("version", "weekend"), [(1, 3 / 365.25), (2, 1 / 252)])
def test_a_workspace_keeps_the_clock_of_its_version(source, version, weekend):
    settings = {"data.source": source, f"data.{source}.clock": "years"}
    workspace = loaded(json.dumps(SAMPLE | {"version": version, "settings": settings}))
    step = DataForm(workspace.settings.get, "rates.csv").observed(["SPX500"])
    observed = eval(step.code.source, {"setData": setData, "series": data("SPX500")})
    assert observed.observations.times[5] - observed.observations.times[4] == pytest.approx(weekend)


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
    (tmp_path / Upload.of(name, b"").name).write_bytes(b"1")
    assert len(list(tmp_path.iterdir())) == 1


def test_a_large_upload_is_refused():
    with pytest.raises(InputError, match="20 MB"):
        Upload.of("big.csv", bytes(MOST_FILE_BYTES + 1))
