import os
import time

import pytest

from pyuima import coef, monteCarlo, qmle, setModel, setSampling
from pyuima.studies import runner

HERE = os.getpid()


def study(folder, crash=False, **arguments):
    """Its estimates, and the processes that made them. With `crash`, one worker dies partway through."""
    here, cores = HERE, arguments.get("cores")
    awake, crashed = folder / "awake", folder / "crashed"

    def estimator(obj):
        estimates = coef(qmle(obj, joint=True))
        if os.getpid() != here:
            awake.touch()
            if crash and (cores or estimates["a"] > 1.1) and not crashed.exists():
                crashed.touch()
                os._exit(1)
        elif cores == 2:
            # Leave the other process some work, however slowly it starts.
            time.sleep(0.02 if awake.exists() else 1)
        return {**estimates, "process": os.getpid()}

    run = {"true_parameter": {"a": 1, "s": 0.5}, "sampling": setSampling(Terminal=10, n=1000), "estimator": estimator}
    estimates = monteCarlo(setModel("-a*x", "s"), 40, 1, **run, **arguments).estimates
    return estimates[["a", "s"]], set(estimates["process"])


@pytest.fixture(scope="module")
def serial(tmp_path_factory):
    return study(tmp_path_factory.mktemp("serial"), cores=1)[0]


def test_local_processes_give_the_same_numbers_even_if_one_dies(serial, monkeypatch, tmp_path):
    monkeypatch.setattr(runner, "HELP_SECONDS", 0)
    estimates, processes = study(tmp_path, cores=2)
    assert estimates.equals(serial)
    assert len(processes) == 2
    with pytest.warns(runner.StudyWarning, match="workers failed"):
        estimates, _ = study(tmp_path, crash=True, cores=2)
    assert estimates.equals(serial)


def test_a_cluster_gives_the_same_numbers_even_if_a_worker_dies(serial, tmp_path):
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, local_directory=tmp_path, **options) as cluster,
        distributed.Client(cluster) as client,
    ):
        estimates, processes = study(tmp_path, crash=True, client=client)
    assert (tmp_path / "crashed").exists()
    assert estimates.equals(serial)
    assert HERE not in processes
