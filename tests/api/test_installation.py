"""The package as users get it: from a wheel, from a git URL, and on a platform that has no pyjags."""

import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.installation

PROJECT = Path(__file__).parents[2]


def run(*words, cwd):
    done = subprocess.run([str(word) for word in words], cwd=cwd, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done


def install(folder, requirement):
    run("uv", "venv", "--python", sys.executable, "env", cwd=folder)
    run("uv", "pip", "install", "--python", "env", requirement, cwd=folder)
    run(folder / "env/bin/dentspec", "examples", "examples", cwd=folder)


def fit(folder, out):
    return run(folder / "env/bin/dentspec", "fit", "examples/arrest.dspec", "--out", out, "--seed", 1, cwd=folder)


def test_from_a_wheel_with_and_without_pyjags(tmp_path):
    run("uv", "build", "--wheel", "--out-dir", tmp_path, cwd=PROJECT)
    install(tmp_path, next(tmp_path.glob("*.whl")))
    assert "engine jags" in fit(tmp_path, "with").stdout
    run("uv", "pip", "uninstall", "--python", "env", "pyjags", cwd=tmp_path)
    assert (
        "dweib"
        in run(tmp_path / "env/bin/dentspec", "compile", "examples/arrest.dspec", "--plain", cwd=tmp_path).stdout
    )
    without = fit(tmp_path, "without")
    assert "pyjags is not installed" in without.stderr
    assert "engine nuts" in without.stdout


def test_from_a_git_url(tmp_path):
    install(tmp_path, f"git+{PROJECT.as_uri()}")
    assert "Converged" in fit(tmp_path, "fit").stdout
