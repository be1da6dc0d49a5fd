"""The effects of several binary outcomes, from one normal for their mean and others for their contrasts.

Under a Cholesky factor a change of correlation falls wholly on the last outcome, whose rows then hold it back. Here it
is spread over all of them. The factor is only rotated, and independent standard normals are the same after a rotation.
"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from dentspec.arrays import Floats
from dentspec.features.terms.correlation import Correlation
from dentspec.features.terms.tilt import tilted
from dentspec.graph.builder import Part
from dentspec.graph.expr import ZERO, Const, Expr, Ref, call, law, total
from dentspec.graph.starts import Start
from dentspec.model.lowering import Lowering
from dentspec.model.predictor import Predictor
from dentspec.model.stretch import ATTENUATION
from dentspec.model.terms import GroupTerm

_MOST_EFFECTS = 4  # the code to compile grows with the cube of their number
_FEWEST_UNITS = 1000  # for NUTS; with fewer, the rotation is a large part of each gradient's cost


def applies(build: Lowering, groups: Sequence[GroupTerm]) -> bool:
    forms = [build.plan.forms[group] for group in groups if group in build.plan.stretching]
    weak = sum(form.kind == "scaled" and bool(np.all(form.information)) for form in forms)
    pays = build.plan.conjugate or groups[0].level.size >= _FEWEST_UNITS
    return pays and 1 < weak == len(groups) <= _MOST_EFFECTS


def effect(build: Lowering, groups: Sequence[GroupTerm], correlation: Correlation, row: int, of: Predictor) -> Ref:
    """The effect of the group in one row of the correlation matrix, which is a term `of` that predictor."""
    units, name = build.units(groups[row].level), groups[row].name

    def declare() -> list[Expr]:
        with build.section(Part.PRIORS, f"The Cholesky factor of each {name}'s effects, rotated"):
            loadings = _loadings(build, groups, correlation)
        if build.plan.conjugate:
            noise = round(of.scale.spread**2 / ATTENUATION, 2)
            widths = [call("sqrt", noise + group.sd.value(build) ** 2) for group in groups]
            return tilted(units, name, loadings, widths, [build.plan.forms[group] for group in groups])
        start, wishes = Start(ZERO, Const(1.5)), (f"z{k + 1}_{name}" for k in range(len(groups)))
        normals = [build.draw(units.target(wish), law("normal", 0, 1), start) for wish in wishes]
        return [total(a * z for a, z in zip(row, normals, strict=True)) for row in loadings]

    heading = f"Each {name}'s effects: made from their mean and contrasts, which lets the correlations move"
    with build.section(Part.UNITS, heading):
        value = build.once((correlation, "rotated"), declare)[row]
        return build.set(units.target(f"{of.owner}.{of.prefix}effect_{name}"), value)


def _loadings(build: Lowering, groups: Sequence[GroupTerm], correlation: Correlation) -> list[list[Expr]]:
    """A root of the covariance. The mean loads on the first normal alone, and the contrasts about symmetrically."""
    size = len(groups)
    root = [
        [group.sd.value(build) * correlation.root(build, row, k) if k <= row else ZERO for k in range(size)]
        for row, group in enumerate(groups)
    ]
    axes = _mean_and_contrasts(size)

    def along(axis: int, column: int) -> Expr:
        return total(float(weight) * row[column] for weight, row in zip(axes[axis], root, strict=True))

    for a, b in combinations(range(size), 2):
        turn = f"turn{a + 1}{b + 1}"
        x, y = (along(0, 0), along(0, b)) if a == 0 else (along(a, a) + along(b, b), along(a, b) - along(b, a))
        length = build.define(f"{turn}_length", (), call("sqrt", x**2 + y**2))
        cos, sin = build.define(f"{turn}_cos", (), x / length), build.define(f"{turn}_sin", (), y / length)
        for number, row in enumerate(root, 1):
            for k, value in ((a, cos * row[a] + sin * row[b]), (b, cos * row[b] - sin * row[a])):
                row[k] = build.define(f"{turn}_root{number}{k + 1}", (), value)
    return root


def _mean_and_contrasts(size: int) -> Floats:
    """Helmert's orthonormal rows, with a determinant of 1. They only choose the angles, so they may be rounded."""
    rows = np.tril(-np.ones((size, size)), -1) + np.diag(np.arange(size))
    rows[0] = 1
    return np.asarray(np.round(rows / np.linalg.norm(rows, axis=1, keepdims=True), 3))
