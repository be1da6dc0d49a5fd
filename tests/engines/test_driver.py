import os
import signal
import subprocess
import sys

import numpy as np
import pytest
from engine_doubles import Scripted, scripted

from dentspec.engines import jags, progress, workers
from dentspec.engines.run import sample, sample_pooled, warm_up
from dentspec.engines.settings import Settings
from dentspec.errors import DentspecError
from dentspec.results.verdict import verdict


@pytest.fixture(autouse=True)
def started(monkeypatch):
    """The workers that a test starts, none of which may outlive it."""
    processes, popen = [], subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda *a, **k: processes.append(popen(*a, **k)) or processes[-1])
    monkeypatch.setattr(workers, "usable_cores", lambda: 1)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield processes
    signal.signal(signal.SIGINT, previous)
    assert all(process.returncode is not None for process in processes)


def test_a_slow_transient_is_discarded(monkeypatch):
    run = sample(scripted(monkeypatch, transient=3000), "jags", Settings(seed=1))
    assert run.converged
    assert run.draws.warmup > 1500
    assert run.draws.outputs.std() < 8  # it is about 40 in the transient


def test_given_lengths_are_obeyed_and_still_judged(monkeypatch):
    program = scripted(monkeypatch, counts=True)
    run = sample(program, "jags", Settings(seed=1, chains=3, warmup=7, draws=20_001))
    np.testing.assert_array_equal(run.draws.outputs[:, :, 0], np.tile(np.arange(20_001), (3, 1)))
    assert run.draws.warmup == 7
    assert "The chains disagree (R-hat above 1.01) for x" in verdict(run, program)


def test_a_run_that_never_converges_is_thinned_and_kept_at_the_time_limit(monkeypatch):
    program = scripted(monkeypatch, counts=True)
    run = sample(program, "jags", Settings(seed=1, max_time=4, warmup=0))
    draws = run.draws.outputs[:, :, 0]
    assert run.draws.thin > 1
    assert 8192 <= draws.shape[1] <= 16384
    np.testing.assert_array_equal(draws, np.tile(np.arange(draws.shape[1]) * run.draws.thin, (4, 1)))
    assert not run.converged
    assert "time limit of 4 s" in verdict(run, program)


def test_ctrl_c_keeps_the_draws_so_far(monkeypatch):
    program = scripted(monkeypatch, fate="interrupt")
    run = sample(program, "jags", Settings(seed=1))
    assert run.draws.outputs.shape[0] == 4
    assert run.draws.outputs.shape[1] >= 50
    assert not run.converged
    assert "interrupted" in verdict(run, program)


def test_a_run_that_diverges_is_made_again_more_carefully(monkeypatch):
    program = scripted(monkeypatch)
    monkeypatch.setattr(jags, "sampler", lambda task: Scripted(diverges_at=-1 if task.attempt else 17))
    assert sample(program, "jags", Settings(seed=1)).converged
    assert not sample(program, "jags", Settings(seed=1, draws=1000)).converged


def test_a_divergence_is_non_convergence(monkeypatch):
    program = scripted(monkeypatch, diverges_at=17)
    run = sample(program, "jags", Settings(seed=1))
    assert run.ending == "finished"
    assert not run.converged
    assert run.draws.stats["diverging"][:, 17].all()
    assert "4 divergences" in verdict(run, program)


@pytest.mark.parametrize(
    ("script", "max_time", "message"),
    [
        ({"compile_seconds": 600}, 0.5, "time limit of 0.5 s ran out"),
        ({"compile_seconds": 600, "fate": "interrupt"}, 600, "interrupted before"),
        ({"fate": "killed"}, 600, "was killed"),
        ({"fate": "bug"}, 600, "ZeroDivisionError: the engine's own fault"),
    ],
)
def test_a_run_without_a_result_says_why(monkeypatch, script, max_time, message):
    with pytest.raises(DentspecError, match=message):
        sample(scripted(monkeypatch, **script), "jags", Settings(seed=1, max_time=max_time))


def test_impossible_requests_are_refused_at_once(monkeypatch, started):
    with pytest.raises(DentspecError, match="did you mean `nuts`"):
        sample(scripted(monkeypatch), "nut", Settings())
    with pytest.raises(DentspecError, match="fewer draws"):
        sample(scripted(monkeypatch), "jags", Settings(draws=10**9))
    assert not started


def test_workers_started_early_are_the_ones_used(monkeypatch, started):
    monkeypatch.setattr(workers, "usable_cores", lambda: 3)
    warm_up("jags")
    assert len(started) == 3
    assert sample(scripted(monkeypatch), "jags", Settings(seed=1, chains=2)).converged
    assert len(started) == 3


@pytest.mark.parametrize(("terminal", "start"), [(True, "\r"), (False, "sampling: ")])
def test_progress_gives_the_time_left_on_standard_error(monkeypatch, capsys, terminal, start):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    monkeypatch.setattr(progress, "_FIRST_LINE_SECONDS", 0)
    monkeypatch.setattr(progress, "_LINE_SECONDS", 0.1)
    sample(scripted(monkeypatch, sweep_seconds=0.001), "jags", Settings(seed=1, draws=150, progress=True))
    out, err = capsys.readouterr()
    assert not out
    assert err.startswith(start)
    assert " left" in err
    assert ("\r" in err) == terminal


def test_a_worker_exits_when_its_pipe_closes():
    command = [sys.executable, "-m", "dentspec.engines.worker", "jags"]
    assert subprocess.run(command, input=b"", timeout=60, check=False).returncode == 0


def test_a_script_needs_no_main_guard_and_files_in_its_folder_are_not_imported(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "numpy.py").write_text("raise SystemExit('the wrong numpy')")
    (tmp_path / "script.py").write_text(
        "import sys, engine_programs\n"
        "from dentspec.engines.run import Settings, sample\n"
        "run = sample(engine_programs.groups(), 'jags', Settings(seed=1))\n"
        "print(run.converged, {'pyjags', 'arviz', 'jax', 'scipy'} & set(sys.modules))\n"
    )
    env = os.environ | {"PYTHONPATH": os.pathsep.join(filter(os.path.isabs, sys.path))}
    said = subprocess.check_output([sys.executable, tmp_path / "script.py"], cwd=tmp_path / "data", env=env, text=True)
    assert said == "True set()\n"


def test_an_interrupted_pool_holds_the_whole_fits_and_says_so(monkeypatch):
    program, scripts = scripted(monkeypatch), iter([Scripted(), Scripted(), Scripted(fate="interrupt")])
    monkeypatch.setattr(jags, "sampler", lambda task: next(scripts))
    run = sample_pooled([program] * 5, "jags", Settings(seed=1, draws=300))
    first, second = np.split(run.draws.outputs, 2, axis=1)
    assert first.shape == (4, 300, 1)
    assert not np.isin(first, second).any()  # each fit has seeds of its own
    assert not run.converged
    assert "only 2 of the 5 fits" in verdict(run, program)
