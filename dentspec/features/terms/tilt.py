"""For a Gibbs sampler: the normals behind binary outcomes' effects, sampled less what the outcomes say of them.

A larger sd pulls each unit's normals further towards its own 0s and 1s, and a Gibbs update of the sd cannot do that.
Here the pull is built in, by treating each outcome as a normal reading of its effect. The prior of what is sampled
undoes it, so any readings give the same posterior.
"""

from collections.abc import Sequence

import numpy as np

from dentspec.graph.builder import Part
from dentspec.graph.expr import ZERO, Const, Expr, Plate, Position, Reduce, Ref, call, law, total
from dentspec.graph.starts import Start
from dentspec.model.choices import Form
from dentspec.model.lowering import Loop

type Matrix = Sequence[Sequence[Expr]]


def tilted(units: Loop, name: str, loadings: Matrix, widths: Sequence[Expr], forms: Sequence[Form]) -> list[Expr]:
    """Each outcome's effect. `widths` are the sds of effect and noise together, the units of the forms' readings."""
    build, each = units.build, range(len(forms))
    j, k = units.plate, Plate("k", len(forms))
    readings = build.array(f"reading_{name}", np.column_stack([form.estimate for form in forms]))

    def matrix(wish: str, rows: Matrix) -> list[list[Ref]]:
        array = Ref(build.name(f"{wish}_{name}"))
        return [[build.set(array.at(Position(a), Position(b)), rows[a][b]) for b in each] for a in each]

    def times(row: Sequence[Ref], values: Ref) -> Expr:
        return Reduce("sum", row[0].at(row[0].indices[0], k) * values.at(j, k), k)

    heading = f"How far each {name}'s outcomes pull its normals; the normals' priors undo this, so nothing changes"
    with build.section(Part.PRIORS, heading):
        # These are normals by outcomes.
        share = matrix("share", [[loadings[b][a] / widths[b] for b in each] for a in each])
        noise = [round(1 / float(np.mean(form.information)), 2) for form in forms]
        weight = matrix("weight", [[share[a][b] / (noise[b] - share[a][b] ** 2) for b in each] for a in each])
        spread = [
            build.define(f"spread{a + 1}_{name}", (), call("sqrt", 1 + total(weight[a][b] * share[a][b] for b in each)))
            for a in each
        ]
        undone = matrix("undone", [[-weight[a][b] / spread[a] for b in each] for a in each])
        # And these are outcomes by normals.
        free = matrix("free", [[loadings[b][a] / spread[a] for a in each] for b in each])
        pull = matrix("pull", [[-total(free[b][a] * undone[a][c] for a in each) for c in each] for b in each])
    normals = Ref(build.name(f"z_{name}"))
    for a in each:
        prior = law("normal", times(undone[a], readings), spread[a])
        build.draw(normals.at(j, Position(a)), prior, Start(ZERO, Const(1.5)))
    return [times(pull[b], readings) + times(free[b], normals) for b in each]
