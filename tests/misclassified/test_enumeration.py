"""Summed-out likelihoods and per-unit probabilities, against a sum over every way to fill in the blanks."""

from itertools import product
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, gammaln, log_softmax, logsumexp

import dentspec
from dentspec.engines.units import read_units
from dentspec.evaluate.density import log_density, scope_at
from dentspec.evaluate.terms import term
from dentspec.graph.expr import Ref
from dentspec.graph.nodes import Stochastic
from dentspec.results.units import unit_tables

BINARY, DIETS = (0.0, 1.0), ("high", "low", "mid")


def mouths():
    """Eight children with two teeth of two surfaces. Names that end in `_c` or `_t` are per child or tooth."""
    rng = np.random.default_rng(3)
    t = pd.DataFrame(product(range(1, 9), (1, 2), (1, 2)), columns=["child", "tooth", "surface"])
    units = {"": np.arange(32), "_t": np.arange(32) // 2, "_c": np.arange(32) // 4}
    for suffix, unit in units.items():
        size = unit.max() + 1

        def gaps(values, share, unit=unit, size=size):
            return pd.Series(values).mask(rng.permutation(size) < share * size).to_numpy()[unit]

        t[f"z{suffix}"] = rng.normal(size=size).round(1)[unit]
        t[f"dose{suffix}"] = gaps(rng.lognormal(size=size), 0.3)
        t[f"diet{suffix}"] = gaps(np.resize(DIETS, size), 0.2)
        for name, share in (("w", 0.2), ("v", 0.2), ("gold", 0.6), ("smoke", 0.3)):
            t[name + suffix] = gaps(np.resize(BINARY, size)[rng.permutation(size)], share)
    return t.assign(y=rng.poisson(2, 32), examiner=np.resize(["A", "B", "B"], 32), girl=rng.integers(0, 2, 32))


def bern(y, logit):
    return np.nan_to_num(y * logit - np.logaddexp(0, logit))


def read(w, x, sensitivity, specificity):
    positive = np.where(x == 1, sensitivity, 1 - specificity)
    return np.where(np.isnan(w), 0, np.log(np.where(w == 1, positive, 1 - positive)))


def plain(t, p, name, truth):
    return read(getattr(t, name), truth, p[f"{name}.sensitivity"], p[f"{name}.specificity"])


def poisson(y, log_mean):
    return y * log_mean - np.exp(log_mean) - gammaln(y + 1)


def normal(y, mean, sd):
    return -(((y - mean) / sd) ** 2) / 2 - np.log(sd * np.sqrt(2 * np.pi))


def between(left, shape, rate):
    return np.log(np.exp(-rate * left**shape) - np.exp(-rate * (left + 1) ** shape))


def linear(t, p, owner, *covariates):
    return p[f"{owner}.Intercept"] + sum(p[f"{owner}.{name}"] * getattr(t, name) for name in covariates)


def each(p, name, labels):
    return np.array([p.get(f"{name}[{label}]", 0.0) for label in labels])


def diet(t, p, name, covariate):
    values = getattr(t, name)
    logits = [p.get(f"{name}[{d}].Intercept", 0) + p.get(f"{name}[{d}].{covariate}", 0) * t.z_c for d in DIETS]
    return log_softmax(logits, axis=0)[[DIETS.index(value) for value in values], np.arange(len(values))]


# Each gives the spec, the discrete unknowns, and the log-likelihood by row: a child's term is a quarter of each row's.
CASES = {
    "two readings, an interaction and a group slope": (
        """y ~ poisson(x*z + (1 + x || child))
        latent x ~ bernoulli(z)
        w ~ misclassified(x)
        v ~ misclassified(x, by = examiner)""",
        ["x"],
        lambda t, p: (
            poisson(
                t.y,
                p["y.Intercept"] + p["y.z"] * t.z + t.effect["y.effect(child)"]
                + t.x * (p["y.x"] + p["y.x:z"] * t.z + t.effect["y.effect(child, x)"]),
            )
            + bern(t.x, p["x.Intercept"] + p["x.z"] * t.z)
            + plain(t, p, "w", t.x)
            + read(t.v, t.x, each(p, "v.sensitivity", t.examiner), each(p, "v.specificity", t.examiner))
        ),
    ),
    "a partly observed outcome with formulas for its rates": (
        """gold ~ bernoulli(z, per = row)
        w ~ misclassified(gold, sensitivity = girl + (1 | child), specificity = z)""",
        ["gold"],
        lambda t, p: (
            bern(t.gold, p["gold.Intercept"] + p["gold.z"] * t.z)
            + read(
                t.w,
                t.gold,
                expit(
                    p["w.sensitivity.Intercept"] + p["w.sensitivity.girl"] * t.girl
                    + t.effect["w.sensitivity.effect(child)"]
                ),
                expit(p["w.specificity.Intercept"] + p["w.specificity.z"] * t.z),
            )
        ),
    ),
    "unknowns at three nested levels": (
        """y ~ poisson(gold_t:smoke + x_c)
        latent x_c ~ bernoulli(z_c, per = child)
        w_c ~ misclassified(x_c, per = child)
        w ~ misclassified(x_c)
        gold_t ~ bernoulli(x_c, per = tooth)
        v ~ misclassified(gold_t)
        smoke ~ bernoulli(gold_t)""",
        ["x_c", "gold_t", "smoke"],
        lambda t, p: (
            poisson(t.y, p["y.Intercept"] + p["y.gold_t:smoke"] * t.gold_t * t.smoke + p["y.x_c"] * t.x_c)
            + (bern(t.x_c, p["x_c.Intercept"] + p["x_c.z_c"] * t.z_c) + plain(t, p, "w_c", t.x_c)) / 4
            + bern(t.gold_t, p["gold_t.Intercept"] + p["gold_t.x_c"] * t.x_c) / 2
            + bern(t.smoke, p["smoke.Intercept"] + p["smoke.gold_t"] * t.gold_t)
            + plain(t, p, "w", t.x_c)
            + plain(t, p, "v", t.gold_t)
        ),
    ),
    "a misclassified outcome with imputed categories": (
        """gold ~ bernoulli(diet_c*smoke + z_c, per = row)
        w ~ misclassified(gold)
        diet_c ~ categorical(z_c, per = child)
        smoke ~ bernoulli(1)""",
        ["gold", "diet_c", "smoke"],
        lambda t, p: (
            bern(
                t.gold,
                p["gold.Intercept"] + p["gold.z_c"] * t.z_c + each(p, "gold.diet_c", t.diet_c)
                + t.smoke * (p["gold.smoke"] + each(p, "gold.diet_c:smoke", t.diet_c)),
            )
            + plain(t, p, "w", t.gold)
            + diet(t, p, "diet_c", "z_c") / 4
            + bern(t.smoke, p["smoke.Intercept"])
        ),
    ),
    "transforms of continuous gaps, through let": (
        """let squared = dose_c^2
        let both = if(smoke_c and girl, sqrt(squared + 1), 0)
        let sweet = diet == "high"
        y ~ poisson(log(dose_c) + both + sweet + offset(0.1 * squared))
        dose_c ~ lognormal(z_c, per = child)
        smoke_c ~ bernoulli(dose_c, per = child)
        diet ~ categorical(z_c)""",
        ["smoke_c", "diet"],
        lambda t, p: (
            poisson(
                t.y,
                p["y.Intercept"] + p["y.log(dose_c)"] * np.log(t.dose_c) + 0.1 * t.dose_c**2
                + p["y.both"] * t.smoke_c * t.girl * np.hypot(t.dose_c, 1) + p["y.sweet"] * (t.diet == "high"),
            )
            + normal(np.log(t.dose_c), p["dose_c.Intercept"] + p["dose_c.z_c"] * t.z_c, p["dose_c.sigma"]) / 4
            + bern(t.smoke_c, p["smoke_c.Intercept"] + p["smoke_c.dose_c"] * t.dose_c) / 4
            + diet(t, p, "diet", "z_c")
        ),
    ),
    "a continuous gap that depends on a latent state": (
        """y ~ poisson(x*dose)
        latent x ~ bernoulli(1)
        dose ~ normal(x)
        w ~ misclassified(x, sensitivity = dose)
        v ~ misclassified(x)""",
        ["x"],
        lambda t, p: (
            poisson(t.y, p["y.Intercept"] + p["y.x"] * t.x + (p["y.dose"] + p["y.x:dose"] * t.x) * t.dose)
            + bern(t.x, p["x.Intercept"])
            + normal(t.dose, p["dose.Intercept"] + p["dose.x"] * t.x, p["dose.sigma"])
            + read(t.w, t.x, expit(p["w.sensitivity.Intercept"] + p["w.sensitivity.dose"] * t.dose), p["w.specificity"])
            + plain(t, p, "v", t.x)
        ),
    ),
    "impute, at child and row level": (
        """y ~ poisson(smoke + smoke_c + z_c + girl)
        impute smoke, smoke_c""",
        ["smoke", "smoke_c"],
        lambda t, p: (
            poisson(t.y, linear(t, p, "y", "smoke", "smoke_c", "z_c", "girl"))
            + bern(t.smoke, linear(t, p, "smoke", "smoke_c", "z_c", "girl"))
            + bern(t.smoke_c, p["smoke_c.Intercept"] + p["smoke_c.z_c"] * t.z_c) / 4
        ),
    ),
    "an interval-censored time": (
        """let right = y + 1
        time ~ weibull(x + z, between = (y, right))
        latent x ~ bernoulli(1)
        w ~ misclassified(x)
        v ~ misclassified(x)""",
        ["x"],
        lambda t, p: (
            between(t.y, p["time.shape"], np.exp(p["time.Intercept"] + p["time.x"] * t.x + p["time.z"] * t.z))
            + bern(t.x, p["x.Intercept"]) + plain(t, p, "w", t.x) + plain(t, p, "v", t.x)
        ),
    ),
    "merged rows, and a rate fixed at 1": (
        """latent x ~ bernoulli(girl)
        w ~ misclassified(x)
        v ~ misclassified(x)
        prior w.specificity = 1""",
        ["x"],
        lambda t, p: (
            bern(t.x, linear(t, p, "x", "girl")) + read(t.w, t.x, p["w.sensitivity"], 1) + plain(t, p, "v", t.x)
        ),
    ),
}  # fmt: skip


def rows_per_unit(name):
    return {"_c": 4, "_t": 2}.get(name[-2:], 1)


def at_a_point(program, seed):
    """The log-likelihood, the named parameters, and the per-unit tables, at one chain's starting values."""
    graph, point = program.graph, program.starts(np.random.default_rng(seed))
    priors = [node for node in graph.nodes if isinstance(node, Stochastic) and node.target.name not in graph.data]
    nodes = [output.node for output in program.unit_outputs if output.reading == "value"]
    wanted = [*(output.element for output in program.outputs), *map(Ref, nodes), *map(term, priors)]
    scope = scope_at(graph, point, wanted)
    likelihood = log_density(graph, point) - sum(float(np.sum(scope(term(node)).values)) for node in priors)
    values = point | {node: np.asarray(scope.whole(node)) for node in nodes}
    snapshots = {name: np.stack([value, value])[None] for name, value in values.items()}
    parameters = {output.name: float(scope(output.element).values) for output in program.outputs}
    return likelihood, parameters, unit_tables(read_units([(program, snapshots)]))


def enumerated(table, effects, unknowns, joint, parameters):
    """The log-likelihood, and for each unknown and state its probability in each row."""
    total, chances = 0.0, {}
    for child in range(8):
        rows = slice(4 * child, 4 * child + 4)
        t = SimpleNamespace(**{name: column.to_numpy()[rows].copy() for name, column in table.items()})
        t.effect = {name: values[child] for name, values in effects.items()}
        cells = [
            (name, slice(first, first + rows_per_unit(name)))
            for name in unknowns
            for first in range(0, 4, rows_per_unit(name))
            if pd.isna(getattr(t, name)[first])
        ]
        logs, filled = [], []
        for states in product(*(DIETS if name.startswith("diet") else BINARY for name, _ in cells)):
            for (name, cell), state in zip(cells, states, strict=True):
                getattr(t, name)[cell] = state
            with np.errstate(divide="ignore"):
                logs.append(joint(t, parameters).sum())
            filled.append({name: getattr(t, name).copy() for name in unknowns})
        total += logsumexp(logs)
        for name in unknowns:
            for state in DIETS if name.startswith("diet") else [1.0]:
                share = np.exp(log_softmax(logs)) @ np.array([one[name] == state for one in filled])
                chances.setdefault((name, state), []).extend(share)
    return total, chances


def by_row(units, name, statistic):
    size = rows_per_unit(name.partition("[")[0])
    return units[{4: "child", 2: "tooth", 1: "row"}[size]][f"{name}.{statistic}"].repeat(size).to_numpy()


@pytest.mark.parametrize("case", CASES)
def test_the_sum_over_states_and_bayes_rule(case):
    text, unknowns, joint = CASES[case]
    program, gaps = dentspec.parse(f"levels child > tooth\n{text}").program(mouths(), engine="nuts"), []
    for seed in (1, 2):
        table = mouths()
        likelihood, parameters, units = at_a_point(program, seed)
        for name in ("dose", "dose_c"):
            if f"{name}.sigma" in parameters:
                imputed = by_row(units, name, "mean")
                np.testing.assert_allclose(imputed[table[name].notna()], table[name].dropna())
                table[name] = imputed
        table = table.assign(**{name: np.nan for name in unknowns if name not in table})
        effects = {name.removesuffix(".mean"): column for name, column in units.get("child", {}).items()}
        expected, chances = enumerated(table, effects, unknowns, joint, parameters)
        gaps.append(likelihood - expected)
        for (name, state), chance in chances.items():
            found = by_row(units, name if state == 1 else f"{name}[{state}]", "probability")
            np.testing.assert_allclose(found, chance, atol=1e-7)
    # Merging equal rows changes the log density by a constant.
    assert gaps[0] == pytest.approx(gaps[1], abs=1e-7)


def test_a_validation_table_shares_units_and_categories_with_the_main_one(tmp_path):
    main = mouths()
    checked = main.assign(child=main.child + 4, examiner=np.resize(["C", "B"], 32), benchmark=main.smoke)
    checked.to_csv(file := tmp_path / "checked.csv")
    text = f"""latent x ~ bernoulli(z)
        w ~ misclassified(x, validation = "{file.as_posix()}", truth = benchmark, by = examiner,
                          sensitivity = girl + (1 | child))
        prior w.specificity[A] ~ beta(9, 1)"""
    program, gaps = dentspec.parse(text).program(main, engine="nuts"), []
    for seed in (1, 2):
        likelihood, p, units = at_a_point(program, seed)
        effects = units["child"].set_index("child")["w.sensitivity.effect(child).mean"]

        def reading(t, x, p=p, effects=effects):
            logit = linear(t, p, "w.sensitivity", "girl") + effects[t.child.astype(str)].to_numpy()
            return read(t.w, x, expit(logit), each(p, "w.specificity", t.examiner))

        summed = np.logaddexp(*(bern(x, linear(main, p, "x", "z")) + reading(main, x) for x in BINARY))
        gaps.append(likelihood - summed.sum() - reading(checked, checked.benchmark)[checked.benchmark.notna()].sum())
    assert gaps[0] == pytest.approx(gaps[1], abs=1e-7)
