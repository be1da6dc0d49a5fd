"""How a table is laid out does not change the log density."""

import jax
import numpy as np
import pytest
from support.models import SPECS, bound, table

from dentspec.evaluate.density import scope_at
from dentspec.evaluate.tensor import ordered
from dentspec.evaluate.terms import density_inputs, term
from dentspec.graph.nodes import Deterministic
from dentspec.lower.program import lower
from dentspec.model.choices import Plan
from dentspec.plan.discrete import summed_out

MODELS = {
    name: SPECS[name]
    for name in (
        *("binomial", "weibull, censored, nested", "categorical", "crossed groups", "correlated slopes"),
        *("rate formulas", "misclassified in weibull", "imputed", "pseudo-likelihood", "dirichlet process"),
    )
} | {
    "exact likelihood": "teeth tooth numbered fdi\nneighbors same = surfaces(tooth, surface, within = child)\n"
    "neighbors touch = contacts(tooth, surface, within = child)\n"
    "also ~ bernoulli(x + (1 | child) + neighbors(same) + neighbors(touch))"
}


def shuffled_rows(frame, rng):
    order = rng.permutation(len(frame))
    return frame.iloc[order], {"row": {str(new + 1): str(old + 1) for new, old in enumerate(order)}}


def renamed_identifiers(frame, rng):
    children = [f"{'0' * (k % 3)}7" if k < 3 else str(10**17 + k) for k in rng.permutation(frame.child.nunique())]
    names = {"child": children, "school": list(rng.permutation(["Zürich", "b 10", "b 9"]))}
    renamed = frame.assign(**{column: np.array(labels)[frame[column]] for column, labels in names.items()})
    return renamed, {column: {new: str(old) for old, new in enumerate(labels)} for column, labels in names.items()}


def shuffled_columns(frame, rng):
    return frame[rng.permutation(frame.columns)], {}


def program(text, frame):
    """With equal rows merged and terms hoisted, as in a fit, but with each effect sampled as it is reported."""
    model = bound(text, frame)
    summed = summed_out(model, must=True, planned=True, data="used")
    return lower(model, Plan(integrates=True, hoists=True, merges=True, conjugate=False, summed=summed))


@jax.enable_x64()
def log_density(graph, point):
    scope = scope_at(graph, point, density_inputs(graph))
    statements = [node for node in graph.nodes if not isinstance(node, Deterministic)]
    return sum(float(np.sum(scope(term(node)).spread(ordered(node.plates)))) for node in statements)


def places(output, original_names):
    """Each unit's position, under the identifiers that it had before the change."""
    keys = [[original_names.get(column, {}).get(x, x) for x in labels] for column, labels in output.keys.items()]
    return dict(zip(zip(*keys, strict=True), output.positions, strict=True))


@pytest.mark.parametrize("name", MODELS)
def test_the_log_density_is_the_same(name):
    rng, frame = np.random.default_rng(1), table()
    original = program(MODELS[name], frame)
    point = original.starts(rng)
    expected = log_density(original.graph, point)
    assert np.isfinite(expected)
    for change in (shuffled_rows, renamed_identifiers, shuffled_columns) * 2:
        changed_frame, original_names = change(frame, rng)
        changed, moved = program(MODELS[name], changed_frame), {node: values.copy() for node, values in point.items()}
        for before, after in zip(original.unit_outputs, changed.unit_outputs, strict=True):
            for node in point.keys() & {before.node, f"log_{before.node}"} if before.keys else ():
                old = places(before, {})
                for unit, position in places(after, original_names).items():
                    moved[node][position] = point[node][old[unit]]
        assert log_density(changed.graph, moved) == pytest.approx(expected, rel=1e-10), change.__name__
