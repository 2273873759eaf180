"""Files of version 1 keep loading, and a faulty file is named as such.

The files in version_1 are never written again: they stand for what users have saved.
"""

import json
from pathlib import Path

import numpy as np
import pytest

import pyuima as yu
from pyuima.errors import InputError
from pyuima.families.registry import FAMILIES, family_of

FOLDER = Path(__file__).parent / "version_1"
SAMPLES, DIFFUSION = sorted(FOLDER.glob("*.json")), FOLDER / "diffusion.json"


@pytest.mark.filterwarnings("ignore::pyuima.errors.FitWarning")
@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: path.stem)
def test_a_file_of_version_1_loads(path):
    fit, stored = yu.loadJSON(path), json.loads(path.read_text(), parse_constant=pytest.fail)["fit"]
    assert fit.coef.to_dict() == {name: stored["parameters"][name] for name in stored["estimated"]}
    assert np.array_equal(yu.vcov(fit), np.array(stored["vcov"], float), equal_nan=True)
    assert stored["title"] in repr(fit.summary())
    assert len(fit.cautions) == len(stored["doubts"])
    if "logLik" in stored:
        assert fit.contrast.value(fit.theta) == pytest.approx(stored["logLik"], abs=0.01)
    if path.stem != "regression":
        newdata = {"newdata": {"dose": 0.5}} if fit.model.covariates else {}
        assert np.isfinite(yu.predict(fit, n_ahead=2, nsim=20, seed=1, **newdata).table).all(axis=None)


def test_every_family_has_a_sample(tmp_path):
    models = []
    for path in SAMPLES:
        (tmp_path / "model.json").write_text(
            json.dumps({k: v for k, v in json.loads(path.read_text()).items() if k != "fit"})
        )
        models.append(yu.loadJSON(tmp_path / "model.json"))
    assert {*map(family_of, models)} == {*FAMILIES}


def edited(folder, keys, value):
    part = document = json.loads(DIFFUSION.read_text())
    *outer, last = [int(key) if key.isdigit() else key for key in keys.split("/")]
    for key in outer:
        part = part[key]
    part[last] = value
    (folder / "edited.json").write_text(json.dumps(document))
    return folder / "edited.json"


@pytest.mark.parametrize(
    ("keys", "value", "message"),
    [
        ("version", 2, "version 2 of the format.*Upgrade pyuima"),
        ("format", "other", "saveJSON did not write it"),
        ("model/constructor", "setWalk", "setWalk"),
        ("model/arguments/drift", ["open('f')"], "Unknown function 'open'|only real numbers"),
        ("model/arguments/drift", ["-q*x"], "disagree about 'k'"),
        ("model/arguments/colour", 1, "colour"),
        ("fit/estimator", "write_csv", "write_csv"),
        ("fit/options/print", True, "no option 'print'"),
        ("fit/options/start", {"k": {"scipy": "describe", "arguments": {}}}, "no distribution 'describe'"),
        ("fit/parameters", {"k": 1}, "disagree about 's'"),
        ("fit/vcov", [1], "damaged"),
        ("fit/doubts", [{"kind": "Exit", "fault": "", "remedy": "", "parameters": []}], "Exit"),
        ("fit", {}, "damaged: it has no entry 'estimator'"),
        ("data/series/0/columns", {"x": [1, 2]}, "'x' has 2 values for"),
        ("data/series/0/times/step", -1, "not in order"),
        ("data", None, "damaged"),
    ],
)
def test_a_fault_is_named(keys, value, message, tmp_path):
    with pytest.raises(InputError, match=message):
        yu.loadJSON(edited(tmp_path, keys, value))


def test_estimates_that_do_not_fit_the_stored_likelihood_are_doubted(tmp_path):
    assert "The file was edited" in repr(yu.loadJSON(edited(tmp_path, "fit/parameters/k", 30)))


@pytest.mark.parametrize("content", [b"", b"\x80\x04\x95", DIFFUSION.read_bytes()[:900], b"[" * 10**5], ids=len)
def test_what_is_not_json_is_refused(content, tmp_path):
    (tmp_path / "fit.json").write_bytes(content)
    with pytest.raises(InputError, match="damaged, or is not JSON"):
        yu.loadJSON(tmp_path / "fit.json")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_an_editor_saved_loads(encoding, tmp_path):
    (tmp_path / "fit.json").write_text(DIFFUSION.read_text(), encoding, newline="\r\n")
    assert repr(yu.loadJSON(tmp_path / "fit.json")) == repr(yu.loadJSON(DIFFUSION))


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    yu.saveJSON(first := yu.setModel("a"), path := tmp_path / "model.json")
    with pytest.raises(InputError, match="overwrite=True"):
        yu.saveJSON(yu.setModel("b"), path)
    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(InputError, match="No space left"):
        yu.saveJSON(yu.setModel("b"), path, overwrite=True)
    assert [*tmp_path.iterdir()] == [path]
    assert yu.loadJSON(path) == first


def test_wrong_paths_and_objects_are_named(tmp_path):
    with pytest.raises(InputError, match="Cannot read"):
        yu.loadJSON(tmp_path / "absent.json")
    with pytest.raises(InputError, match="Cannot write"):
        yu.saveJSON(yu.setModel("a"), tmp_path / "absent" / "model.json")
    with pytest.raises(InputError, match=r"not a Yuima. Save its .model"):
        yu.saveJSON(yu.setYuima(model=yu.setModel("a")), tmp_path / "model.json")
