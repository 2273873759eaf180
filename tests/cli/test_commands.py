import io
import json
import os
import shlex
import subprocess
import sys
from importlib import metadata
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from pyuima import data, fitModel, read_series, setData
from pyuima.cli import main
from pyuima.errors import DataError


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Run a command in a folder that holds `spx.csv`, for its status, its output and its lines of errors."""
    monkeypatch.chdir(tmp_path)
    data("SPX500").to_csv("spx.csv")

    def command(line):
        status = main(shlex.split(line))
        captured = capsys.readouterr()
        return status, captured.out, captured.err.splitlines()

    return command


def test_the_demo_prints_both_summaries(run):
    status, out, errors = run("demo")
    assert (status, errors, out.count("Quasi-Maximum likelihood estimation")) == (0, [], 2)
    assert "alpha1 3.0464524" in out
    assert "-2 log L: -41007.26" in out
    returns = data("SPX500").pct_change().dropna()
    assert f"sigma {returns.std(ddof=0) * 252**0.5:.7f}" in out


def test_the_module_runs_and_gives_its_status():
    done = subprocess.run([sys.executable, "-m", "pyuima", "nothing"], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)


def test_version(run, monkeypatch):
    monkeypatch.setattr(metadata, "version", {"pyuima": "1.2.3"}.get)
    assert run("--version") == (0, "pyuima 1.2.3\n", [])


def test_one_command_ranks_checks_and_forecasts(run):
    status, out, errors = run("fit spx.csv -m gbm,cir -m bm --delta 1/252 --holdout 20 --plot fan.png -o fan.csv")
    assert (status, errors) == (0, [])
    for part in ("the best first", "Std. Error", "Jarque-Bera", "2015-04-01", "gbm, one step"):
        assert part in out
    assert Path("fan.png").read_bytes().startswith(b"\x89PNG")
    assert read_series("fan.csv", "observed").to_numpy() == pytest.approx(data("SPX500")[-20:].to_numpy())


def test_noise_is_fitted_and_the_hidden_states_are_written(run):
    random = np.random.default_rng(0)
    walk = random.normal(size=200).cumsum()
    pd.Series(walk + 2 * random.normal(size=200), name="y").to_csv("noisy.csv", index_label="time")
    assert "--noise" in run("fit noisy.csv -m bm")[1]
    assert "--noise" in run("fit noisy.csv -m bm --states x.csv")[2][0]
    status, out, errors = run("fit noisy.csv -m bm --noise --fixed tau=2 --states x.csv")
    assert (status, errors, "z ~ norm(x, tau)" in out) == (0, [], True)
    assert np.std(pd.read_csv("x.csv")["x_smoothed_mean"] - walk) < 1.2


def test_json_holds_the_librarys_numbers(run):
    status, out, _ = run("fit spx.csv --drift m --diffusion s --log --unit years --ahead 3 --json")
    report = json.loads(out, parse_constant=pytest.fail)
    expected = fitModel("bm", setData(np.log(data("SPX500")), unit="years"))
    assert (status, report["best"], report["data"]["last"]) == (0, "typed", "2015-04-01")
    assert list(report["fits"]["typed"]["estimates"].values()) == pytest.approx(expected.estimates)
    assert [row["time"] for row in report["forecast"]["log SPX500"]] == ["2015-04-02", "2015-04-03", "2015-04-06"]
    assert run("fit spx.csv --drift m --diffusion s --log --unit years --ahead 3 --json")[1] == out


def test_a_spreadsheets_file_gives_the_clean_fit(run):
    table = data("SPX500")[::-1].to_csv(sep=";", decimal=",", date_format="%d.%m.%Y")
    Path("saved.csv").write_text(f"Opening prices\n\n{table}", encoding="utf-8-sig")
    assert run("fit saved.csv -m gbm") == run("fit spx.csv -m gbm")


def test_a_model_that_fails_is_left_out_and_warnings_name_their_model(run):
    status, out, errors = run("fit spx.csv -m jacobi,gbm,bm --lower mu=5")
    assert status == 0
    assert "== gbm" in out
    assert [line.split()[:2] for line in errors] == [["Warning:", name] for name in ("gbm:", "bm:", "jacobi")]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit spx.csv", "--model"),
        ("fit none.csv -m bm", "none.csv"),
        ("fit spx.csv -m bmm", "'bm'"),
        ("fit spx.csv --drift 'a*(x' --diffusion s", "never closed"),
        ("fit spx.csv --drift '__import__(\"os\").getcwd()' --diffusion s", "Error"),
        ("fit spx.csv -m bm --fixed nu=1", "'nu'"),
        ("fit spx.csv -m bm --fixed mu", "NAME=VALUE"),
        ("fit spx.csv -m bm --delta 1/0", "1/252"),
        ("fit spx.csv -m bm --holdout 686", "too few"),
        ("fit spx.csv -m bm --holdout 5 --ahead 5", "only one"),
        ("fit spx.csv -m bm --plot fan.txt", ".png"),
        ("fit spx.csv -m bm -o spx.csv --force", "input file"),
        ("fit doubt.csv -m bm", "--dayfirst or --monthfirst"),
        ("fit doubt.csv -m bm --dayfirst --log", "-1 at 2024-02-02"),
        ("fit latin.csv -m bm", "--encoding"),
        ("simulate -m cir -o spx.csv", "--force"),
        ("simulate -m cir --drift a", "either"),
        ("simulate --drift -a*x --diffusion 1", "--parameter has no value for 'a'"),
        ("simulate -m cir --terminal 1 --delta 1", "not both"),
        ("port none.R", "none.R"),
    ],
)
def test_an_error_is_one_line(run, line, message):
    Path("doubt.csv").write_text("date,x\n01/02/2024,1\n02/02/2024,-1\n03/02/2024,2\n")
    Path("latin.csv").write_text("année,x\n1,2\n", encoding="cp1252")
    before = Path("spx.csv").read_bytes()
    status, out, (error,) = run(line)
    assert status
    assert not out
    assert error.startswith("Error: ")
    assert message in error
    assert Path("spx.csv").read_bytes() == before


def test_simulate_is_exact_by_default_and_fit_reads_it_back(run):
    assert run("simulate -m cir -p kappa=3 -n 2000 --delta 1/4 --seed 1 -o path.csv") == (0, "", [])
    fit = json.loads(run("fit path.csv -m cir --json")[1])["fits"]["cir"]
    for name, truth in {"kappa": 3, "mu": 1, "sigma": 0.5}.items():
        assert fit["estimates"][name] == pytest.approx(truth, abs=3 * fit["standard_errors"][name])


def test_a_unit_for_times_that_are_not_dates_is_doubted(run):
    Path("serial.csv").write_text("t,x\n41642,1\n41645,3\n41646,2\n41647,4\n41648,3\n")
    (warning,) = run("fit serial.csv -m bm --unit years")[2]
    assert "--date-format serial" in warning


def test_several_paths_are_columns(run):
    table = pd.read_csv(io.StringIO(run("simulate -m heston -n 4 --paths 2 --terminal 0.1 --xinit 50,0.1")[1]))
    assert list(table) == ["time", "s.1", "v.1", "s.2", "v.2"]
    assert table.iloc[0].tolist() == [0, 50, 0.1, 50, 0.1]
    assert table["time"].iloc[-1] == 0.1


def test_gui_passes_its_options_on(run, monkeypatch):
    calls = []
    monkeypatch.setitem(sys.modules, "pyuima.gui", SimpleNamespace(yuimaGUI=lambda **options: calls.append(options)))
    assert run("gui --port 8123 --no-browser")[0] == 0
    assert calls == [{"port": 8123, "host": "127.0.0.1", "browser": False}]


def test_advice_on_a_path_names_an_option(run):
    (warning,) = run("simulate --drift x^3 --diffusion 1 --xinit 5 -n 20")[2]
    assert "(--refine)" in warning


def test_output_redirected_as_cp1252_survives_a_greek_name(tmp_path):
    data("TBill").rename("Δr").to_csv(path := tmp_path / "rates.csv", encoding="utf-8")
    command = [sys.executable, "-m", "pyuima", "fit", str(path), "-m", "bm"]
    done = subprocess.run(command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, check=False)
    assert (done.returncode, done.stderr) == (0, b"")
    assert done.stdout.decode("cp1252").startswith("== \\u0394r: 203 rows")


def test_an_error_recommends_a_flag_where_python_names_an_argument(run):
    Path("twice.csv").write_text("t,x\n1,5\n2,6\n2,7\n3,5\n4,8\n")
    assert run("fit twice.csv -m bm")[2][0].endswith("give --delta.")
    with pytest.raises(DataError, match="give setData a delta"):
        fitModel("bm", read_series("twice.csv"))
