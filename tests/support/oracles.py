"""The real engines as judges of emitted code.

A point has the form of `Program.starts`. A log density includes every normalising constant, those of truncated priors
too, and excludes the constant of the zeros trick.
"""

import csv
import os
import shutil
import subprocess
import tempfile
from dataclasses import replace
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from dentspec.emit.code import emit
from dentspec.emit.evidence import LOG_DENSITY_CEILING
from dentspec.emit.rdump import r_dump
from dentspec.emit.tables import Tables
from dentspec.graph.distributions import DISTRIBUTIONS
from dentspec.graph.expr import Ref, law
from dentspec.graph.nodes import Deterministic, Factor, Stochastic

TIMEOUT_SECONDS = 1800


def require(tool):
    """Skip the test without `tool` ("pyjags", "jags", "rjags" or "nimble"), or fail it where CI is set."""
    if not _is_installed(tool):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{tool} is not installed")


def jags_log_density(graph, points):
    require("pyjags")
    code = emit(graph, "jags")
    _jags_model(code.text, code.data, code.starts(points[0]))  # JAGS must find a sampler for every unknown
    densities = []
    for point in points:
        pinned = emit(_pinned(graph, point), "jags")
        deviance = _jags_model(pinned.text, pinned.data, {}).sample(1, vars=["deviance"])["deviance"]
        densities.append(-0.5 * deviance.item() + _ceilings(graph))
    return densities


def nimble_log_densities(cases):
    """For each (graph, points), the log density at each point. Code that NIMBLE cannot turn into C++ fails."""
    require("nimble")
    with tempfile.TemporaryDirectory() as root:
        folders = [Path(root, str(number)) for number in range(1, len(cases) + 1)]
        for folder, (graph, points) in zip(folders, cases, strict=True):
            code = emit(graph, "nimble")
            files = {f"point{number}.R": r_dump(code.starts(point)) for number, point in enumerate(points, 1)}
            files["constants.R"] = r_dump({name: code.data[name] for name in code.constants})
            files["data.R"] = r_dump({name: code.data[name] for name in code.data.keys() - code.constants})
            write_files(folder, {**files, "model.R": code.text})
        _run([_rscript("nimble"), Path(__file__).with_name("log_densities.R"), str(len(cases))], root)
        return [
            [float(line) + _ceilings(graph) for line in (folder / "densities.txt").read_text().split()]
            for folder, (graph, _) in zip(folders, cases, strict=True)
        ]


def write_files(folder, files):
    folder.mkdir(exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8", newline="")


def run_bundle(folder, runner):
    """{parameter: (mean, sd)} from running a bundle with "jags", "rjags" or "nimble"."""
    require(runner)
    if runner == "jags":
        _run([shutil.which("jags"), "run.jags"], folder)
        return _summary_of_coda(Path(folder))
    _run([_rscript(runner), "run.R"], folder)
    return {row["parameter"]: (float(row["mean"]), float(row["sd"])) for row in _rows(Path(folder, "summary.csv"))}


def _pinned(graph, point):
    """`graph` with its unknowns observed at `point`, so that the deviance includes their priors.

    JAGS merges fixed nodes that differ by under 1e-15, such as two tail probabilities. To keep them apart, continuous
    values are read through a sum with an unknown that is always 0.
    """
    zero = Ref("always.zero")
    nodes, data = [Stochastic(target=zero, law=law("bernoulli", 0), section=graph.nodes[0].section)], dict(graph.data)
    for name, given in point.items():
        values = np.asarray(given)
        is_observed = values < 0 if values.dtype.kind == "i" else np.isnan(values)
        data[name] = data[f"{name}.pinned"] = np.where(is_observed, graph.data.get(name, values), values)
    for node in graph.nodes:
        if isinstance(node, Stochastic) and node.target.name in point and not DISTRIBUTIONS[node.law.name].discrete:
            observed = replace(node.target, name=f"{node.target.name}.pinned")
            nodes.append(replace(node, target=observed))
            nodes.append(Deterministic(target=node.target, value=observed + 1e-300 * zero, section=node.section))
            data.pop(node.target.name, None)
        else:
            nodes.append(node)
    return replace(graph, nodes=tuple(nodes), data=data)


def _jags_model(text, data, starts):
    import pyjags

    def masked(arrays):
        return {name: np.ma.masked_array(values, np.isnan(values)) for name, values in arrays.items()}

    for module in ("basemod", "bugs", "dic"):
        pyjags.load_module(module)
    return pyjags.Model(code=text, data=masked(data), init=masked(starts), chains=1, adapt=0, progress_bar=False)


def _ceilings(graph):
    tables = Tables(graph)
    densities = [node for node in graph.nodes if isinstance(node, Factor) and not node.is_probability]
    return LOG_DENSITY_CEILING * sum(float(tables.evaluate(node.weight, node.plates).sum()) for node in densities)


def _summary_of_coda(folder):
    chains = np.array([np.loadtxt(path, usecols=1, ndmin=1) for path in folder.glob("CODAchain*.txt")])
    index = map(str.split, (folder / "CODAindex.txt").read_text().splitlines())
    draws = {node: chains[:, int(first) - 1 : int(last)] for node, first, last in index}
    summary = {}
    for row in _rows(folder / "key.csv"):
        values = draws[row["node"].replace(" ", "")]
        summary[row["parameter"]] = (float(values.mean()), float(values.std(ddof=1)))
    return summary


def _rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def _rscript(package):
    return shutil.which((package == "nimble" and os.environ.get("DENTSPEC_NIMBLE_RSCRIPT")) or "Rscript")


@cache
def _is_installed(tool):
    if tool == "pyjags":
        return find_spec(tool) is not None
    if tool == "jags":
        return shutil.which(tool) is not None
    probe = [_rscript(tool), "-e", f"quit(status = !nzchar(system.file(package = '{tool}')))"]
    return probe[0] is not None and subprocess.run(probe, capture_output=True, check=False).returncode == 0


def _run(command, folder):
    # A conda R finds its C++ compiler beside itself.
    path = os.pathsep.join([str(Path(command[0]).parent), os.environ["PATH"]])
    done = subprocess.run(
        command,
        cwd=folder,
        env={**os.environ, "PATH": path},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        timeout=TIMEOUT_SECONDS,
        check=False,
    )
    assert done.returncode == 0, done.stdout.decode(errors="replace")[-4000:]
