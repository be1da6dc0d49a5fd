"""The exact autologistic likelihood against enumeration of every state of a mouth."""

from dataclasses import replace

import jax
import numpy as np
import pandas as pd
import pytest
from scipy.special import logsumexp, softmax
from support import mouths, oracles
from support.mouths import BOTH, CASES, SURFACES

import dentspec
from dentspec.errors import DentspecError
from dentspec.evaluate.density import log_density_function, on_points, pointwise_log_likelihood, scope_at
from dentspec.evaluate.states import state_reader
from dentspec.evaluate.terms import density_inputs, total
from dentspec.graph.expr import Ref
from dentspec.graph.nodes import Stochastic
from dentspec.lower.program import lower
from dentspec.plan.planner import plan

pytestmark = pytest.mark.filterwarnings("ignore::dentspec.errors.DentspecWarning")


@pytest.fixture(autouse=True)
def edge_list(tmp_path, monkeypatch):
    pd.DataFrame(mouths.PATH, columns=["a", "b"]).to_csv(tmp_path / "path.csv", index=False)
    monkeypatch.chdir(tmp_path)


class Trial:
    def __init__(self, name, seed=0, engine="nuts", children=None, **choices):
        self.case, self.rng = CASES[name], np.random.default_rng([seed, *name.encode()])
        self.frame = mouths.mouths(self.rng, self.case.parts, children or self.case.children)
        self.model = dentspec.parse(self.case.spec).bind(self.frame)
        # Merged rows would add binomial coefficients.
        self.program = lower(self.model, replace(plan(self.model, engine, **choices), merges=False))
        self.point = self.program.starts(self.rng)

    @jax.enable_x64(True)
    def named(self, point):
        """The parameters, and for each row its group effects and imputed values."""
        outputs, units = self.program.outputs, [u for u in self.program.unit_outputs if u.reading == "value"]
        scope = scope_at(self.program.graph, point, [*(o.element for o in outputs), *(Ref(u.node) for u in units)])
        values = {output.name: float(scope(output.element).values) for output in outputs}
        for unit in units:
            by_key = dict(zip(zip(*unit.keys.values(), strict=True), scope.whole(unit.node), strict=True))
            columns = (self.frame[key.removeprefix("factor(").rstrip(")")].astype(str) for key in unit.keys)
            values[unit.name] = np.array([by_key[key] for key in zip(*columns, strict=True)])
        return values

    def joints(self, point):
        named = self.named(point)
        return [(m, logsumexp(self.case.joint(m, named), axis=0)) for _, m in self.frame.groupby("child")]

    def enumerated(self, point):
        return np.array([logsumexp(joint) for _, joint in self.joints(point)])

    def likelihood(self):
        """Its value and gradient: the log density, less the statements that have unknown elements."""
        graph = self.program.graph
        rest = tuple(n for n in graph.nodes if not (isinstance(n, Stochastic) and n.target.name in self.point))

        def function(point):
            scope = scope_at(graph, point, density_inputs(graph))
            scope.graph = replace(graph, nodes=rest)
            return total(scope, [])

        return on_points(graph, jax.value_and_grad(function))


@pytest.mark.parametrize(
    ("name", "seed", "plain"),
    [(name, 0, False) for name in CASES] + [("corrected", 1, True)],
)
def test_value_and_gradient_equal_enumeration(name, seed, plain):
    trial = Trial(name, seed, plain=plain)
    point, step = trial.point, 1e-6
    value, gradient = trial.likelihood()(point)
    assert value == pytest.approx(trial.enumerated(point).sum(), abs=1e-9)
    for node, values in point.items():
        direction = trial.rng.normal(size=values.shape)
        up, down = (trial.enumerated(point | {node: values + sign * step * direction}).sum() for sign in (1, -1))
        assert np.vdot(np.asarray(gradient[node]), direction) == pytest.approx((up - down) / (2 * step), abs=1e-5), node


@pytest.mark.parametrize("name", ["corrected", "blanks"])
def test_strong_fields_do_not_overflow(name):
    trial = Trial(name, plain=True)
    likelihood = trial.likelihood()
    reach = 1000.0 if name == "corrected" else 60.0  # a recorded state must keep a probability that a double can hold
    for intercept, strength in [(reach, 1), (-reach, 1), (-60, 30), (60, -30), (0, 40)]:
        chosen = {node: strength for node in trial.point if "neighbors" in node}
        chosen |= {node: intercept for node in trial.point if "Intercept" in node}
        point = trial.point | {node: np.array(float(value)) for node, value in chosen.items()}
        value, gradient = likelihood(point)
        assert value == pytest.approx(trial.enumerated(point).sum(), rel=1e-10)
        assert all(np.isfinite(part).all() for part in gradient.values())


