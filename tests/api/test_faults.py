"""Kills, full disks and rival fits give a clear message, lose no earlier result and leave no process behind."""

import errno
import os
import signal
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest
from support import models

import dentspec
from dentspec.cli import main
from dentspec.results.unfinished import CHECKPOINT

pytestmark = pytest.mark.filterwarnings("ignore::dentspec.DentspecWarning")

SAVING_OFTEN = (
    "import sys; from dentspec.cli import main; from dentspec.engines import checkpoint; "
    "checkpoint.PERIOD = 0.2; sys.exit(main())"
)


@pytest.fixture
def command(tmp_path):
    models.table().to_csv(tmp_path / "d.csv", index=False)
    (tmp_path / "m.dspec").write_text('data "d.csv"\nscore ~ normal(x + diet + (1 | child))\nimpute diet\n')
    return ["fit", str(tmp_path / "m.dspec"), "--out", str(tmp_path / "fit"), "--no-report"]


@pytest.fixture
def endless(command, tmp_path):
    """A fit that has saved some draws and will not end, and its workers."""
    words = [sys.executable, "-c", SAVING_OFTEN, *command, "--ess", "5000000", "--seed", "7"]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as process:
        while not (tmp_path / "fit" / CHECKPOINT).exists():
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.05)
        yield process, psutil.Process(process.pid).children()
        process.kill()


def assert_gone(workers):
    _, alive = psutil.wait_procs(workers, timeout=10)
    assert workers and all(worker.status() == psutil.STATUS_ZOMBIE for worker in alive)


def slopes(folder):
    return dentspec.open_fit(folder).idata["posterior"]["score.x"].values


def test_a_rival_is_refused_and_a_killed_fit_goes_on(endless, command, tmp_path, capsys):
    process, workers = endless
    assert main([*command, "--overwrite"]) == 2
    assert "another dentspec is writing to" in capsys.readouterr().err
    process.kill()
    process.wait()
    assert_gone(workers)
    assert main(command) == 2
    assert "go on with it with --resume" in capsys.readouterr().err
    assert main([*command, "--resume"]) == 0
    assert dentspec.open_fit(tmp_path / "fit").settings.seed == 7
    assert sorted(path.name for path in (tmp_path / "fit").glob("*[.-]*") if "unfinished" in path.name) == []


def test_a_killed_worker_ends_the_fit_with_its_draws_saved(endless):
    process, workers = endless
    workers[0].send_signal(signal.SIGKILL)
    said = process.stderr.read()
    assert process.wait() == 2 and "Traceback" not in said
    assert "a sampling process was killed" in said and "--resume goes on" in said
    assert_gone(workers)


@pytest.mark.parametrize("engine", ["jags", "nuts"])
def test_an_unconverged_fit_is_extended_and_keeps_its_draws(command, tmp_path, engine):
    command += ["--engine", engine, "--chains", "2", "--warmup", "60"]
    assert main([*command, "--draws", "30"]) == 3
    first = slopes(tmp_path / "fit")
    assert main([*command, "--draws", "70", "--resume"]) == 3
    whole = slopes(tmp_path / "fit")
    np.testing.assert_array_equal(whole[:, :30], first)
    assert whole.shape == (2, 70) and not np.isin(whole[:, 30:], first).any()
    assert len(dentspec.open_fit(tmp_path / "fit").joint) == 140


def test_chains_go_on_from_where_they_were(tmp_path):
    """Two coefficients of one column make a ridge, along which the textbook form moves very slowly."""
    model = dentspec.parse("let again = x\nscore ~ normal(x + again)\nprior score.coefficients ~ normal(0, 100)")
    options = {"plain": True, "random_seed": 1, "checkpoint": tmp_path / "saved"}
    model.fit(models.table(), draws=4000, warmup=0, ess=10**6, **options)
    drawn = model.fit(models.table(), draws=4010, warmup=0, **options).idata["posterior"]["score.x"].values
    assert abs(drawn[:, 4000] - drawn[:, 3999]).max() < 0.5 < abs(drawn[:, 3999] - drawn[:, 0]).max()


def test_only_the_same_fit_is_resumed(command, tmp_path, capsys):
    assert main([*command, "--draws", "10"]) == 3
    before = slopes(tmp_path / "fit")
    assert main([*command, "--resume", "--chains", "2"]) == 2
    assert "has chains = 4, not 2" in capsys.readouterr().err
    assert main([*command, "--resume", "--draws", "9"]) == 2
    assert "has made 10 draws a chain, more than 9" in capsys.readouterr().err
    models.table(seed=1).to_csv(tmp_path / "d.csv", index=False)
    assert main([*command, "--resume"]) == 2
    assert "not those of the unfinished fit" in capsys.readouterr().err
    (tmp_path / "fit" / CHECKPOINT).write_bytes((tmp_path / "fit" / CHECKPOINT).read_bytes()[:900])
    assert main([*command, "--resume"]) == 2
    assert "it is damaged" in capsys.readouterr().err
    np.testing.assert_array_equal(slopes(tmp_path / "fit"), before)


def test_a_full_disk_keeps_the_earlier_fit_and_prints_the_new_summary(command, tmp_path, capsys, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    assert main([*command, "--draws", "10"]) == 3
    before = {path: path.read_bytes() for path in (tmp_path / "fit").rglob("*") if path.is_file()}
    capsys.readouterr()
    monkeypatch.setattr(os, "fsync", full)
    assert main([*command, "--draws", "20", "--overwrite"]) == 2
    printed = capsys.readouterr()
    assert "No space left on device" in printed.err and "score.x" in printed.out
    assert {path: path.read_bytes() for path in (tmp_path / "fit").rglob("*") if path.is_file()} == before


def test_a_folder_that_cannot_be_made_is_found_before_the_spec_is_read(tmp_path, capsys):
    (tmp_path / "file").touch()
    assert main(["fit", "absent.dspec", "--out", str(tmp_path / "file" / "fit")]) == 2
    assert "is not a folder" in capsys.readouterr().err
    assert main(["fit", "absent.dspec", "--out", str(tmp_path / "new" / "fit")]) == 2
    assert [path.name for path in tmp_path.iterdir()] == ["file"]
