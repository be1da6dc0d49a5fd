"""A study's results are the same locally, on Dask, after a worker is killed, and after the driver is killed."""

import json
import subprocess
import sys
import time
from contextlib import ExitStack

import distributed
import numpy as np
import pandas as pd
import psutil
import pytest

from dentspec.cli import main
from dentspec.studies import processes

pytestmark = pytest.mark.xdist_group("identical")

REPLICATES = 12
RESULTS = ("study.csv", "replicates.csv", "study.html")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    pd.DataFrame({"child": np.arange(40) // 4, "x": np.arange(40) % 3}).to_csv(folder / "d.csv", index=False)
    (folder / "m.dspec").write_text('data "d.csv"\ny ~ bernoulli(x + (1 | child))')
    (folder / "t.json").write_text(json.dumps({"y.Intercept": -0.5, "y.x": 0.5, "y.sd": 1}))
    return folder


def words(folder, out, *more, replicates=REPLICATES):
    given = [folder / "m.dspec", "--truth", folder / "t.json", "--out", out, "--replicates", replicates]
    return ["study", *map(str, (*given, "--chains", 2, "--ess", 100, *more))]


def results(out):
    return {name: (out / name).read_bytes() for name in RESULTS}


@pytest.fixture(scope="module")
def wanted(folder):
    assert main(words(folder, folder / "local", "--workers", 1)) == 0
    return results(folder / "local")


@pytest.fixture
def start(tmp_path):
    """Starts `python -m ...`, and kills it in the end."""
    with ExitStack() as stack:

        def started(*command):
            process = stack.enter_context(subprocess.Popen([sys.executable, "-m", *map(str, command)], cwd=tmp_path))
            stack.callback(process.kill)
            return process

        yield started


def wait_for(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def finished(out):
    return list((out / "finished").glob("*.json"))


def test_only_what_is_lacking_is_run_again_and_changed_inputs_are_noticed(folder, wanted, capsys):
    out = folder / "local"
    first, second, *_ = finished(out)
    first.unlink()
    second.write_text("{")
    assert main(words(folder, out, "--seed", 2)) == 2
    assert "differ in the seed" in capsys.readouterr().err
    assert main(words(folder, out, "--workers", 1, "--overwrite")) == 0
    assert "Ran 2 replicates" in capsys.readouterr().err and results(out) == wanted


def test_a_replicate_that_ends_every_process_is_counted_and_not_saved(folder, tmp_path, monkeypatch):
    real = processes.spawn
    monkeypatch.setattr(processes, "spawn", lambda _, log: real(["no_such_module"], log))
    assert main(words(folder, tmp_path, replicates=1)) == 3
    assert pd.read_csv(tmp_path / "study.csv")["failed"].tolist() == [1, 1, 1] and not finished(tmp_path)


@pytest.mark.slow
def test_after_a_worker_is_killed(folder, wanted, tmp_path, start):
    driver = start("dentspec", *words(folder, tmp_path, "--workers", 2))
    wait_for(lambda: finished(tmp_path))
    for worker in psutil.Process(driver.pid).children():
        worker.kill()
    assert len(finished(tmp_path)) < REPLICATES
    assert driver.wait() == 0 and results(tmp_path) == wanted


@pytest.mark.slow
def test_after_the_driver_is_killed(folder, wanted, tmp_path, start, capsys):
    driver = start("dentspec", *words(folder, tmp_path, "--workers", 1))
    wait_for(lambda: finished(tmp_path))
    workers = psutil.Process(driver.pid).children()
    driver.kill()
    driver.wait()
    saved = len(finished(tmp_path))
    assert saved < REPLICATES and main(words(folder, tmp_path, "--workers", 1)) == 0
    assert f"Ran {REPLICATES - saved} replicate" in capsys.readouterr().err and results(tmp_path) == wanted
    assert all(not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE for worker in workers)


@pytest.mark.slow
def test_on_dask_and_after_one_of_its_workers_is_killed(folder, wanted, tmp_path, start):
    file, local = (
        tmp_path / "scheduler.json",
        ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"),
    )
    start("dask", "scheduler", "--port", 0, "--scheduler-file", file, *local)
    wait_for(lambda: file.exists() and file.read_text().endswith("}"))
    address = json.loads(file.read_text())["address"]
    workers = [start("dask", "worker", address, "--nthreads", 1, "--no-nanny", *local) for _ in range(2)]
    with distributed.Client(address) as client:
        client.wait_for_workers(2, timeout=300)
    assert main(words(folder, tmp_path / "whole", "--scheduler", address)) == 0
    assert results(tmp_path / "whole") == wanted
    assert all(psutil.Process(worker.pid).children() for worker in workers)

    driver = start("dentspec", *words(folder, tmp_path / "killed", "--scheduler", address))
    wait_for(lambda: finished(tmp_path / "killed"))
    workers[0].kill()
    assert len(finished(tmp_path / "killed")) < REPLICATES
    assert driver.wait() == 0 and results(tmp_path / "killed") == wanted