@pytest.mark.parametrize("name", ["two_readings", "unknown_parent"])
def test_each_site_has_its_posterior_probability(name):
    trial = Trial(name)
    found, probabilities = {}, state_reader(trial.program)(trial.point)
    for unit in (unit for unit in trial.program.unit_outputs if unit.name in ("t", "y")):
        found |= dict(zip(map(int, unit.keys["row"]), probabilities[unit.node][unit.positions, 1], strict=True))
    assert len(found) == len(trial.frame)
    for mouth, joint in trial.joints(trial.point):
        expected = softmax(joint) @ mouths.states(len(mouth))
        assert [found[row + 1] for row in mouth.index] == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize("name", ["observed", "corrected", "six_sites", "unknown_parent"])
def test_pointwise_log_likelihood_is_per_mouth(name):
    trial = Trial(name, children=60, data="pointwise")
    assert trial.program.pointwise.level == "child"
    assert pointwise_log_likelihood(trial.program, trial.point) == pytest.approx(trial.enumerated(trial.point))


def _agrees_up_to_a_constant(graph, points, theirs):
    """The evaluator leaves out the constants of truncated priors."""
    ours = list(map(log_density_function(graph), points))
    assert np.diff(theirs) == pytest.approx(np.diff(ours), abs=1e-7)


@pytest.mark.parametrize(
    ("name", "engine", "plain"),
    [("corrected", "jags", True), ("corrected", "nuts", False)]
    + [(name, "jags", False) for name in ("two_readings", "centred", "unknown_parent", "six_sites", "adjacent_teeth")],
)
def test_jags_reads_the_same_density(name, engine, plain):
    trial = Trial(name, engine=engine, plain=plain)
    graph, points = trial.program.graph, [trial.point, trial.program.starts(trial.rng)]
    _agrees_up_to_a_constant(graph, points, oracles.jags_log_density(graph, points))


def test_nimble_reads_the_same_density():
    trials = [Trial("corrected", engine="nimble"), Trial("adjacent_teeth", engine="nimble", plain=True)]
    cases = [(trial.program.graph, [trial.point, trial.program.starts(trial.rng)]) for trial in trials]
    for case, theirs in zip(cases, oracles.nimble_log_densities(cases), strict=True):
        _agrees_up_to_a_constant(*case, theirs)


def test_a_lattice_needs_the_pseudo_likelihood():
    row, column = np.indices((4, 4)).reshape(2, -1)
    frame = pd.DataFrame({"r": row, "c": column, "y": row % 2})
    with pytest.raises(DentspecError, match=r"(?s)chains of small blocks.*16 connected sites.*likelihood = pseudo"):
        dentspec.parse("neighbors g = lattice(r, c)\ny ~ bernoulli(neighbors(g))").check(frame)


@pytest.mark.parametrize(("sites", "refused"), [(10, False), (11, True)])
def test_all_pairs_are_exact_up_to_ten_sites(sites, refused):
    frame = pd.DataFrame({"unit": np.repeat([1, 2], sites), "y": np.arange(2 * sites) % 2})
    model = dentspec.parse("neighbors g = all_pairs(within = unit)\ny ~ bernoulli(neighbors(g))")
    if refused:
        with pytest.raises(DentspecError, match=r"(?s)11 sites.*likelihood = pseudo"):
            model.compile(frame)
    else:
        assert "y.forward" in model.compile(frame)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("y ~ bernoulli(neighbors(same, by = factor(part)))", "differs between two neighbors"),
        (f"y ~ bernoulli(plaque + {BOTH})\nplaque ~ bernoulli(1)", "`plaque` can differ between sites"),
    ],
)
def test_refusals_give_their_reason(lines, message):
    with pytest.raises(DentspecError, match=message):
        dentspec.parse(SURFACES + lines).program(mouths.mouths(np.random.default_rng(0)), "nuts")


def test_jags_samples_a_covariate_that_cannot_be_summed_out():
    spec = f"{SURFACES}y ~ bernoulli(plaque + {BOTH})\nplaque ~ bernoulli(1)"
    rng = np.random.default_rng(0)
    program = dentspec.parse(spec).program(mouths.mouths(rng), "jags")
    points = [program.starts(rng), program.starts(rng)]
    assert "plaque" in points[0]
    _agrees_up_to_a_constant(program.graph, points, oracles.jags_log_density(program.graph, points))
