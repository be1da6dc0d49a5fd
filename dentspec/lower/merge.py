"""Merging rows that contribute the same likelihood, so that an engine computes each once."""

from dataclasses import replace

import numpy as np

from dentspec.arrays import Floats, Ints
from dentspec.graph.expr import Call, Const, Expr, Law, LogDensity, Ref, exp, law, log
from dentspec.graph.nodes import Deterministic, Factor, Node, Stochastic
from dentspec.graph.rewrite import refs, rewrite
from dentspec.model.distinct import Trace, definitions
from dentspec.model.lowering import Lowering

# Merged code is a little harder to read, so it must save at least this share of the rows.
_LEAST_SAVING = 0.15
_ADDITIVE = ("bernoulli", "binomial", "poisson")


def merge_equal_rows(build: Lowering) -> None:
    defined = definitions(build.nodes)
    read = {ref.name for node in build.nodes for ref in refs(node.inputs())}
    nodes, build.nodes = build.nodes, []
    for node in nodes:
        is_sink = (
            not isinstance(node, Deterministic) and node.target.name not in read and node.target not in build.hints
        )
        may_merge = is_sink and len(node.plates) == 1 and _may_merge(build, node)
        if not (may_merge and _merge(Trace(build, defined, node.plates[0]), node)):
            build.nodes.append(node)


def _may_merge(build: Lowering, node: Node) -> bool:
    if not isinstance(node, Stochastic):
        return True
    # glm samples a Bernoulli exactly and a large binomial badly; a normal node is worth more to Gibbs than its rows.
    if node.law.name == "bernoulli" and isinstance(node.law.arguments[0], Call) and build.plan.use_glm:
        return node.law.arguments[0].function != "ilogit"
    return node.law.name not in ("normal", "lognormal", "categorical") or (
        not build.plan.conjugate and node.law.name != "categorical"
    )


def _merge(trace: Trace, sink: Node) -> bool:
    """Write one statement of the likelihood for its distinct rows, if that is possible and worth while."""
    if not trace.follow(sink.inputs()):
        return False
    build = trace.build
    by_outcome = isinstance(sink, Stochastic) and sink.law.name not in _ADDITIVE
    codes, first = trace.groups(*([build.data[sink.target.name]] if by_outcome else []))
    if len(first) > (1 - _LEAST_SAVING) * trace.plate.size:
        return False
    qualifier = build.wishes[sink.target.name][1]
    _, renamed, moved = trace.copy(first, qualifier)
    build.nodes.append(_weighted(build, rewrite(sink, moved), codes, first, qualifier))
    build.unit_outputs = [
        replace(unit, node=renamed[unit.node], positions=codes[unit.positions]) if unit.node in trace.nodes else unit
        for unit in build.unit_outputs
    ]
    return True


def _weighted(build: Lowering, sink: Node, codes: Ints, first: Ints, qualifier: str) -> Node:
    name = sink.target.name
    note = f"{len(codes):,} rows are merged into {len(first):,}"

    def column(wish: str, values: Floats) -> Expr:
        same = (values == values[0]).all()
        return Const(float(values[0])) if same else build.array(wish, values, qualifier).at(*sink.plates)

    copies = column("copies", np.bincount(codes).astype(float))
    if isinstance(sink, Factor):
        return replace(sink, weight=copies, note=note)
    assert isinstance(sink, Stochastic)
    observed = build.data.pop(name)
    if sink.law.name not in _ADDITIVE:
        density = LogDensity(column(build.wishes[name][0], observed[first]), sink.law)
        target, counts = Ref(name, sink.target.indices), sink.law.name == "negative_binomial"
        build.wishes[name] = (f"{build.wishes[name][0]}.fit", qualifier)
        return Factor(
            target=target, section=sink.section, note=note, log_value=density, weight=copies, is_probability=counts
        )
    build.data[name] = np.bincount(codes, observed).astype(float)
    return replace(sink, law=_summed_law(sink.law, copies), note=f"{note}, and their outcomes added")


def _summed_law(each: Law, copies: Expr) -> Law:
    first = each.arguments[0]
    if each.name == "poisson":
        return law("poisson", exp(log(first) + log(copies)))
    return law("binomial", first, copies * (each.arguments[1] if each.name == "binomial" else 1))
