"""The whole graph: the likelihood, the effects and priors that it needs, and what a fit keeps."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from dentspec.arrays import constant_within
from dentspec.data.columns import Level
from dentspec.errors import DentspecError
from dentspec.graph.program import Output, Pointwise, Program
from dentspec.graph.rewrite import refs
from dentspec.lower import likelihood, sum_out
from dentspec.lower.decorrelate import decorrelate
from dentspec.lower.ease import ease_sds
from dentspec.lower.merge import merge_equal_rows
from dentspec.lower.ranges import with_faster_rows
from dentspec.model.choices import Plan
from dentspec.model.clusters import clusters
from dentspec.model.lowering import Lowering
from dentspec.model.model import BoundModel


def lower(model: BoundModel, plan: Plan) -> Program:
    build = _write(model, plan)
    if not plan.rearranges:
        return _finish(model, build)
    if _gains_from_decorrelation(model, plan):
        sds = refs(group.sd.value(build) for predictor in model.predictors for group in predictor.groups)
        decorrelate(build, held={*build.cut, *(sd.name for sd in sds)})
    return with_faster_rows(_finish(model, build))


def _gains_from_decorrelation(model: BoundModel, plan: Plan) -> bool:
    """glm samples coefficients in one block already, and a rough fit cannot stand in for a latent variable."""
    sampled = (variable for variable in model.variables if variable.needed and variable not in plan.summed)
    return not plan.use_glm and all(variable.known.mean() > 0.5 for variable in sampled)


def _write(model: BoundModel, plan: Plan) -> Lowering:
    build = Lowering(plan)
    if plan.data == "ignored":
        _require_proper_priors(model)
    elif plan.data == "drawn":
        for variable in model.variables:
            likelihood.report_values(build, variable)
    else:
        summed = clusters(model.variables, plan.summed)
        for variable in model.variables:
            cluster = next((cluster for cluster in summed if variable in cluster.members), None)
            if cluster is None:
                likelihood.write(build, variable)
            elif variable is cluster.members[-1]:
                sum_out.write(build, cluster)
            if plan.data == "used":
                variable.family.lower_extras(build)
    for predictor in model.predictors:
        for term in predictor.terms:
            term.declare(build)
    for quantity in model.quantities:
        quantity.element(build)
    ease_sds(build, (group for predictor in model.predictors for group in predictor.groups if group in plan.eased))
    if plan.merges:
        merge_equal_rows(build)
    return build


def _finish(model: BoundModel, build: Lowering) -> Program:
    plan = build.plan
    outputs = [Output(q.base, q.label, q.element(build), q.dimension, q.indicator) for q in model.quantities]
    form = "its priors alone" if plan.data == "ignored" else "arranged to mix well" if plan.hoists else "textbook form"
    pointwise = _pointwise(model, build) if plan.data == "pointwise" else None
    program = build.finish(
        f"{Path(model.spec.name).name}, compiled by dentspec: {form}", outputs, build.unit_outputs, pointwise
    )
    named = build.final_names
    supplied = {name: replace(element, name=named[element.name]) for name, element in build.supplied.items()}
    return replace(program, use_glm=plan.use_glm, cut=tuple(named[name] for name in build.cut), supplied=supplied)


def _pointwise(model: BoundModel, build: Lowering) -> Pointwise:
    """The unit is the finest level that holds each variable's own units whole."""
    candidates: list[Level] = [model.data.row_level(), *(v.level for v in model.variables), *model.levels]
    whole = [v.family.joint_units() for v in model.variables if v.informed or v in build.plan.summed]
    for level in sorted(candidates, key=lambda level: -level.size):
        if all(constant_within(level.codes, codes) for codes in whole):
            units = {name: np.where(rows < 0, -1, level.codes[rows]) for name, rows in build.likelihood.items()}
            return Pointwise(level.name, level.size, units)
    raise DentspecError("the variables are recorded at crossed levels, so no one unit has a likelihood of its own")


def _require_proper_priors(model: BoundModel) -> None:
    for parameter in model.parameters:
        for _, name, prior in parameter.elements():
            if prior.name == "flat" and np.isinf(parameter.support[1]):
                raise DentspecError(f"`{name}` has a flat prior, which cannot be sampled without data", prior.span)
